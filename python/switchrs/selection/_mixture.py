"""Predictions by a weighted mixture of fitted models."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Floats, as_floats
from .._frames import Labels
from ..models import RegressionFit
from ..models._custom import require
from ..models._family import UnavailableError
from ..models._student import interval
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
        self._weighty = [part for part in self._parts if part[0] > _NEGLIGIBLE]

    def log_density(self, y: object, x: object) -> Any:
        total: Any = -np.inf
        for weight, fit, model in self._parts:
            advice = "log_density(y, x=None) on the result of fit"
            score = require(fit, "log_density", model, "log_density", advice)
            scores = as_floats(score(y) if x is None else score(y, x), "log_density")
            total = np.logaddexp(total, np.log(weight) + scores)
        return Labels.of(y).by_row(total, "log_density")

    def mean(self, x: object) -> Any:
        total: Any = 0.0
        for weight, fit, model in self._weighty:
            advice = "predict(x) on the result of fit"
            means = require(fit, "predict", model, "predict", advice)(x)
            total = total + weight * as_floats(means, "predict")
        return Labels.of(x).by_row(total / sum(part[0] for part in self._weighty), "mean")

    def interval(self, x: object, level: float) -> tuple[Any, Any]:
        weights, fits, _ = zip(*self._weighty, strict=True)
        if not all(isinstance(fit, RegressionFit) for fit in fits):
            raise UnavailableError("intervals need every model to be a Polynomial, Linear or AR")
        return interval(weights, [fit._distribution(x) for fit in fits], level, Labels.of(x))
