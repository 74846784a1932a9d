"""The slides' comparison of Bayes, leave-one-out and switch on histograms."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, as_count
from ..models import Histogram
from ..selection import compare
from ._learning_curves import LearningCurves, Run, curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Ramp:
    """The density (power + 1) · y^power on [0, 1]."""

    power: int

    def density(self, y: Floats) -> Floats:
        return (self.power + 1) * y**self.power

    def sample(self, rounds: int, seed: int, run: int) -> Floats:
        return np.random.default_rng([seed, self.power, run]).power(self.power + 1, rounds)

    def draw(self, panel: Axes) -> None:
        grid = np.linspace(0, 1, 200)
        panel.hist(self.sample(1000, 0, 0), 20, range=(0, 1), density=True, color="0.8")
        panel.plot(grid, self.density(grid), color="black")
        panel.set(xlabel="y", ylabel="density")


_TRUTHS = {"3y²": Ramp(2), "uniform": Ramp(0)}


def histogram_selection(
    rounds: int = 10_000, bins: int = 50, runs: int = 40, seed: int = 0
) -> LearningCurves:
    """Chooses from 1 to ``bins`` bins after each outcome, for a smooth density and the uniform one.

    On the smooth density Bayes takes too few bins, and predicts worse than leave-one-out. On the
    uniform one, leave-one-out never settles on one bin. The switch distribution does well on both.
    As on the slides, each method predicts an outcome with the one histogram that it last chose.
    """
    rounds, runs = as_count(rounds, "rounds", least=1), as_count(runs, "runs", least=1)
    bins, seed = as_count(bins, "bins", least=1), as_count(seed, "seed")
    results = {
        name: curves(one_run(truth, truth.sample(rounds, seed, run), bins) for run in range(runs))
        for name, truth in _TRUTHS.items()
    }
    drawings = [truth.draw for truth in _TRUTHS.values()]
    return LearningCurves("Choosing a histogram's bins", "number of bins", results, drawings)


def one_run(truth: Ramp, y: Floats, bins: int) -> Run:
    models = (Histogram(count, range=(0, 1)) for count in range(1, bins + 1))
    choices = compare(y, models, methods=["switch", "bayes"], order="given")
    scores, ideal = choices["bayes"].scores, np.log(truth.density(y))
    criteria = {name: own._trace[0] for name, own in choices.items()}
    run: Run = {}
    for method, criterion in (criteria | {"loo": _leave_one_out(scores)}).items():
        chosen = criterion.argmax(axis=1)
        run[method] = chosen + 1, ideal - scores[np.arange(len(y)), np.append(0, chosen[:-1])]
    return run


def _leave_one_out(scores: Floats) -> Floats:
    """The criterion after each round: Σ count · ln count, plus n · ln(bins / (n − 1 + bins))."""
    seen, bins = np.arange(len(scores))[:, None], np.arange(1, scores.shape[1] + 1)
    log_share = np.log(bins / (seen + bins))
    # Laplace's rule gives away the count of the bin that each outcome fell in.
    counts = np.rint(np.exp(scores - log_share)).astype(np.intp)
    sizes = np.arange(len(scores) + 1)
    gains = np.diff(sizes * np.log(np.maximum(sizes, 1)))
    criterion: Floats = np.cumsum(gains[counts - 1], axis=0) + (seen + 1) * log_share
    return criterion
