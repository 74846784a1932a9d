"""What all plots share: the figure, colour-blind-safe lines, literal labels and thinning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, without its yellow, which is faint on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
_DASHES = ("-", "--", ":", "-.")
_BUCKETS = 2000


def panels(rows: int = 1, columns: int = 1, *, sharex: bool = False) -> tuple[Figure, list[Axes]]:
    """A new figure and its panels, row by row."""
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need matplotlib: pip install matplotlib") from error
    size = (3.5 + 5.5 * columns, 1.2 + 2.8 * rows)
    figure, axes = pyplot.subplots(
        rows, columns, figsize=size, sharex=sharex, squeeze=False, layout="constrained"
    )
    for panel in axes.flat:
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    return figure, list(axes.flat)


def literal(text: object) -> str:
    """A user's text as a label that matplotlib neither typesets nor hides."""
    escaped = str(text).replace("$", r"\$")
    return f" {escaped}" if escaped.startswith("_") else escaped


def line(
    panel: Axes, x: NDArray[Any], y: NDArray[Any], label: object, style: int, **extra: Any
) -> None:
    """Draws a series in the ``style``-th colour and dash, thinned if it is long."""
    shown = _extremes(y)
    look: dict[str, Any] = {
        "color": COLOURS[style % len(COLOURS)],
        "linestyle": _DASHES[style // len(COLOURS) % len(_DASHES)],
        "linewidth": 1.4,
    }
    panel.plot(x[shown], y[shown], label=literal(label), **(look | extra))


def legend(panel: Axes) -> None:
    """A legend beside the panel, where it hides nothing."""
    panel.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize="small")


def weights(panel: Axes, x: NDArray[Any], table: NDArray[Any], names: Sequence[object]) -> None:
    """Weights over time. Of many columns, the weightiest are named and the rest summed."""
    named = np.arange(table.shape[1])
    if len(named) > len(COLOURS):
        named = np.sort(np.argsort(-np.abs(table).sum(axis=0))[: len(COLOURS) - 1])
        rest = table.sum(axis=1) - table[:, named].sum(axis=1)
        line(panel, x, rest, f"{len(names) - len(named)} others", 0, color="0.6")
    for style, column in enumerate(named.tolist()):
        line(panel, x, table[:, column], names[column], style)
    panel.set_ylabel("weight")
    legend(panel)


def _extremes(y: NDArray[Any]) -> NDArray[np.intp]:
    """The rows that decide how a line looks: the ends, and each bucket's lowest and highest."""
    size = len(y) // _BUCKETS
    if size < 3:
        return np.arange(len(y))
    whole = len(y) // size * size
    buckets, starts = y[:whole].reshape(-1, size), np.arange(0, whole, size)
    lowest, highest = starts + buckets.argmin(axis=1), starts + buckets.argmax(axis=1)
    return np.unique(np.concatenate([[0], lowest, highest, np.arange(whole - 1, len(y))]))
