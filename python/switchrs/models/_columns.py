"""Numbers for the built-in models: the response, and the columns of x that they use."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _frames
from .._arrays import Floats, as_array, as_floats

_YEAR = np.timedelta64(31_556_952, "s")


def as_complete(values: object, name: str) -> Floats:
    """A private copy of one column of numbers, none of which is missing."""
    array = np.atleast_1d(as_floats(values, name))
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be one column, but its shape is {array.shape}")
    column = array.flatten()
    if len(column) and not max(column.max(), -column.min()) <= 1e300:
        row = int(np.argmin(np.abs(column) <= 1e300))
        found = "missing (NaN)" if np.isnan(column[row]) else f"too large ({column[row]})"
        raise ValueError(f"{name} is {found} at row {row}. Drop that row, or fill it in.")
    return column


def _as_predictor(column: object, name: str) -> Floats:
    """Numbers, or dates as calendar years."""
    array = as_array(column, name)
    if array.dtype.kind == "M":
        return as_floats(1970 + (array - np.datetime64(0, "s")) / _YEAR, name)
    try:
        return as_floats(array, name)
    except TypeError as error:
        advice = "Give a category as columns of 0 and 1, as pandas.get_dummies makes them."
        raise TypeError(f"{error}. {advice}") from None


class Source:
    """x as columns that can be read one at a time, so that the unused ones may hold anything."""

    def __init__(self, x: object) -> None:
        self.names: tuple[Hashable, ...] | None = None
        self._column: Callable[[int], Any]
        frame: Any = _frames.wrap(x)
        if isinstance(x, Mapping):
            self.names, self._column = tuple(x), list(x.values()).__getitem__
        elif frame is not None and hasattr(frame, "columns"):
            names = self.names = tuple(frame.columns)
            self._column = lambda position: frame.get_column(names[position]).to_numpy()
        else:
            array = np.atleast_1d(as_array(x, "x"))
            if array.ndim > 2:
                raise ValueError(f"x must be rows by columns, but its shape is {array.shape}")
            columns = array.T if array.ndim == 2 else array[None]
            self.names = (frame.name,) if frame is not None and frame.name else None
            self._column, self._width = columns.__getitem__, len(columns)

    def __len__(self) -> int:
        return self._width if self.names is None else len(self.names)

    def rows(self) -> int:
        return len(np.atleast_1d(self._column(0))) if len(self) else 0

    def position(self, column: Hashable) -> int:
        """Where a column is, given its name or else its index."""
        if self.names is not None and column in self.names:
            return self.names.index(column)
        if isinstance(column, int) and 0 <= column < len(self):
            return column
        held = f"its columns are {list(self.names)}" if self.names else f"it has {len(self)}"
        hint = "" if self.names or isinstance(column, int) else ", without names"
        raise ValueError(f"x has no column {column!r}: {held}{hint}")

    def read(self, position: int, rows: int) -> Floats:
        label = self.names[position] if self.names else position
        name = "x" if len(self) == 1 else f"column {label!r} of x"
        column = as_complete(_as_predictor(self._column(position), name), name)
        if len(column) != rows:
            raise ValueError(f"{name} has {len(column)} rows, but there should be {rows}")
        return column


@dataclass(frozen=True, eq=False)
class Extent:
    """The largest absolute values of y and of each column of x, and the range of y."""

    y: float
    x: Floats
    spread: float

    @classmethod
    def of(cls, y: Floats, x: Floats) -> Extent:
        low, high = (float(y.min()), float(y.max())) if len(y) else (0.0, 0.0)
        largest = np.maximum(x.max(axis=0, initial=0), -x.min(axis=0, initial=0))
        return cls(max(high, -low), largest, high - low)


@dataclass(frozen=True)
class Layout:
    """Which of the user's columns a family has read, so as to find them again in new data."""

    positions: tuple[int, ...] = ()
    names: tuple[Hashable, ...] | None = None
    width: int = 0

    def name(self, index: int) -> str:
        position = self.positions[index]
        return (
            str(self.names[position]) if self.names else f"x{position}" if self.width > 1 else "x"
        )

    def read(self, source: Source, rows: int, needed: Sequence[int]) -> Floats:
        """The family's columns of x, with zeros in those that are not needed."""
        table = np.zeros((rows, len(self.positions)), order="F")
        for index in needed:
            table[:, index] = source.read(self._find(source, self.positions[index]), rows)
        return table

    def _find(self, source: Source, position: int) -> int:
        if self.names and source.names and max(self.width, len(source)) > 1:
            name = self.names[position]
            if name not in source.names:
                raise ValueError(f"x has no column {name!r}: its columns are {list(source.names)}")
            return source.names.index(name)
        if len(source) != self.width:
            advice = ". Give one row as [row] or frame.iloc[[i]]." * (len(source) == 1)
            raise ValueError(
                f"x has {len(source)} columns, but the fitted x had {self.width}{advice}"
            )
        return position
