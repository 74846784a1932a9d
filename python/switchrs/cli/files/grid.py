"""Cells under a header: where the header is, what its names are, and which rows hold data."""

from __future__ import annotations

import re
import statistics
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..._arrays import Indices

SAMPLE = 200
"""The header is looked for in this many rows."""
UNNAMED = "column_"
_VALUE = re.compile(r"[\W\d]*(\d[eET][\W\d]+Z?)?|[-+]?inf|nan?|n/a", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user said about the header."""

    names: Sequence[str]
    skip_rows: int | None
    no_header: bool


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's cells, which are text unless the file gives them types."""

    cells: pl.DataFrame
    rows: Indices
    """Each row's number in the file, from 1, as a spreadsheet shows it."""
    delimiter: str | None = None
    marked: bool = False
    """Whether a spreadsheet program would expect a byte-order mark on a file like this."""
    origin: str | None = None

    @classmethod
    def of(cls, cells: pl.DataFrame, names: Sequence[str], first_row: int) -> Grid:
        named = cells.rename(dict(zip(cells.columns, names, strict=True)))
        return cls(named, np.arange(len(cells)) + first_row)

    def tidied(self) -> Grid:
        """Without empty rows, comments, notes below the table, and empty unnamed columns."""
        cells = self.cells
        unnamed = [name for name in cells.columns if name.startswith(UNNAMED)]
        cells = cells.drop(name for name in unnamed if not filled(cells[name]).any())
        if cells.is_empty():
            raise ValueError("the table has a header, but no rows")
        kept = _holds_data(cells)
        if not kept.any():
            raise ValueError("the table has a header, but no rows")
        if kept.all():
            return replace(self, cells=cells)
        return replace(self, cells=cells.filter(kept), rows=self.rows[kept])


def fold(name: str) -> str:
    """What stays of a name whatever its case, accents, padding and separators."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return re.sub(r"[\s_\-]+", "_", re.sub("[\u0300-\u036f]", "", letters)).strip("_'")


def clean_names(header: Sequence[str]) -> list[str]:
    """Names on one line, and without control characters. An empty one gets its position."""
    lines = [re.sub(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+", " ", name).strip() for name in header]
    names = [
        unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", name)) or f"{UNNAMED}{place}"
        for place, name in enumerate(lines, 1)
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"two columns are called {twice[0]!r}. Rename one of them")
    return names


def find_header(rows: Sequence[Sequence[str]], hints: Hints) -> int | None:
    """Which of the first rows holds the names, or else starts the data if there is no header."""
    extents = {place: size for place, row in enumerate(rows) if (size := _extent(row))}
    places = [place for place in extents if place >= (hints.skip_rows or 0)]
    if not places or hints.skip_rows is not None:
        return places[0] if places else None
    if hints.no_header:
        return next((place for place in places if not _is_text(rows[place])), places[0])
    width = statistics.median_high(extents[place] for place in places[len(places) // 2 :])
    wide = [place for place in places if _count(rows[place]) >= min(width, max(width - 1, 2))]
    wanted = {fold(name) for name in hints.names}
    for place in wide + places if wanted else []:
        if wanted <= {fold(cell) for cell in rows[place]}:
            return place
    return _by_shape(rows, wide or places)


def _by_shape(rows: Sequence[Sequence[str]], wide: list[int]) -> int | None:
    """The first row of names that is as wide as the data, and is not a title set apart from it."""
    for place, below in zip(wide, [*wide[1:], None], strict=True):
        if not _is_names(rows[place]):
            return None
        apart = below is not None and (below > place + 1 or _count(rows[below]) == 1)
        numbers = any(not _is_text(rows[later]) for later in wide if later > place)
        if below is None or not (apart and numbers and _is_text(rows[below])):
            return place
    return None


def _extent(row: Sequence[str]) -> int:
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)


def _count(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_text(row: Sequence[str]) -> bool:
    return not any(cell.strip() and _VALUE.fullmatch(cell.strip()) for cell in row)


def _is_names(row: Sequence[str]) -> bool:
    """Some cell is a word, or the cells count from 0, as pandas names an array's columns."""
    cells = [cell.strip() for cell in row if cell.strip()]
    counts = len(cells) > 1 and cells == list(map(str, range(len(cells))))
    return counts or not all(map(_VALUE.fullmatch, cells))


def filled(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String or not column.count():
        return column.is_not_null()
    return column.str.contains(r"[^\s\x1a]").fill_null(False)


def _holds_data(cells: pl.DataFrame) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    first, *others = cells.iter_columns()
    kept = np.zeros(len(cells), bool)
    for column in reversed(others):
        if not kept.all():
            kept |= filled(column).to_numpy()
    if kept.all():
        return kept
    lone = filled(first).to_numpy()
    if first.dtype != pl.String:
        return kept | lone
    remark = first.str.contains(r"^\s*#(\s|$)").fill_null(False).to_numpy()
    if others and kept.any():
        below = np.arange(len(cells)) > np.flatnonzero(kept)[-1]
        prose = first.str.contains(r"^\W*\p{L}+[:,]?\s+\p{L}").fill_null(False).to_numpy()
        remark = remark | (below & prose)
    return kept | (lone & ~remark)


NO_HEADER = (
    "no row of column names was found above the data. Pass --no-header if there is none, "
    "or --skip-rows with the number of rows above it"
)
