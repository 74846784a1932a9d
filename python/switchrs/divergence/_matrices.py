"""The closed forms whose parameters are matrices."""

from typing import Self

import numpy as np

from .._arrays import Floats, as_flag
from .._core import divergence as core
from ._families import Parametric
from ._input import Call

_ASYMMETRY = 1e-6
_EPSILON = float(np.finfo(float).eps)


class MarkovChain(Parametric):
    """A chain whose row i holds the probabilities, counts or logs of the moves from state i.

    The divergence of two chains is their rate: the limit of the divergence of n steps, over n.
    In the first chain, every state must lead to every other.
    """

    def __init__(self, transition: object, *, log_input: bool = False) -> None:
        super().__init__(transition=transition)
        self._given, self._log_input = transition, as_flag(log_input, "log_input")

    def _divergence(self, q: Self, orders: Floats) -> Floats:
        if self._log_input != q._log_input:
            raise ValueError("p and q must both be logs, or neither")
        call = Call(self._given, q._given, -1, self._log_input, None)
        for side in (call.p, call.q):
            if side.values.ndim == 2 and set(side.names(0) or [0]) == set(side.names(1) or []):
                side.align(call.p, 0, 1)
        return np.array([call.core.markov_rate(order) for order in orders])


class MultivariateNormal(Parametric):
    """The normal distribution with this mean vector and positive definite covariance matrix."""

    def __init__(self, mean: object, covariance: object) -> None:
        super().__init__(mean=mean, covariance=covariance)
        self._mean, matrix = self.parameters.values()
        if self._mean.ndim != 1 or not self._mean.size or matrix.shape != self._mean.shape * 2:
            shapes = f"{self._mean.shape} and {matrix.shape}"
            raise ValueError(f"mean and covariance must have shapes (d,) and (d, d), not {shapes}")
        for name, values in self.parameters.items():
            for place in np.argwhere(~np.isfinite(values))[:1].tolist():
                raise ValueError(f"{name}{place} is {values[tuple(place)]}, but must be finite")
        self._covariance = _symmetric(matrix)
        try:
            self._root = np.linalg.cholesky(self._covariance)
        except np.linalg.LinAlgError:
            raise ValueError("covariance must be positive definite") from None

    def _divergence(self, q: Self, orders: Floats) -> Floats:
        if len(self._mean) != len(q._mean):
            raise ValueError(f"p has {len(self._mean)} dimensions, but q has {len(q._mean)}")
        with np.errstate(over="ignore", invalid="ignore"):
            axes = self._on_axes_of(q)
        if not np.isfinite(axes).all():
            raise ValueError("p's mean or covariance is too large for a float, in q's units")
        values = core.normal_from_standard(axes, orders)
        if np.isinf(orders).any():
            limits = core.normal_from_standard(_without_noise(axes), orders)
            values = np.where(np.isinf(orders), limits, values)
        total: Floats = values.sum(axis=0)
        return total

    def _on_axes_of(self, q: Self) -> Floats:
        """The mean, variance and variance less 1 on independent axes where ``q`` is standard."""
        half = np.linalg.solve(q._root, self._covariance - q._covariance)
        excess, axes = np.linalg.eigh(np.linalg.solve(q._root, half.T))
        variance = 1 + excess
        # The difference keeps a small excess accurate, and the roots a small variance.
        if not np.abs(excess).max() < 0.5:
            axes, deviation, _ = np.linalg.svd(np.linalg.solve(q._root, self._root))
            variance, excess = deviation**2, deviation**2 - 1
        mean = axes.T @ np.linalg.solve(q._root, self._mean - q._mean)
        return np.column_stack([mean, variance, excess])


def _symmetric(matrix: Floats) -> Floats:
    scale = np.sqrt(np.abs(matrix.diagonal()))
    uneven = np.abs(matrix - matrix.T) > _ASYMMETRY * np.outer(scale, scale)
    for row, column in np.argwhere(uneven)[:1].tolist():
        entries = f"[{row}, {column}] and [{column}, {row}]"
        raise ValueError(f"covariance must be symmetric, but its entries {entries} differ")
    symmetric: Floats = matrix + (matrix.T - matrix) / 2
    return symmetric


def _without_noise(axes: Floats) -> Floats:
    """At order ∞, rounding noise on an axis where P and Q agree would make the result infinite."""
    noise = 16 * len(axes) * _EPSILON * np.abs(axes).max(axis=0)
    return np.where(np.abs(axes) < noise * [1, 0, 1], 0.0, axes)
