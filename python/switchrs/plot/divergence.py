"""Divergence against order."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from . import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..divergence import Curve

_MARKS = {0.5: "order ½", 1.0: "Kullback-Leibler", 2.0: "order 2"}


def plot_curve(curve: Curve) -> Figure:
    figure, (panel,) = style.panels()
    drawn = np.isfinite(curve.orders)
    orders, values = curve.orders[drawn], curve.values[drawn]
    finite = np.isfinite(values)
    style.line(panel, orders[finite], values[finite], "divergence", 0)
    for colour, (order, name) in zip(style.COLOURS[1:], _MARKS.items(), strict=False):
        if np.isfinite(curve.landmarks[order]) and (orders >= order).any():
            panel.plot(order, curve.landmarks[order], "o", color=colour, label=name)
    if np.isfinite(limit := curve.landmarks[np.inf]):
        panel.axhline(limit, color="0.4", linestyle="--", linewidth=1, label="order ∞")
    if not finite.all():
        panel.axvspan(orders[~finite][0], orders[-1], color="0.9", label="infinite")
    panel.set(xlabel="order α", ylabel="divergence (nats)", ylim=(0, None))
    # A pole would flatten the rest of the curve.
    if not finite.all() and values[finite].any():
        panel.set_ylim(0, 1.1 * min(values[finite].max(), 4 * np.quantile(values[finite], 0.75)))
    style.legend(panel)
    return figure
