"""Pictures of runs and states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 15


def run(
    rounds: NDArray[Any],
    weights: Floats,
    names: Sequence[str],
    learned: tuple[Floats, Floats, Floats] | None = None,
) -> Figure:
    """``learned`` holds the mean rate over time, the candidate rates and their posterior."""
    figure, panels = style.panels(1 if learned is None else 3)
    style.weights(panels[0], rounds, weights, names)
    time = "time" if rounds.dtype.kind == "M" else "round"
    panels[0].set_xlabel(time)
    if learned is not None:
        mean_rate, rates, posterior = learned
        style.line(panels[1], rounds, mean_rate, "mean rate", 0)
        scale = "log" if (mean_rate > 0).any() else "linear"
        panels[1].set(xlabel=time, ylabel="mean switching rate", yscale=scale)
        panels[1].sharex(panels[0])
        _rate_posterior(panels[2], rates, posterior)
    return figure


def state(weights: Floats, names: Sequence[str], rates: Floats, posterior: Floats) -> Figure:
    figure, panels = style.panels(1 if len(rates) == 1 else 2)
    shown = np.argsort(-weights, kind="stable")[:_MOST_BARS][::-1]
    labels = [style.literal(names[k]) for k in shown.tolist()]
    panels[0].barh(range(len(shown)), weights[shown], tick_label=labels, color=style.COLOURS[0])
    panels[0].set_xlabel("weight in the next round")
    if len(rates) > 1:
        _rate_posterior(panels[1], rates, posterior)
    return figure


def _rate_posterior(panel: Axes, rates: Floats, posterior: Floats) -> None:
    order = np.argsort(rates)
    marker = "o" if len(rates) <= 100 else ""
    style.line(panel, rates[order], posterior[order], "posterior", 0, marker=marker, markersize=3)
    scale = "log" if rates.min() > 0 else "linear"
    panel.set(xlabel="switching rate", ylabel="posterior probability", xscale=scale)
