"""Long tables: their named columns, and their rows split into series and put in order."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._arrays import Floats, Indices, as_floats
from ._grouping import group
from ._time_index import require_time_order
from ._times import as_ticks

if TYPE_CHECKING:
    import narwhals as nw


class Table:
    """A data frame whose columns are asked for by name. The named levels of an index count too."""

    def __init__(self, data: object) -> None:
        import narwhals as nw

        frame = _frames.wrap(data)
        if not isinstance(frame, nw.DataFrame):
            raise TypeError(f"data must be a data frame in memory, not {type(data).__name__}")
        index: Any = nw.maybe_get_index(frame)
        names = () if index is None else index.names
        if levels := [name for name in names if name is not None and name not in frame.columns]:
            frame = nw.from_native(frame.to_native().reset_index(levels).set_axis(index))
        self._frame, self._index = frame, index
        self.columns: list[Hashable] = list(frame.columns)

    def __len__(self) -> int:
        return len(self._frame)

    def column(self, name: Any, argument: str) -> nw.Series[Any]:
        """The column that ``argument`` names."""
        if not isinstance(name, Hashable):
            raise TypeError(f"with data=, {argument} names columns. It got {type(name).__name__}")
        if name not in self.columns:
            shown = ", ".join(map(repr, self.columns[:30])) + ", …" * (len(self.columns) > 30)
            raise ValueError(f"{argument} names the column {name!r}, but data has only {shown}")
        return self._frame.get_column(cast(str, name))

    def numbers(self, name: object, argument: str) -> Floats:
        """A column as floats, with NaN for missing cells."""
        return as_floats(self.column(name, argument).to_native(), f"column {name!r}")

    def split(self, by: object = None, **times: object) -> Split:
        """The series that the column or list of columns ``by`` tells apart.

        Each keyword is an argument's name with the time column that it names, or None. Rows are
        sorted by the first, then by the second, and two rows of a series may not agree on all.
        Without any, the rows' order is the clock.
        """
        names = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
        groups = [self.column(name, "by") for name in names]
        timed = {role: self.column(name, role) for role, name in times.items() if name is not None}
        unit, ticks = as_ticks(list(timed.values())) if timed else ("", [])
        order, bounds = group(groups, len(self))
        ordered = ticks if order is None else [column[order] for column in ticks]
        if ticks and _first_out_of_order(ordered, bounds) is not None:
            series = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
            within = np.lexsort([*reversed(ordered), series])
            order = within if order is None else order[within]
            ordered = [column[within] for column in ordered]
            if (place := _first_out_of_order(ordered, bounds)) is not None:
                raise _repeated(list(timed.values()), order[place : place + 2], bool(groups))
        first = bounds[:-1] if order is None else order[bounds[:-1]]
        heads = [column[first].to_list() for column in groups]
        split = Split(bounds, order, unit, dict(zip(timed, ordered, strict=True)), heads)
        if not timed:
            require_time_order(self._index, "data", split)
        return split


@dataclass(frozen=True, eq=False)
class Split:
    """Rows gathered series after series, in the order in which the series first appear."""

    bounds: Indices
    """Series s holds the gathered rows ``bounds[s]:bounds[s + 1]``."""
    order: Indices | None = None
    """The table's row for each gathered row, or None if they are the same."""
    unit: str = ""
    """What the times count."""
    times: dict[str, Indices] = field(default_factory=dict)
    """The gathered time columns, by the arguments that named them."""
    groups: Sequence[list[Hashable]] = ()
    """For each column of ``by``, its value in each series."""

    @classmethod
    def whole(cls, rows: int) -> Split:
        """One series, in the order given."""
        return cls(np.array([0, rows]))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def keys(self) -> list[Hashable]:
        """Each series' value of ``by``, or its tuple of them. Empty without ``by``."""
        return self.groups[0] if len(self.groups) == 1 else list(zip(*self.groups, strict=True))

    def gather[Kind: np.generic](self, values: NDArray[Kind]) -> NDArray[Kind]:
        """From the table's row order to series after series."""
        return values if self.order is None else values.take(self.order, axis=0)

    def scatter[Kind: np.generic](self, values: NDArray[Kind]) -> NDArray[Kind]:
        """From series after series back to the table's row order."""
        return values if self.order is None else values.take(self._places, axis=0)

    @cached_property
    def _places(self) -> Indices:
        places = np.empty(self.bounds[-1], np.int64)
        places[self.order] = np.arange(len(places))
        return places


def _first_out_of_order(times: list[Indices], bounds: Indices) -> int | None:
    """The first gathered row whose successor in its series is not strictly later."""
    rising = times[-1][1:] > times[-1][:-1]
    for column in reversed(times[:-1]):
        rising = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & rising)
    rising[bounds[1:-1] - 1] = True
    return None if rising.all() else int(rising.argmin())


def _repeated(columns: list[nw.Series[Any]], rows: Indices, grouped: bool) -> ValueError:
    shared = " and ".join(f"{column.name} = {column[int(rows[0])]}" for column in columns)
    advice = "Each may occur once in a series" if grouped else "If they are two series, pass by="
    return ValueError(f"rows {rows[0]} and {rows[1]} both have {shared}. {advice}")
