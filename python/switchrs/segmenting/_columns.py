"""A user's series as a table of floats, with a family for each column and codes for categories."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from .. import _frames
from .._arrays import Floats, as_array, as_floats

if TYPE_CHECKING:
    import narwhals as nw

type Family = Literal["real", "counts", "categories"]
FAMILIES: tuple[Family, ...] = get_args(Family.__value__)
type Families = Family | Sequence[Family] | Mapping[Any, Family] | None
"""One family for all columns, one for each in order, or one for each named column."""

_NUMBER = r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*"


@dataclass(frozen=True)
class Column:
    """What is known of a column besides its values."""

    name: Hashable
    family: Family
    categories: tuple[Hashable, ...] = ()
    """The label of each code."""


@dataclass(frozen=True)
class Series:
    """Rows × columns, where NaN is a gap."""

    values: Floats
    columns: tuple[Column, ...]
    flat: bool
    """Whether the input had one dimension, so that results should too."""

    def described(self) -> list[tuple[str, str]]:
        """The columns as the core takes them."""
        return [(_title(column.name, self.flat), column.family) for column in self.columns]


def read(y: object, family: Families) -> Series:
    """Any list, array, series or data frame whose rows are in time order."""
    return _read(*_split(y), family)


def read_named(columns: Sequence[nw.Series[Any]], flat: bool, family: Families) -> Series:
    """Some columns of a table."""
    return _read([own.name for own in columns], list(map(_cells, columns)), flat, family)


def _read(names: list[Hashable], cells: list[NDArray[Any]], flat: bool, family: Families) -> Series:
    given = _families(family, names)
    read = [
        _read_column(own, name, its_family, _title(name, flat))
        for own, name, its_family in zip(cells, names, given, strict=True)
    ]
    if not read:
        raise ValueError("y must have at least one column")
    columns, values = zip(*read, strict=True)
    return Series(values[0][:, None] if len(read) == 1 else np.column_stack(values), columns, flat)


def as_family(family: object) -> Family:
    if family not in FAMILIES:
        raise ValueError(f"family must be 'real', 'counts' or 'categories', not {family!r}")
    return family


def _title(name: Hashable, flat: bool) -> str:
    return "y" if flat and name == "y" else f"column {name!r}"


def _split(y: Any) -> tuple[list[Hashable], list[NDArray[Any]], bool]:
    if type(y).__name__ == "Series" and _is_plain(y.dtype):  # Wrapping outlasts a short run.
        return [_name(y)], [y.to_numpy()], True
    if (wrapped := _frames.wrap(y)) is not None:
        import narwhals as nw

        if isinstance(wrapped, nw.Series):
            return [_name(wrapped)], [_cells(wrapped)], True
        return list(wrapped.columns), [_cells(own) for own in wrapped.iter_columns()], False
    array = as_array(y, "y")
    if array.dtype.kind == "U" and isinstance(y, list | tuple):
        array = np.array(y, dtype=object)  # Or NaN and numbers would become text.
    if array.ndim == 1:
        return ["y"], [array], True
    if array.ndim != 2:
        found = type(y).__name__ if array.ndim == 0 else f"an array of shape {array.shape}"
        raise (TypeError if array.ndim == 0 else ValueError)(
            f"y must be a series, or a table of rows × columns, but it is {found}"
        )
    return list(range(array.shape[1])), list(array.T), False


def _name(series: Any) -> Hashable:
    return "y" if series.name in (None, "") else cast(Hashable, series.name)


def _is_plain(dtype: Any) -> bool:
    """Whether a type of pandas or polars holds numbers that are no codes of categories."""
    if isinstance(dtype, np.dtype):
        return dtype.kind in "iuf"
    return hasattr(dtype, "is_float") and bool(dtype.is_float() or dtype.is_integer())


def _cells(series: Any) -> NDArray[Any]:
    import narwhals as nw

    kind = type(series.dtype)
    if kind in (nw.Categorical, nw.Enum):
        return np.array(series.to_list(), dtype=object).view(_Coded)
    if kind in (nw.Boolean, nw.String):
        return np.array(series.to_list(), dtype=object)
    return cast("NDArray[Any]", series.to_numpy())


class _Coded(np.ndarray[Any, Any]):
    """Labels whose own type says that they are categories, even if they are numbers."""


def _families(family: Families, names: list[Hashable]) -> list[Family | None]:
    if family is None:
        return [None] * len(names)
    if isinstance(family, Mapping):
        if unknown := [name for name in family if name not in names]:
            raise ValueError(f"family names the column {unknown[0]!r}, which is not among {names}")
        return [as_family(family[name]) if name in family else None for name in names]
    if not isinstance(family, list | tuple):
        return [as_family(family)] * len(names)
    if len(family) != len(names):
        raise ValueError(f"family has {len(family)} entries, but y has {len(names)} columns")
    return [as_family(own) for own in family]


def _read_column(
    cells: NDArray[Any], name: Hashable, family: Family | None, title: str
) -> tuple[Column, Floats]:
    if family == "categories" or (family is None and cells.dtype.kind in "bOSUT"):
        labels, codes = _encode(cells, title)
        if family or isinstance(cells, _Coded) or _are_categories(labels, codes, title):
            return Column(name, "categories", labels), codes
        cells = np.where(np.isnan(codes), np.array(None), cells)
    if cells.dtype.kind == "M":
        raise TypeError(
            f"{title} holds dates. Make it the index, or pass data= and name it in time=."
        )
    return Column(name, family or "real"), as_floats(cells, title)


def _encode(cells: NDArray[Any], title: str) -> tuple[tuple[Hashable, ...], Floats]:
    """The labels in order of appearance, and each row's code."""
    listed = cells.tolist()
    try:
        code_of = dict.fromkeys(listed, np.nan)
    except TypeError as error:
        raise TypeError(f"{title} must hold numbers or labels: {error}") from None
    labels = tuple(label for label in code_of if not is_missing(label))
    code_of.update(zip(labels, range(len(labels)), strict=True))
    return labels, np.fromiter(map(code_of.__getitem__, listed), np.float64, len(listed))


def is_missing(label: object) -> bool:
    same = label == label  # For pandas' NA this is NA, which has no truth value.
    return label is None or not isinstance(same, bool | np.bool_) or not same


def _are_categories(labels: Sequence[Hashable], codes: Floats, title: str) -> bool:
    """Text and truth values are categories, but not numbers that were left as text, or names."""
    if labels and all(isinstance(label, bool | np.bool_) for label in labels):
        return True
    text = [label for label in labels if isinstance(label, str | bytes)]
    if not text:
        return False
    advice = "Pass family='categories' if that is what it holds."
    words = [label for label in text if not re.fullmatch(_NUMBER, str(label))]
    if 2 * len(words) < len(labels):
        culprit = (words or text)[0]
        row = np.argmax(codes == labels.index(culprit))
        raise TypeError(
            f"{title} looks like numbers, but row {row} is the text {culprit!r}. {advice}"
        )
    if len(labels) > max(0.9 * len(codes), 10):
        raise TypeError(f"{title} is text that hardly ever repeats, like dates or IDs. {advice}")
    return True
