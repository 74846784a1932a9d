"""Each method's weights for the models."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Floats
from .._core.selection import Selection
from .._progress import Progress, reporting
from ..models import RegressionFit
from ..models._custom import name_of, require
from ..models._family import UnavailableError
from ._problem import Problem

FREEZING = ("fast_switch", "slow_switch", "averaged_switch")
SEQUENTIAL = ("switch", *FREEZING, "bayes")
METHODS = (*SEQUENTIAL, "aic", "aicc", "bic", "loo", "nml")
"""The names that ``method`` may take."""


@dataclass(frozen=True)
class Verdict:
    """In nats. ``mixture`` has weights for the models fitted to each number of rounds."""

    posterior: Floats
    loss: float
    model_losses: Floats
    mixture: dict[int, Floats]


def as_method(method: object) -> str:
    if not isinstance(method, str):
        raise TypeError(f"method must be a name such as 'switch', not {type(method).__name__}")
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, but it is {method!r}")
    return method


def weigh(problem: Problem, method: str, threads: int | None, progress: Progress) -> Verdict:
    if method in SEQUENTIAL:
        return _sequential(problem, method, threads, progress)
    _require_fits(problem, method)
    losses = _LOSSES[method](problem, method)
    if not (valid := losses > -np.inf).all():
        raise ValueError(f"{method} is {losses[~valid][0]} for {problem.names[np.argmin(valid)]}")
    prior = problem.prior if problem.prior_is_given else ~problem.redundant
    least = float(losses[prior > 0].min())
    if least == math.inf:
        raise UnavailableError(f"{method} is infinite for every model, on {problem.rows} rows")
    weights = prior * np.exp(np.minimum(least - losses, 0))
    posterior = weights / weights.sum()
    return Verdict(
        posterior, float(losses[problem.best(posterior)]), losses, {problem.rows: posterior}
    )


def selection(problem: Problem, method: str) -> Selection:
    return Selection(method, problem.prior[problem.columns].tolist(), problem.shuffles)


def _sequential(problem: Problem, method: str, threads: int | None, progress: Progress) -> Verdict:
    if method in FREEZING:
        for model in problem.models:
            if not getattr(model, "exchangeable", False):
                advice = "exchangeable = True: the order of the rows must mean nothing"
                raise UnavailableError(f"{method} needs {advice}, which {name_of(model)} lacks")
        _require_fits(problem, method)
    with reporting(progress, problem.rows * max(problem.shuffles, 1)) as report:
        posterior, total, totals, mixture = selection(problem, method).run(
            problem.cores, threads, report
        )
    places = problem.places
    weights = {seen: np.array(own)[places] for seen, own in mixture.items()}
    return Verdict(np.array(posterior)[places], 0 - total, 0 - np.array(totals)[places], weights)


def _require_fits(problem: Problem, method: str) -> None:
    for model in problem.models:
        require(model, "fit", model, method, "a method fit(y, x=None)")


def _of_fits(problem: Problem, method: str, attribute: str) -> Floats:
    pairs = zip(problem.compared_fits, problem.models, strict=True)
    advice = f"{attribute} on the result of fit"
    return np.array([require(fit, attribute, model, method, advice) for fit, model in pairs], float)


def _penalised(problem: Problem, method: str) -> Floats:
    """Half of AIC, AICc or BIC."""
    misfit = -_of_fits(problem, method, "max_log_likelihood")
    count, rows = (
        _of_fits(problem, method, "n_parameters"),
        problem.rows - problem.first_compared_row,
    )
    # A noise level that all models estimate changes no weight, and statsmodels' OLS leaves it out.
    penalty = count - all(map(_estimates_noise, problem.compared_fits))
    if method == "bic":
        return misfit + penalty * math.log(max(rows, 2)) / 2
    if method == "aicc":
        spare = rows - count - 1
        penalty[spare <= 0] = np.inf
        penalty[spare > 0] += count[spare > 0] * (count[spare > 0] + 1) / spare[spare > 0]
    return misfit + penalty


def _estimates_noise(fit: Any) -> bool:
    return isinstance(fit, RegressionFit) and fit.model.sigma is None


def _nml(problem: Problem, method: str) -> Floats:
    complexity = _of_fits(problem, method, "log_complexity")
    return complexity - _of_fits(problem, method, "max_log_likelihood")


def _loo(problem: Problem, method: str) -> Floats:
    first = problem.first_compared_row
    return -np.array(problem.gather(lambda family: family.leave_one_out(first)))


_LOSSES: dict[str, Callable[[Problem, str], Floats]] = {
    "aic": _penalised,
    "aicc": _penalised,
    "bic": _penalised,
    "loo": _loo,
    "nml": _nml,
}
