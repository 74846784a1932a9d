"""The changes in complete series."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Indices, as_count, as_threads
from .._core.segment import Segmenter
from .._frames import Labels
from .._progress import Progress, reporting
from .._time_index import require_time_order
from . import _columns
from ._columns import Families, Series
from .grouped import ChangepointsBySeries
from .result import Changepoints

if TYPE_CHECKING:
    from .._tables import Table

type _Lengths = NDArray[np.uintp]
type _Found = tuple[Floats, Indices, Floats]


@overload
def changepoints(
    y: object,
    *,
    data: object = None,
    by: None = None,
    time: Hashable = None,
    family: Families = None,
    starts: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Changepoints: ...


@overload
def changepoints(
    y: object,
    *,
    data: object,
    by: str | int | list[Any],
    time: Hashable = None,
    family: Families = None,
    starts: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> ChangepointsBySeries: ...


def changepoints(
    y: object,
    *,
    data: object = None,
    by: object = None,
    time: Hashable = None,
    family: Families = None,
    starts: int | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Changepoints | ChangepointsBySeries:
    """Finds where a series changes its level, trend or noise. There is no penalty to choose.

    Args:
        y: A series, or rows × columns that change together. NaN is a gap. With ``data``, the
            name of a column, or a list of names.
        data: A data frame. A Dask one gives a lazy `switchrs.partitioned.PartitionedChangepoints`.
        by: The column, or list of columns, that tells the series of a long table apart.
        time: The column that orders each series. Rows count as evenly spaced.
        family: ``"real"``, ``"counts"`` or ``"categories"``; or one for each column, in a list
            or by name. By default numbers are real, and text and truth values are categories.
        starts: How many candidates to keep for the start of a segment. More take longer, and
            as many as there are rows give the exact quadratic recursion. The default is 8, or all
            for a series of up to 32 rows.
        threads: The most threads that the series of a long table may use; by default every core.
        progress: True shows a progress bar. A function is called with ``(done, total)`` rows.

    Returns:
        The changes or, with ``by``, a mapping from each series' key to its changes.
    """
    if hasattr(data, "__dask_graph__"):
        from .. import partitioned

        return partitioned.changepoints(  # type: ignore[no-any-return]
            y,
            data=data,
            by=by,
            time=time,
            family=family,
            starts=starts,
            threads=threads,
            progress=progress,
        )
    count = None if starts is None else as_count(starts, "starts", least=1)
    run = partial(_run, starts=count, threads=as_threads(threads), progress=progress)
    if data is not None:
        return _in_table(y, data, by, time, family, run)
    if by is not None or time is not None or isinstance(y, str):
        raise TypeError("to name columns, pass the data frame as data=")
    series, labels = _columns.read(y, family), Labels.of(y)
    require_time_order(labels.index, "y")
    return Changepoints(series, labels, *run(series, np.array([len(series.values)], np.uintp)))


def _run(
    series: Series, lengths: _Lengths, starts: int | None, threads: int | None, progress: Progress
) -> _Found:
    segmenter = Segmenter(series.described(), starts)
    probability = np.empty(len(series.values))
    with reporting(progress, len(series.values), "row") as report:
        firsts, fits = segmenter.run(series.values, lengths, probability, threads, report)
    return probability, firsts, fits.reshape(-1, len(series.columns), 4)


def _in_table(
    y: object,
    data: object,
    by: object,
    time: Hashable,
    family: Families,
    run: Callable[[Series, _Lengths], _Found],
) -> Changepoints | ChangepointsBySeries:
    from .._tables import Table

    table, labels = Table(data), Labels.of(data)
    several = isinstance(y, list | tuple) and y not in table.columns
    columns = [table.column(name, "y") for name in (cast("list[Any]", y) if several else [y])]
    series = _columns.read_named(columns, not several, family)
    # Before rows move, so that a message names the table's own row.
    Segmenter(series.described(), None).check(series.values)
    split = table.split(by, time=time)
    series = replace(series, values=split.gather(series.values))
    times = _times(table, time, labels)
    if times is not None and split.order is not None:
        times = times[split.order]
    probability, firsts, fits = run(series, np.diff(split.bounds).astype(np.uintp))
    whole = Changepoints(series, labels, probability, firsts, fits, times, split)
    if not split.groups:
        return whole
    names = list(by) if isinstance(by, list | tuple) else [by]
    return ChangepointsBySeries(whole, split, table, names, time)


def _times(table: Table, time: Hashable, labels: Labels) -> Any:
    """The time column as an index where the library has one, which keeps time zones."""
    if time is None:
        return labels.index
    column = table.column(time, "time")
    library: Any = labels.library
    return column.to_numpy() if labels.index is None else library.Index(column.to_native())
