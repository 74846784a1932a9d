"""Predictions by a weighted mixture of fitted models."""

from typing import Any

import numpy as np

from .._arrays import Floats, as_floats
from .._frames import Labels
from ..models._custom import require
from ..models._family import UnavailableError
from ..models._student import interval
from ..models.regression import Regressions
from ..models.regression_fit import distributions, mean
from ._problem import Problem

_NEGLIGIBLE = 1e-12
"""A weight that cannot move a mean or an interval, unless its model has exploded."""


class Mixture:
    def __init__(self, problem: Problem, weights: dict[int, Floats]) -> None:
        for model in problem.models:
            require(model, "fit", model, "prediction", "a method fit(y, x=None)")
        self._parts = [
            (weight, fit, model)
            for seen, own in weights.items()
            if own.any()
            for weight, fit, model in zip(
                own.tolist(), problem.fits_after(seen), problem.models, strict=True
            )
            if weight > 0
        ]
        weighty = [part for part in self._parts if part[0] > _NEGLIGIBLE]
        shares, self._fits, self._models = zip(*weighty, strict=True)
        self._weights: list[float] = np.divide(shares, sum(shares)).tolist()
        self._is_regression = len(problem.families) == 1 and isinstance(
            problem.families[0], Regressions
        )

    def log_density(self, y: object, x: object) -> Any:
        total: Any = -np.inf
        for weight, fit, model in self._parts:
            advice = "log_density(y, x=None) on the result of fit"
            score = require(fit, "log_density", model, "log_density", advice)
            scores = as_floats(score(y) if x is None else score(y, x), "log_density")
            total = np.logaddexp(total, np.log(weight) + scores)
        return Labels.of(y).by_row(total, "log_density")

    def mean(self, x: object) -> Any:
        if self._is_regression:
            return mean(self._weights, self._fits, x)
        total: Any = 0.0
        for weight, fit, model in zip(self._weights, self._fits, self._models, strict=True):
            advice = "predict(x) on the result of fit"
            means = require(fit, "predict", model, "predict", advice)(x)
            total = total + weight * as_floats(means, "predict")
        return Labels.of(x).by_row(total, "mean")

    def interval(self, x: object, level: float) -> tuple[Any, Any]:
        if not self._is_regression:
            raise UnavailableError("intervals need every model to be a Polynomial, Linear or AR")
        return interval(self._weights, distributions(self._fits, x), level, Labels.of(x))
