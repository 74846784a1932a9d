"""A table's time columns as whole numbers that keep their order."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices

if TYPE_CHECKING:
    import narwhals as nw


def as_ticks(columns: Sequence[nw.Series[Any]]) -> tuple[str, list[Indices]]:
    """Columns of dates, durations or numbers on one scale, and the name of that scale.

    The scale does not depend on how a library happens to store the values.
    """
    arrays = [_values(column) for column in columns]
    kinds = {
        (array.dtype.kind in "mM" and array.dtype.kind, _has_zone(column))
        for array, column in zip(arrays, columns, strict=True)
    }
    if len(kinds) > 1:
        found = " and ".join(f"{column.name!r} is {column.dtype}" for column in columns)
        raise TypeError(f"times and cutoffs must be of one kind, but {found}")
    if arrays[0].dtype.kind in "mM":
        return _from_dates(arrays)
    if all(_is_whole(array) for array in arrays):
        return "whole numbers", [np.ascontiguousarray(array, np.int64) for array in arrays]
    # A float's bits sort as the float does, once negative ones are turned around.
    bits = [(array.astype(np.float64) + 0.0).view(np.int64) for array in arrays]
    return "fractions", [np.where(row < 0, row ^ np.iinfo(np.int64).max, row) for row in bits]


def _has_zone(column: nw.Series[Any]) -> bool:
    return getattr(column.dtype, "time_zone", None) is not None


def _values(column: nw.Series[Any]) -> NDArray[Any]:
    values = column.to_numpy()
    if values.dtype.kind not in "iufmM":
        values = _parsed(values, column.name)
    if values.dtype.kind in "fmM" and (missing := np.isnan(values)).any():
        raise ValueError(f"column {column.name!r} has no time at row {missing.argmax()}")
    return values


def _parsed(values: NDArray[Any], name: str) -> NDArray[Any]:
    """Dates that are held as objects or as ISO 8601 text. Other text has no safe order."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no explicit representation of timezones")
            return values.astype(str).astype("datetime64[us]")
    except ValueError as error:
        raise TypeError(
            f"column {name!r} must hold numbers, dates, or text such as 2024-01-31: {error}"
        ) from None


def _from_dates(arrays: list[NDArray[Any]]) -> tuple[str, list[Indices]]:
    kind = arrays[0].dtype.kind
    finer = [array for array in arrays if np.datetime_data(array.dtype)[0] == "ns"]
    unit = "ns" if any((array.view(np.int64) % 1000).any() for array in finer) else "us"
    ticks = [np.ascontiguousarray(array, f"{kind}8[{unit}]").view(np.int64) for array in arrays]
    return f"{'dates' if kind == 'M' else 'durations'} in {unit}", ticks


def _is_whole(array: NDArray[Any]) -> bool:
    return array.dtype.kind != "f" or bool(((array == array.round()) & (abs(array) < 2**62)).all())
