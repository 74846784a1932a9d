"""Data frames in, and their names and index out, for every library that narwhals knows."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import narwhals as nw


def wrap(data: object) -> nw.DataFrame[Any] | nw.Series[Any] | None:
    """A data frame or series in narwhals' interface, or None for anything else."""
    if not hasattr(data, "to_numpy"):
        return None
    import narwhals as nw  # Late, so that users of plain arrays never pay for it.

    wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    return wrapped if isinstance(wrapped, nw.DataFrame | nw.Series) else None


def _library(data: object) -> ModuleType | None:
    """pandas or polars, for their own frames and series. Wrapping costs more than a short run."""
    kind = type(data)
    if kind.__name__ not in ("DataFrame", "Series"):
        return None
    name = kind.__module__.partition(".")[0]
    return sys.modules[name] if name in ("pandas", "polars") else None


def _floats(data: Any) -> NDArray[Any] | None:
    """The floats in a frame or series of pandas, or a frame of polars."""
    if (library := _library(data)) is None:
        return None
    if library.__name__ == "polars" and set(getattr(data, "dtypes", ())) != {library.Float64}:
        return None
    values: NDArray[Any] = data.to_numpy()
    return values if values.dtype.kind == "f" else None


def to_numpy(data: object, name: str) -> NDArray[Any] | None:
    """The numbers in a data frame or series, with NaN for nulls. None for anything else."""
    if (floats := _floats(data)) is not None:
        return floats
    wrapped = wrap(data)
    if wrapped is None:
        return None
    import narwhals as nw

    if isinstance(wrapped, nw.Series):
        return wrapped.to_numpy()
    for column, dtype in wrapped.schema.items():
        if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Object, nw.Unknown)):
            raise TypeError(f"{name} must hold real numbers, but column {column!r} is {dtype}")
    return wrapped.to_numpy()


@dataclass(frozen=True)
class Labels:
    """What a result inherits from its input. Without a library, results stay NumPy arrays."""

    library: ModuleType | None = None
    columns: tuple[Hashable, ...] | None = None
    index: Any = None

    @classmethod
    def of(cls, data: Any) -> Labels:
        if (library := _library(data)) is not None:
            names = tuple(data.columns) if type(data) is library.DataFrame else None
            if names is None or len(set(names)) == len(names):
                return cls(library, names, data.index if library.__name__ == "pandas" else None)
        wrapped = wrap(data)
        if wrapped is None:
            return cls()
        import narwhals as nw

        columns = tuple(wrapped.columns) if isinstance(wrapped, nw.DataFrame) else None
        return cls(nw.get_native_namespace(wrapped), columns, nw.maybe_get_index(wrapped))

    def __reduce__(self) -> tuple[Any, ...]:
        # A module does not pickle, but its name does.
        return _unpickled, (self.library and self.library.__name__, self.columns, self.index)

    def table(self, values: NDArray[Any], columns: Sequence[Hashable] | None = None) -> Any:
        """Rows like the input's, under its column names or the given ones."""
        names = self.columns if columns is None else columns
        if self.library is None or names is None:
            return values
        if self.index is not None:
            return self.library.DataFrame(values, index=self.index, columns=list(names), copy=False)
        import narwhals as nw

        named = {str(name): values[:, column] for column, name in enumerate(names)}
        return nw.from_dict(named, backend=self.library).to_native()

    def by_row(self, values: NDArray[Any], name: str) -> Any:
        """One value for each of the input's first rows."""
        if self.library is None:
            return values
        if self.index is not None:
            return self.library.Series(values, index=self.index[: len(values)], name=name)
        import narwhals as nw

        return nw.new_series(name, values, backend=self.library).to_native()

    def by_column(self, values: NDArray[Any], name: str) -> Any:
        """One value for each of the input's columns: indexed by name where there is an index."""
        if self.library is None or self.index is None or self.columns is None:
            return values
        return self.library.Series(values, index=list(self.columns), name=name)

    def row_axis(self, rows: int) -> NDArray[Any]:
        """Where to plot the rows: the index if it holds numbers or times in order."""
        index = self.index
        if index is not None and index.dtype.kind in "iufM" and index.is_monotonic_increasing:
            return np.asarray(index)
        return np.arange(rows)


def _unpickled(library: str | None, columns: tuple[Hashable, ...] | None, index: Any) -> Labels:
    return Labels(import_module(library) if library else None, columns, index)
