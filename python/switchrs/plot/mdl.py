"""The trade-off in a two-part code, and quantities against the sample size."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from . import style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_trade_off(parts: Mapping[str, Floats], chosen: int, unit: str) -> Figure:
    """Each part above its least value, and their sum, whose minimum is marked."""
    figure, (panel,) = style.panels()
    above = {name: part - _least(part) for name, part in parts.items()}
    above["sum"] = total = np.sum(list(above.values()), axis=0)
    for look, (name, part) in enumerate(above.items()):
        style.line(panel, np.arange(len(total)), part, name, look)
    panel.plot(chosen, total[chosen], "o", color="black", label=f"member {chosen}")
    panel.set_yscale("symlog", linthresh=total[chosen] if 0 < total[chosen] < np.inf else 1)
    panel.set(xlabel="member", ylabel=f"{unit} above its least", ylim=(0, None))
    panel.locator_params(axis="x", integer=True)
    style.legend(panel)
    return figure


def _least(part: Floats) -> float:
    return float(np.nan_to_num(part.min(), posinf=0))


def plot_series(
    sizes: NDArray[Any],
    panels: Mapping[str, Mapping[str, Floats]],
    *,
    title: str = "",
    xscale: str = "log",
    yscale: str = "linear",
) -> Figure:
    """Named series against the sample size, with a panel for each label of the vertical axis."""
    figure, axes = style.panels(len(panels), sharex=True)
    for panel, (label, series) in zip(axes, panels.items(), strict=True):
        for look, (name, values) in enumerate(series.items()):
            dash = "--" if "bound" in name or "asymptote" in name else "-"
            style.line(panel, sizes, values, name, look, linestyle=dash)
        panel.set(ylabel=label, xscale=xscale, yscale=yscale)
        style.legend(panel)
    axes[0].set_title(title)
    axes[-1].set_xlabel("observations n")
    return figure
