"""Rows of data of any kind, for models that are written in Python."""

import contextlib
import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _frames


def private(data: Any) -> Any:
    """A copy whose rows can be taken: lists become arrays, and other kinds stay what they are."""
    if isinstance(data, list | tuple | range):
        with contextlib.suppress(ValueError):
            if (numbers := np.array(data)).dtype.kind in "biuf":
                return numbers
        return np.fromiter(data, object)
    return data.tocsr(copy=True) if hasattr(data, "tocsr") else copy.copy(data)


def count(data: Any, name: str) -> int:
    try:
        return int(data.shape[0] if hasattr(data, "shape") else len(data))
    except TypeError, IndexError:
        raise TypeError(f"{name} must have rows, but it is a {type(data).__name__}") from None


def take(data: Any, rows: slice | NDArray[Any]) -> Any:
    """Some rows, by position."""
    if data is None:
        return None
    if (frame := _frames.wrap(data)) is not None:
        return frame[rows if isinstance(rows, slice) else rows.astype(np.int64)].to_native()
    if isinstance(data, str | bytes) and not isinstance(rows, slice):
        symbols: Any = map(data.__getitem__, rows.tolist())
        return "".join(symbols) if isinstance(data, str) else bytes(symbols)
    return data[rows]


def join(first: Any, second: Any) -> Any:
    """The rows of ``first`` and then those of ``second``, in the form of ``first``."""
    if first is None or isinstance(first, str | bytes):
        return first and first + second
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        return _frames.Labels.of(first).library.concat([first, second])  # type: ignore[union-attr]
    head, tail = _frames.wrap(first), _frames.wrap(second)
    if hasattr(head, "columns") and hasattr(tail, "columns"):
        import narwhals as nw

        return nw.concat([head, tail]).to_native()  # type: ignore[type-var, union-attr]
    return np.concatenate([np.asarray(first), np.asarray(second)])


def sortable_columns(data: Any) -> list[NDArray[Any]]:
    """Numbers that put the rows in an order which depends only on their contents."""
    if data is None:
        return []
    if hasattr(data, "tocsr"):
        return [data @ np.sin(np.arange(1.0, data.shape[1] + 1))]
    frame: Any = _frames.wrap(data)
    if hasattr(frame, "columns"):
        return [_sortable(column.to_numpy()) for column in frame.iter_columns()]
    array = np.asarray(list(data) if isinstance(data, str | bytes) else data)
    return [_sortable(column) for column in array.reshape(len(array), -1).T] if array.size else []


def _sortable(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind in "biuf":
        return column
    return np.unique(np.array(list(map(str, column))), return_inverse=True)[1]
