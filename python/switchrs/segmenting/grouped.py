"""The changes in each series of a long table."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Indices
from .._summary import Summarised, Summary
from .result import Changepoints, count_text, time_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._tables import Split, Table

_SHOWN = 10
_TIMES_SHOWN = 4


class ChangepointsBySeries(Summarised, Mapping[Hashable, Changepoints]):
    """A mapping from each series' key to its :class:`Changepoints`, with rows in time order."""

    def __init__(
        self, whole: Changepoints, split: Split, table: Table, by: list[Any], time: Hashable
    ) -> None:
        self._whole = whole  # All series end to end.
        self._split = split
        self._table = table
        self._naming = [*by] if time is None else [*by, time]

    @property
    def probability(self) -> Any:
        """For each row of the table, the probability that it is the first of a new segment."""
        return self._whole.probability

    @property
    def fitted(self) -> Any:
        """For each row of the table, its fitted value."""
        return self._whole.fitted

    @cached_property
    def rows(self) -> Indices:
        """The table's rows, counted from 0, at which a series changes; series after series."""
        return self._table_rows(self._changes)

    @cached_property
    def changes(self) -> Any:
        """A data frame of all changes: series, time, ``location`` and ``confidence``."""
        import narwhals as nw

        bounds, changes = self._split.bounds, self._changes
        owner = np.searchsorted(bounds, changes, side="right") - 1
        sure = self._whole.confidence[np.searchsorted(self._whole.locations, changes)]
        named = [self._table.column(name, "by")[self.rows] for name in self._naming]
        frame = named[0].to_frame().with_columns(*named[1:])
        for name, values in {"location": changes - bounds[owner], "confidence": sure}.items():
            free = f"change_{name}" if name in self._naming else name
            frame = frame.with_columns(nw.new_series(free, values, backend=frame.implementation))
        return frame.to_native()

    def __len__(self) -> int:
        return len(self._split)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._split.keys)

    def __getitem__(self, key: Hashable) -> Changepoints:
        whole, place = self._whole, self._places[key]
        bounds = self._split.bounds[place : place + 2]
        rows, segments = slice(*bounds), slice(*np.searchsorted(whole._starts, bounds))
        labels = whole._labels
        if labels.index is not None:
            labels = replace(labels, index=labels.index[self._table_rows(np.arange(*bounds))])
        return Changepoints(
            replace(whole._series, values=whole._series.values[rows]),
            labels,
            whole._probability[rows],
            whole._starts[segments] - bounds[0],
            whole._fits[segments],
            None if whole._times is None else whole._times[rows],
        )

    def summary(self) -> Summary:
        """The changes in the first series."""
        more = len(self) - _SHOWN
        return Summary(
            f"{count_text(len(self._changes), 'change')} in {len(self):,} series",
            ["series", "rows", "changes", "at"],
            [[str(key), *_cells(self[key])] for key in islice(self, _SHOWN)],
            [f"and {more:,} more series"] if more > 0 else [],
        )

    def plot(self, key: Hashable = None) -> Figure:
        """The picture of one series: by default the first one with the most changes."""
        from ..plot.style import literal

        if not self:
            raise ValueError("the table has no series to plot")
        if key is None:
            segments = np.diff(np.searchsorted(self._whole._starts, self._split.bounds))
            key = self._split.keys[segments.argmax()]
        figure = self[key].plot()
        figure.axes[0].set_title(literal(key))
        return figure

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return dict(zip(self._split.keys, range(len(self)), strict=True))

    @cached_property
    def _changes(self) -> Indices:
        return np.setdiff1d(self._whole._starts, self._split.bounds, assume_unique=True)

    def _table_rows(self, gathered: Indices) -> Indices:
        return gathered if self._split.order is None else self._split.order[gathered]


def _cells(found: Changepoints) -> list[str]:
    count = len(found.locations)
    times = [*map(time_text, found.times[:_TIMES_SHOWN]), *["…"] * (count > _TIMES_SHOWN)]
    return [f"{len(found._probability):,}", f"{count:,}", ", ".join(times)]
