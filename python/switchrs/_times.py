"""A table's time columns as whole numbers that keep their order."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Indices
from ._grouping import distinct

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


def from_ticks(ticks: Indices, unit: str) -> NDArray[Any]:
    """The times that `as_ticks` gave these for."""
    if unit == "fractions":
        return np.where(ticks < 0, ticks ^ np.iinfo(np.int64).max, ticks).view(np.float64)
    kind, _, step = unit.partition(" in ")
    return ticks.view(f"{'M' if kind == 'dates' else 'm'}8[{step}]") if step else ticks


def _has_zone(column: nw.Series[Any]) -> bool:
    return getattr(column.dtype, "time_zone", None) is not None


def _values(column: nw.Series[Any]) -> NDArray[Any]:
    periods = str(getattr(native := column.to_native(), "dtype", "")).startswith("period")
    values: NDArray[Any] = (native.dt.start_time if periods else column).to_numpy()
    if values.dtype.kind not in "iufmM":
        times, places = distinct(values)
        values = _parsed(times.astype(str), column.name)[places]
    if values.dtype.kind in "fmM" and (missing := np.isnan(values)).any():
        raise ValueError(f"column {column.name!r} has no time at row {missing.argmax()}")
    return values


def _parsed(texts: NDArray[Any], name: str) -> NDArray[Any]:
    """Dates in ISO 8601, or whole numbers. Other text has no safe order."""
    try:
        # NumPy would read 20240131 as a year, which overflows.
        if len(texts) and np.char.isdigit(texts).all():
            return texts.astype(np.int64)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no explicit representation of timezones")
            return texts.astype("datetime64[us]")
    except (ValueError, OverflowError) as error:
        raise TypeError(
            f"column {name!r} must hold numbers, dates, or text such as 2024-01-31: {error}"
        ) from None


def _from_dates(arrays: list[NDArray[Any]]) -> tuple[str, list[Indices]]:
    kind = arrays[0].dtype.kind
    ticks = [_microseconds(array) for array in arrays]
    finer = (
        (whole * 1000 != array.view(np.int64)).any()
        for whole, array in zip(ticks, arrays, strict=True)
        if _in_nanoseconds(array)
    )
    if (unit := "ns" if any(finer) else "us") == "ns":
        ticks = [np.ascontiguousarray(array, f"{kind}8[ns]").view(np.int64) for array in arrays]
    return f"{'dates' if kind == 'M' else 'durations'} in {unit}", ticks


def _in_nanoseconds(array: NDArray[Any]) -> bool:
    return np.datetime_data(array.dtype)[0] == "ns"


def _microseconds(array: NDArray[Any]) -> Indices:
    if _in_nanoseconds(array):
        return array.view(np.int64) // 1000  # Several times as fast as a cast.
    return np.ascontiguousarray(array, f"{array.dtype.kind}8[us]").view(np.int64)


def _is_whole(array: NDArray[Any]) -> bool:
    return array.dtype.kind != "f" or bool(((array == array.round()) & (abs(array) < 2**62)).all())
