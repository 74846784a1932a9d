"""`select`, and its result."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats, as_count, as_threads
from .._core.selection import scores
from .._progress import Progress
from .._summary import Summarised, Summary
from ..models._custom import require
from ..models._family import UnavailableError
from ._methods import SEQUENTIAL, Verdict, as_method, selection, weigh
from ._mixture import Mixture
from ._problem import Problem
from .forecast import Forecast

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = 12


def select(
    y: object,
    models: Iterable[Any],
    x: object = None,
    method: str = "switch",
    order: str | None = None,
    *,
    prior: object = None,
    shuffles: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Choice:
    """Chooses the model that predicts ``y`` best, from ``x`` if the models need it.

    ``method`` is ``"switch"``, ``"fast_switch"``, ``"slow_switch"``, ``"averaged_switch"``,
    ``"bayes"``, ``"aic"``, ``"aicc"``, ``"bic"``, ``"loo"`` or ``"nml"``.

    If every model is exchangeable, the result is a mean over fixed ``shuffles`` of the rows, and
    does not depend on their order. ``order="given"`` keeps their order instead. ``prior`` holds a
    weight for each model. It is uniform by default, but ∝ 1 / bins for histograms.
    """
    method, threads = as_method(method), as_threads(threads)
    problem = Problem(y, models, x, order, prior, shuffles)
    return Choice(problem, method, weigh(problem, method, threads, progress))


class Choice(Summarised):
    """The chosen model, every model's probability, and predictions by the method's mixture."""

    method: str
    models: tuple[Any, ...]
    index: int
    """The position of the chosen model in ``models``."""
    best: Any
    """The chosen model."""
    posterior: Floats
    """Each model's probability or, for AIC and its like, its weight ∝ 2^−``model_bits``."""
    bits: float
    """The method's code length for the data or, for AIC and its like, the chosen model's."""
    model_bits: Floats
    """Each model's code length. For AIC and its like, it is the criterion over 2 ln 2."""

    def __init__(self, problem: Problem, method: str, verdict: Verdict) -> None:
        self._problem, self._weights = problem, verdict.mixture
        self.method, self.models, self.posterior = method, problem.models, verdict.posterior
        self.index = problem.best(self.posterior)
        self.best = self.models[self.index]
        self.bits, self.model_bits = verdict.loss / math.log(2), verdict.model_losses / math.log(2)

    @property
    def criterion(self) -> Floats:
        """``model_bits`` as −2 × a log-likelihood: the usual scale of AIC, AICc and BIC."""
        return self.model_bits * (2 * math.log(2))

    @property
    def path(self) -> Floats | None:
        """Rounds × models: the criterion after each round, in the first shuffle if there are any.

        It is computed on demand, and is None for AIC and its like, which have no rounds.
        """
        return self._trace[0] if self.method in SEQUENTIAL else None

    @property
    def log_predictive(self) -> Floats | None:
        """The log density that the method gave each round of ``path``."""
        return self._trace[1] if self.method in SEQUENTIAL else None

    @cached_property
    def scores(self) -> Floats:
        """Rounds × models: each model's log density for each round of ``path``."""
        return self._problem.in_users_order(scores(self._problem.cores, self._problem.shuffles))

    @cached_property
    def _trace(self) -> tuple[Floats, Floats]:
        path, log_predictive = selection(self._problem, self.method).trace(self._problem.cores)
        return self._problem.in_users_order(path), log_predictive

    @property
    def fitted(self) -> Any:
        """The chosen model, fitted to all rows."""
        require(self.best, "fit", self.best, "fitted", "a method fit(y, x=None)")
        return self._problem.fits[self.index]

    @property
    def parameters(self) -> Any:
        """The chosen model's fitted parameters by name, in the data's units."""
        return require(
            self.fitted, "parameters", self.best, "parameters", "parameters on the result of fit"
        )

    @cached_property
    def _mixture(self) -> Mixture:
        return Mixture(self._problem, self._weights)

    def predict(self, x: object) -> Any:
        """The mixture's mean at each row of ``x``. Autoregressions take a number of steps.

        Where an unlikely regression pulls the mean beyond the quartiles, it gives the median.
        """
        return self._mixture.mean(x)

    def interval(self, x: object, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the mixture's central prediction interval, with ``x`` as in `predict`."""
        return self._mixture.interval(x, level)

    def forecast(self, steps: int = 1, level: float = 0.95) -> Forecast:
        """The next values of a series, by the mixture of autoregressions."""
        steps = as_count(steps, "steps")
        if any(getattr(model, "exchangeable", False) for model in self.models):
            raise UnavailableError("only autoregressions forecast. Use predict(x) for new rows.")
        return Forecast(*self.interval(steps, level), self.predict(steps), level)

    def log_density(self, y: object, x: object = None) -> Any:
        """The mixture's log density for each new row. If order matters, they continue the data."""
        return self._mixture.log_density(y, x)

    def density(self, y: object, x: object = None) -> Any:
        """The exponential of `log_density`."""
        return np.exp(self.log_density(y, x))

    def summary(self) -> Summary:
        """The likeliest models, with their probabilities and code lengths."""
        problem = self._problem
        listed = np.sort(np.lexsort((self.model_bits, -self.posterior))[:_LISTED]).tolist()
        rows = [
            (
                problem.names[index] + " *" * (index == self.index),
                "redundant" if problem.redundant[index] else f"{self.posterior[index]:.3f}",
                f"{self.model_bits[index]:,.2f}",
            )
            for index in listed
        ]
        hidden = len(self.models) - len(rows)
        remarks = [f"{hidden:,} less likely models are not shown."] if hidden else []
        if self.method in SEQUENTIAL:
            order = f", as a mean over {problem.shuffles} shuffles" * (problem.shuffles > 1)
            remarks.append(f"{self.method} codes the data in {self.bits:,.2f} bits{order}.")
        title = f"{self.method} chooses {problem.names[self.index]} on {problem.rows:,} rows"
        return Summary(title, ("model", "posterior", "bits"), rows, remarks)

    def plot(self) -> Figure:
        """Figure 2.1: code length differences and weights over time. For AIC and its like, the
        models' criteria and weights."""
        from ..plot import selection

        return selection.catch_up(self) if self.method in SEQUENTIAL else selection.criteria(self)
