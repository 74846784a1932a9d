"""Figure 2.3: sequential polynomial regression (Algorithm 2.2)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, as_count
from .._core import selection
from .._core.models import Regressions
from ..models import Polynomial
from ._learning_curves import LearningCurves, Run, curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _cubic(x: Floats) -> Floats:
    return (1.5 * x**2 - 0.96) * x


def _step(x: Floats) -> Floats:
    return np.where(np.abs(x) <= 0.5, 2.0, -2.0)


@dataclass(frozen=True)
class Setting:
    """The arguments of Algorithm 2.2, and a degree that suits a whole sample."""

    truth: Callable[[Floats], Floats]
    rounds: int
    degree: int
    runs: int
    shown_degree: int

    def sample(self, seed: int, run: int) -> tuple[Floats, Floats]:
        random = np.random.default_rng([seed, self.degree, run])
        x = random.uniform(-1, 1, self.rounds)
        return self.truth(x) + random.standard_normal(self.rounds), x

    def draw(self, panel: Axes) -> None:
        (y, x), grid = self.sample(0, 0), np.linspace(-1, 1, 400)
        fit = Polynomial(self.shown_degree, sigma=1).fit(y, x)
        panel.plot(x, y, ".", color="0.7", markersize=2)
        panel.plot(grid, self.truth(grid), color="black", label="truth")
        panel.plot(grid, fit.predict(grid), "--", label=f"degree {self.shown_degree}")
        panel.set(xlabel="x", ylabel="y")
        panel.legend(frameon=False, fontsize="small")


SETTINGS = {"cubic": Setting(_cubic, 1000, 6, 200, 3), "step": Setting(_step, 600, 35, 50, 22)}


def polynomial_selection(
    runs: int | None = None, slow_rounds: int = 100, seed: int = 0
) -> LearningCurves:
    """Both columns of Figure 2.3: a cubic among degrees 0 to 6, and a step among 0 to 35.

    By default there are 200 runs of 1,000 outcomes for the cubic, and 50 of 600 for the step. As
    in the thesis, the slow switch stops early: after ``slow_rounds``, where 0 leaves it out. Risk
    counts from the end of the warm-up, which has 8 rounds for the cubic and 37 for the step.
    """
    runs = None if runs is None else as_count(runs, "runs", least=1)
    seed, slow_rounds = as_count(seed, "seed"), as_count(slow_rounds, "slow_rounds")
    if 0 < slow_rounds < 74:
        raise ValueError(
            f"slow_rounds must be 0, or at least twice the warm-up of 37, not {slow_rounds}"
        )
    results = {
        name: curves(
            one_run(own, *own.sample(seed, run), slow_rounds) for run in range(runs or own.runs)
        )
        for name, own in SETTINGS.items()
    }
    drawings = [setting.draw for setting in SETTINGS.values()]
    return LearningCurves(
        "Sequential polynomial regression (Figure 2.3)", "degree", results, drawings
    )


def one_run(setting: Setting, y: Floats, x: Floats, slow_rounds: int) -> Run:
    models = [(degree, [0][:degree], 0, 1.0) for degree in range(setting.degree + 1)]
    family, warm_up = Regressions(y, x[:, None], models), setting.degree + 2
    families = dict.fromkeys(["switch", "fast_switch", "bayes"], family)
    if slow_rounds:
        families["slow_switch"] = Regressions(y[:slow_rounds], x[:slow_rounds, None], models)
    traces = {
        name: selection.Selection(name, None, 0).trace([own]) for name, own in families.items()
    }
    traces |= _information_criteria(family)
    truth = -((y - setting.truth(x)) ** 2 + math.log(2 * math.pi)) / 2
    run = {}
    for method, (path, log_predictive) in traces.items():
        selected, redundancy = path.argmax(axis=1), truth[: len(path)] - log_predictive
        selected[:warm_up], redundancy[:warm_up] = 0, 0
        run[method] = selected, redundancy
    return run


def _information_criteria(family: Regressions) -> dict[str, tuple[Floats, Floats]]:
    """The weights after each round and the log predictive densities of Akaike's mixtures."""
    # Models run down the rows, which makes NumPy's reductions over them quick.
    densities = np.exp(selection.scores([family], 0).T, order="C")
    misfit = np.fmin(family.residual_squares().T, 1e300, order="C") / 2
    parameters, seen = np.arange(1, len(misfit) + 1)[:, None], np.arange(misfit.shape[1])
    traces = {}
    for method, price in (("aic", 1.0), ("bic", np.log(np.maximum(seen, 1)) / 2)):
        values = misfit + parameters * price
        weights = np.exp(np.maximum(values.min(axis=0) - values, -300))
        mixture = (weights[:, :-1] * densities).sum(axis=0) / weights[:, :-1].sum(axis=0)
        traces[method] = weights[:, 1:].T, np.log(mixture)
    return traces
