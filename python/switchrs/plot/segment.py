"""Pictures of changepoints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .._arrays import Floats, Indices
    from ..segmenting._columns import Column, Series

_MOST_COLUMNS = 4
_MOST_DOTS = 1500
_MOST_MARKS = 100
_MOST_TICKS = 12


def changes(
    series: Series,
    times: Any,
    fitted: Floats,
    locations: Indices,
    probability: Floats,
    confidence: Floats,
) -> Figure:
    """Each column with its fitted segments, above the probability of a change."""
    figure, panels, x = _data_above(series, times, probability, "probability of a change")
    for panel, fit in zip(panels, fitted.T, strict=False):
        if len(locations) > _MOST_MARKS:
            style.line(panel, x, fit, "fitted", 3)
        else:
            _draw_segments(panel, x, fit, locations)
        style.legend(panel)
    if 0 < len(locations) <= _MOST_MARKS:
        below = figure.axes[-1]
        below.lines[0].set_label("at this row")
        style.line(
            below,
            x[locations],
            confidence,
            "thereabouts",
            3,
            linestyle="",
            marker="o",
            markersize=4,
        )
        style.legend(below)
    return figure


def verdicts(series: Series, times: Any, probability: Floats) -> Figure:
    """Each column, above the probability of a recent change."""
    return _data_above(series, times, probability, "probability of a recent change")[0]


def _data_above(
    series: Series, times: Any, probability: Floats, meaning: str
) -> tuple[Figure, list[Axes], NDArray[Any]]:
    columns = series.columns[:_MOST_COLUMNS]
    figure, (*panels, below) = style.panels(len(columns) + 1, sharex=True)
    x, name = _axis(times, len(probability))
    for panel, column, values in zip(panels, columns, series.values.T, strict=False):
        _draw_data(panel, x, values, column)
    if len(columns) < len(series.columns):
        figure.suptitle(f"The first {len(columns)} of {len(series.columns)} columns")
    style.line(below, x, probability, meaning, 0)
    below.set(xlabel=name, ylabel=meaning, ylim=(-0.03, 1.03))
    if x.dtype.kind == "M":
        from matplotlib import dates

        concise: Any = dates.ConciseDateFormatter
        below.xaxis.set_major_formatter(concise(below.xaxis.get_major_locator()))
    return figure, panels, x


def _axis(times: Any, rows: int) -> tuple[NDArray[Any], str]:
    """The times if they are numbers or dates in order, and otherwise the rows."""
    if times is not None:
        own = times.to_timestamp() if hasattr(times, "to_timestamp") else times
        x = np.asarray(own.tz_localize(None) if getattr(own, "tz", None) else own)
        if x.dtype.kind in "iufM" and np.all(x[:-1] <= x[1:]):
            name = getattr(times, "name", None) or ("time" if x.dtype.kind == "M" else "index")
            return x, style.literal(name)
    return np.arange(rows), "row"


def _draw_data(panel: Axes, x: NDArray[Any], values: Floats, column: Column) -> None:
    rows = np.flatnonzero(~np.isnan(values))
    dots = {"linestyle": "", "marker": ".", "markersize": 4}
    if column.family == "categories":
        # A spread-out sample shows each category's frequency, where all rows would fill a bar.
        rng = np.random.default_rng(0)
        rows = np.sort(rng.choice(rows, min(len(rows), _MOST_DOTS), replace=False))
        shown, look = values[rows] + rng.uniform(-0.2, 0.2, len(rows)), dots
    elif len(values) <= 500:
        shown, look = values[rows], dots
    else:
        # One missing row breaks the line at each gap that is wide enough to see.
        wide = np.flatnonzero(np.diff(rows) > len(values) // 200)
        rows = np.insert(rows, wide + 1, rows[wide] + 1)
        shown, look = values[rows], {"linewidth": 0.6}
    style.line(panel, x[rows], shown, "data", 0, color="0.55", **look)
    panel.set_ylabel(style.literal(column.name))
    if 0 < len(column.categories) <= _MOST_TICKS:
        panel.set_yticks(range(len(column.categories)), list(map(style.literal, column.categories)))


def _draw_segments(panel: Axes, x: NDArray[Any], fit: Floats, locations: Indices) -> None:
    if len(x) > 0:
        first, last = np.append(0, locations), np.append(locations, len(x)) - 1
        # Each segment's two ends, and then a break in the line.
        rows = np.column_stack([first, last, last]).ravel()
        ends = np.where(np.arange(len(rows)) % 3 == 2, np.nan, fit[rows])
        style.line(panel, x[rows], ends, "fitted", 3, linewidth=2)
    for index, place in enumerate(x[locations]):
        label = "change" if index == 0 else None
        panel.axvline(place, color=style.COLOURS[0], linestyle=":", linewidth=1, label=label)
