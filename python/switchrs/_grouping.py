"""A table's rows, grouped by the columns that name their series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices
from ._core import grouping

if TYPE_CHECKING:
    import narwhals as nw


def group(columns: Sequence[nw.Series[Any]], rows: int) -> tuple[Indices | None, Indices]:
    """The rows series after series, or None if they are so already, and the series' bounds."""
    if not columns or not rows:
        return None, np.array([0] if columns else [0, rows])
    starts, codes = _runs(columns[0])
    for column in columns[1:]:
        starts, codes = _crossed((starts, codes), _runs(column))
    bounds = np.append(starts, rows)
    if codes[-1] == len(codes) - 1:
        return None, bounds
    # NumPy sorts the narrowest integers by radix, in linear time.
    series = np.repeat(codes.astype(np.min_scalar_type(codes.max())), np.diff(bounds))
    return series.argsort(kind="stable"), np.concatenate([[0], np.bincount(series).cumsum()])


def _runs(column: nw.Series[Any]) -> tuple[Indices, Indices]:
    """Where each run of equal keys starts, and its key's number by first appearance."""
    native = column.to_native()
    if not (column.implementation.is_pandas() and _holds_objects(native.dtype)):
        _require_keys(column, None)
        changes = np.asarray((column[1:] != column[:-1]).to_numpy(), bool)
        starts = np.append(0, np.flatnonzero(changes) + 1)
        return starts, _numbered(column[starts])
    starts, codes = grouping.runs(np.asarray(native))
    firsts = _first_rows(starts, codes)
    _require_keys(column[firsts], firsts)
    return starts, codes


def distinct(values: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """The distinct objects, and the place of each row's among them."""
    starts, codes = grouping.runs(values.astype(object, copy=False))
    return values[_first_rows(starts, codes)], codes.repeat(np.diff(starts, append=len(values)))


def _first_rows(starts: Indices, codes: Indices) -> Indices:
    return starts[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]


def _holds_objects(dtype: object) -> bool:
    return dtype == np.object_ or getattr(dtype, "storage", None) == "python"


def _require_keys(keys: nw.Series[Any], rows: Indices | None) -> None:
    if keys.null_count() or (keys.dtype.is_float() and keys.is_nan().any()):
        place = (keys.is_null() if keys.null_count() else keys.is_nan()).arg_true()[0]
        row = place if rows is None else rows[place]
        raise ValueError(f"column {keys.name!r} names no series at row {row}")


def _numbered(keys: nw.Series[Any]) -> Indices:
    import narwhals as nw

    seen = keys.unique(maintain_order=True)
    if len(seen) == len(keys):
        return np.arange(len(keys))
    numbers = list(range(len(seen)))
    return keys.replace_strict(seen.to_list(), numbers, return_dtype=nw.Int64()).to_numpy()


def _crossed(*both: tuple[Indices, Indices]) -> tuple[Indices, Indices]:
    """The runs of two columns together."""
    starts = np.union1d(both[0][0], both[1][0])
    left, right = (codes[own.searchsorted(starts, "right") - 1] for own, codes in both)
    _, first, inverse = np.unique(
        left * len(starts) + right, return_index=True, return_inverse=True
    )
    return starts, first.argsort().argsort()[inverse]
