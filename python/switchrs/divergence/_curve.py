"""Divergence as a function of its order."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, as_vector
from .._summary import Summarised, Summary
from ._renyi import renyi_divergence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LANDMARKS = {
    0.0: "−log Q(P > 0)",
    0.5: "twice Bhattacharyya",
    1.0: "Kullback-Leibler",
    2.0: "log(1 + χ²)",
    np.inf: "log of the largest P/Q",
}


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Summarised):
    """The divergence in nats at each of ``orders``, and in ``landmarks`` at 0, ½, 1, 2 and ∞."""

    orders: Floats
    values: Floats
    landmarks: dict[float, float]

    def summary(self) -> Summary:
        """The divergence at the orders that have names."""
        rows = [
            (_LANDMARKS[order], f"{order:g}", f"{value:.6g}")
            for order, value in self.landmarks.items()
        ]
        return Summary("Rényi divergence by order", ("measure", "order", "nats"), rows)

    def plot(self) -> Figure:
        """Divergence against order, with its limit and the orders where it is infinite."""
        from ..plot.divergence import plot_curve

        return plot_curve(self)


def curve(p: object, q: object, orders: object = None, *, log_input: bool = False) -> Curve:
    """The divergence of one distribution from another, by default at 201 orders from 0 to 5."""
    grid = np.arange(201) / 40 if orders is None else np.sort(as_vector(orders, "orders"))
    values = renyi_divergence(p, q, np.append(grid, list(_LANDMARKS)), log_input=log_input)
    if values.ndim != 1:
        raise ValueError(f"a curve needs one pair of distributions, not {values.shape[1:]}")
    landmarks = dict(zip(_LANDMARKS, values[len(grid) :].tolist(), strict=True))
    return Curve(grid, values[: len(grid)], landmarks)
