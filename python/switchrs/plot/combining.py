"""A combination's weights and cumulative losses."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..combining import Combination
    from ..combining.scoring import Scored

_MOST_FAINT = 100
# Longer histories are thinned to about this many points.
_POINTS = 4000


def plot(out: Combination, series: Hashable, quantile: float | None) -> Figure:
    rows, remarks = _rows(out, series)
    layer = _layer(out.quantiles, quantile)
    remarks += [f"weights of quantile {level:g}" for level in out.quantiles[layer : layer + 1]]
    x, weights = _axis(out, rows), out._run.weights[rows, layer]
    names = [f"expert {name}" if isinstance(name, int) else name for name in out.experts]
    # Both panels name the same experts in the same colours: those with most weight.
    shown, weights = _envelope(weights)
    named = np.sort(np.argsort(-np.abs(weights).sum(axis=0))[: len(style.COLOURS) - 1])
    figure, (above, below) = style.panels(2, sharex=True)
    _lines(above, x[shown], weights, names, named)
    above.set_ylabel("weight")
    above.set_title(style.literal(", ".join(remarks)), loc="left")
    _losses(below, x, out._scored(rows), names, named)
    below.set_xlabel("time" if x.dtype.kind == "M" else "round")
    handles, labels = below.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", frameon=False, fontsize="small")
    return figure


def _rows(out: Combination, series: Hashable) -> tuple[slice, list[str]]:
    split = out._split
    if series is not None and series not in split.keys:
        raise ValueError(f"there is no series {series!r}")
    if not split.keys:
        return slice(None), []
    index = 0 if series is None else split.keys.index(series)
    return slice(*split.bounds[index : index + 2]), [f"series {split.keys[index]}"]


def _layer(levels: Sequence[float], quantile: float | None) -> int:
    if quantile is None:
        return int(np.abs(np.array(levels or [0.5]) - 0.5).argmin())
    if quantile not in levels:
        raise ValueError(f"quantile must be one of {list(levels)}, but it is {quantile!r}")
    return levels.index(quantile)


def _axis(out: Combination, rows: slice) -> NDArray[Any]:
    split, count = out._split, len(out._run.weights[rows])
    if split.unit.startswith("dates"):
        times = split.times["time"][rows].view(f"datetime64[{split.unit[-2:]}]")
        if (times[1:] >= times[:-1]).all():
            return times
    plain = not (split.groups or split.times)
    return out._given.labels.row_axis(count) if plain else np.arange(count)


def _envelope(table: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Rows to plot at, and each column's lowest and highest value in the bucket around them."""
    rows, size = len(table), 2 * len(table) // _POINTS
    if size < 3:
        return np.arange(rows), table
    whole = rows // size * size
    buckets = table[:whole].reshape(-1, size, table.shape[1])
    extremes = np.stack([buckets.min(axis=1), buckets.max(axis=1)], axis=1)
    shown = np.append(np.arange(size // 2, whole, size).repeat(2), np.arange(whole, rows))
    return shown, np.concatenate([*extremes, table[whole:]])


def _excess(scored: Scored) -> tuple[NDArray[Any], NDArray[Any]]:
    """Rounds, and by then each expert's and the plain mean's loss less the combination's."""
    step = 1 + len(scored.rounds) // _POINTS
    rounds, sums = [np.empty(0, int)], [np.empty((0, scored.given.shape[1] + 1))]
    for piece in scored:
        own, (losses, present) = piece.combined(), piece.experts()
        starts = np.arange(0, len(own), step)
        parts = np.where(present, losses - own[:, None], 0), piece.plain_mean() - own
        sums.append(np.column_stack([np.add.reduceat(part, starts) for part in parts]))
        rounds.append(piece.rounds[np.append(starts[1:], len(own)) - 1] - scored.rounds.start)
    return np.concatenate(rounds), np.concatenate(sums).cumsum(axis=0)


def _lines(
    panel: Axes, x: NDArray[Any], table: NDArray[Any], names: Sequence[object], named: NDArray[Any]
) -> None:
    """The named columns in colour, over the others in grey."""
    others = np.setdiff1d(np.arange(table.shape[1]), named)
    for count, column in enumerate(others[:_MOST_FAINT].tolist()):
        label = f"{len(others)} others" if len(others) > 1 else names[column]
        style.line(panel, x, table[:, column], label, 0, color="0.75", linewidth=0.6)
        if count:
            panel.lines[-1].set_label("_nolegend_")
    for colour, column in enumerate(named.tolist()):
        style.line(panel, x, table[:, column], names[column], colour)
    panel.axhline(0, color="black", linewidth=0.8)


def _losses(
    panel: Axes, x: NDArray[Any], scored: Scored, names: Sequence[object], named: NDArray[Any]
) -> None:
    with np.errstate(invalid="ignore"):  # Infinite log losses end their lines.
        rounds, sums = _excess(scored)
    x, excess, mean = x[rounds], sums[:, :-1], sums[:, -1]
    _lines(panel, x, excess, names, named)
    style.line(panel, x, mean, "plain mean", 0, color="black", linestyle="--")
    panel.set_ylabel(f"cumulative {scored.loss.name} loss\nless the combination's")
    # Poor experts leave the top of the panel, so that the close contest stays legible.
    shown = np.nan_to_num(excess, nan=0, posinf=0, neginf=0)
    peaks, low = shown.max(axis=0, initial=0), shown.min(initial=0)
    high = min(peaks.max(), 3 * max(float(np.median(peaks[named])), -low))
    if 0 < high < peaks.max():
        panel.set_ylim(low - 0.05 * high, high)
