"""Users' numbers as arrays and scalars: the one place that checks their types."""

import numbers
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _frames

type Floats = NDArray[np.float64]
type Bools = NDArray[np.bool_]
type Indices = NDArray[np.int64]

_LARGEST_COUNT = 2**63 - 1


def as_array(values: object, name: str) -> NDArray[Any]:
    """Any array, list, series or data frame as a NumPy array, which may be a masked one."""
    if isinstance(values, np.ma.MaskedArray):
        return values
    if (frame := _frames.to_numpy(values, name)) is not None:
        return frame
    if isinstance(values, list | tuple) and values and _holds_masked(values):
        return np.ma.array(values)
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length: {error}") from None


def _holds_masked(values: list[Any] | tuple[Any, ...]) -> bool:
    # `asarray` would drop these masks and read what lies under them.
    return any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values)))


def as_floats(values: object, name: str, *, keep_float32: bool = False) -> Floats:
    """Numbers as aligned native floats, with NaN for masked and missing entries.

    An array that is already in that form is not copied, whatever its strides.
    """
    array = as_array(values, name)
    if array.dtype == object:
        _require_numbers(array, name)
    elif array.dtype.kind not in "biuf":
        found = "text" if array.dtype.kind in "SUT" else array.dtype
        raise TypeError(f"{name} must hold real numbers, not {found}")
    if isinstance(array, np.ma.MaskedArray):
        return np.ma.filled(array.astype(np.float64), np.nan)
    if array.flags.aligned and (
        array.dtype == np.float64 or (keep_float32 and array.dtype == np.float32)
    ):
        return array
    return array.astype(np.float64)


def _require_numbers(array: NDArray[Any], name: str) -> None:
    for place, value in np.ndenumerate(array):
        missing_cell = value is None and place
        if not missing_cell and (isinstance(value, complex) or not hasattr(value, "__float__")):
            where = f" at {list(place)}" if place else ""
            raise TypeError(f"{name} must hold real numbers, not {type(value).__name__}{where}")


def as_vector(values: object, name: str) -> Floats:
    """A contiguous one-dimensional array of floats."""
    array = as_floats(values, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one dimension, but its shape is {array.shape}")
    return np.ascontiguousarray(array)


def as_number(value: object, name: str) -> float:
    """One real number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def as_count(value: object, name: str, *, least: int = 0) -> int:
    """One whole number, from ``least`` up."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    count = operator.index(value)
    if not least <= count <= _LARGEST_COUNT:
        bound = f"at least {least}" if count < least else "below 2**63"
        raise ValueError(f"{name} must be {bound}, but it is {count}")
    return count


def as_flag(value: object, name: str) -> bool:
    """True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")
    return bool(value)


def as_threads(threads: object) -> int | None:
    """A limit on the number of threads, where None means every core."""
    if threads is None or (type(threads) is int and 0 < threads <= _LARGEST_COUNT):
        return threads
    return as_count(threads, "threads", least=1)
