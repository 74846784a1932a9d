"""A mistyped time would put a state ahead of every row that is still to come."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from .._arrays import Indices
from .._times import from_ticks
from .state import State

_FAR = 5
"""A gap of more usual steps than this is no weekend, and no row that is merely late."""


def refuse_future(state: State, rows: pl.DataFrame, unit: str, lines: Indices) -> None:
    """Keeps out an outcome whose date leaps from the past into the future."""
    if not unit.startswith("dates"):
        return
    soon = np.datetime64("now") + np.timedelta64(1, "D")
    new = rows.filter("outcome", ~pl.col("repeated"))
    ahead = new.filter(from_ticks(new["cutoff"].to_numpy(), unit) > soon)
    firsts = ahead.unique("series", keep="first", maintain_order=True)
    for row, times in _with_times(firsts, [state.passed, new], unit):
        time = _time(row, unit)
        past = times[times < time]
        if len(past) > 1 and past[-1] <= soon and time - past[-1] > _FAR * np.diff(past).max():
            raise ValueError(
                f"row {lines[row['row']]} has an outcome, but its time {_text(time)} is in the "
                f"future and long after {_text(past[-1])}. Correct it, or --state {state.path} "
                "would pass over all rows until then"
            )


def refuse_behind(state: State, rows: pl.DataFrame, unit: str, lines: Indices) -> None:
    """Fails where the state leaves a series' new rows unpredicted, unless they are just late."""
    if not rows["repeated"].any():
        return
    last = state.passed.group_by("series").agg(last=pl.col("cutoff").max())
    table = rows.filter("forecast").with_columns(
        stuck=pl.col("repeated").all().over("series"), newest=pl.col("cutoff").max().over("series")
    )
    behind = state.unseen(table.filter("stuck")).join(last, "series", maintain_order="left")
    behind = behind.filter(pl.col("cutoff") < pl.col("last"))
    latest = behind.unique("series", keep="last", maintain_order=True)
    for row, times in _with_times(latest, [state.passed, behind], unit):
        time, steps = _time(row, unit), np.diff(times)
        later = times[times > time]
        far = later[0] - time > _FAR * np.sort(steps)[(len(steps) - 1) // 2]
        waits = not row["outcome"] and (row["cutoff"] == row["newest"] or len(later) == 1)
        if far or waits:
            series = row["series"] and f" in series {row['series'].replace('\x1f', ', ')!r}"
            raise ValueError(
                f"row {lines[row['row']]} is new, but gets no prediction: --state {state.path} has "
                f"already reached {_text(times[-1])}{series}. If that time was mistyped, delete "
                "the state and run on the whole, corrected history. If the row is late, pass it "
                "along with a newer one"
            )


def _with_times(
    rows: pl.DataFrame, known: list[pl.DataFrame], unit: str
) -> Iterator[tuple[dict[str, Any], Any]]:
    """Each row, with the distinct times of its series in order."""
    if rows.is_empty():
        return
    stamps = pl.concat(own.select("series", times="cutoff") for own in known)
    listed = stamps.group_by("series").agg(pl.col("times").unique().sort())
    for row in rows.join(listed, "series", maintain_order="left").iter_rows(named=True):
        yield row, from_ticks(np.array(row["times"]), unit)


def _time(row: dict[str, Any], unit: str) -> Any:
    return from_ticks(np.array([row["cutoff"]]), unit)[0]


def _text(time: Any) -> str:
    return str(np.datetime_as_string(time, unit="auto") if time.dtype.kind == "M" else time)
