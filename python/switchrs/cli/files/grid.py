"""The cells under a header, and which of their rows hold data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ..._arrays import Bools, Indices
from . import kinds
from .names import fold, is_unnamed, shown
from .short import Widths

_TOTAL = re.compile(
    r"(grand |sub)?(totals?|totaal|totale|sum|summe|somme|gesamt|average|avg|mean|mittelwert):?",
    re.IGNORECASE,
)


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
    skipped: dict[str, list[int]] = field(default_factory=dict)
    """The rows that were not empty but hold no data, by what they hold."""
    widths: Widths | None = None
    """Only for a text in which some row may be shorter than the header."""

    @classmethod
    def of(cls, cells: pl.DataFrame, names: Sequence[str], first_row: int) -> Grid:
        named = pl.DataFrame(map(pl.Series.alias, cells, names, strict=True))
        return cls(named, np.arange(len(cells)) + first_row)

    def tidied(self) -> Grid:
        """Without the rows that hold no data, and without empty unnamed columns."""
        cells = self.cells
        empty = [
            name for name in cells.columns if is_unnamed(name) and not filled(cells[name]).any()
        ]
        grid = replace(self, cells=cells.drop(empty))
        for what, test in _NO_DATA.items():
            if not grid.cells.is_empty():
                grid = grid._without(test(grid.cells), what)
        if grid.cells.is_empty():
            raise ValueError("the table has a header, but no rows")
        return grid

    def _without(self, unwanted: Bools, what: str) -> Grid:
        if not unwanted.any():
            return self
        skipped = self.skipped | ({what: self.rows[unwanted].tolist()} if what else {})
        return replace(
            self, cells=self.cells.filter(~unwanted), rows=self.rows[~unwanted], skipped=skipped
        )


def filled(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String or not column.count():
        return column.is_not_null()
    visible = column.is_between(pl.lit("!"), pl.lit("~"))  # Ten times as fast as a search.
    return (visible if visible.all() else column.str.contains(r"[^\s\x1a]")).fill_null(False)


def is_total(cell: object) -> bool:
    return isinstance(cell, str) and bool(_TOTAL.fullmatch(cell.strip()))


def _empty(cells: pl.DataFrame) -> Bools:
    empty = np.ones(len(cells), bool)
    for column in cells:
        if empty.any():
            empty &= ~filled(column).to_numpy()
    return empty


def _notes(cells: pl.DataFrame) -> Bools:
    """Comments and code fences, and sentences below the table."""
    first = cells.to_series()
    if first.dtype != pl.String:
        return np.zeros(len(cells), bool)
    notes = first.str.contains(r"^\s*(#(\s|$)|```)").fill_null(False).to_numpy(writable=True)
    tail = cells.tail(50)
    if cells.width > 1 and (lone := _empty(tail.drop(first.name)))[-1] and not lone.all():
        below = np.arange(len(tail)) > np.flatnonzero(~lone)[-1]
        # Among words, such as categories, it takes more than a word to make a note.
        wordy = kinds.of(first.head(len(cells) - int(below.sum()))) == "text"
        pattern = r"\p{L}: |(\S+ ){3}" if wordy else r"\p{L}{4}"
        prose = tail.to_series().str.contains(pattern).fill_null(False)
        notes[-len(tail) :] |= below & prose.to_numpy()
    if cells.width > 2 and notes.any():
        notes[notes] = _empty(cells.filter(notes).select(cells.columns[-1]))
    return notes


def _headers(cells: pl.DataFrame) -> Bools:
    """The names again, as in files that were joined end to end."""
    named = [own for own in cells if not is_unnamed(own.name)]
    if len(named) < 2 or any(own.dtype != pl.String for own in named):
        return np.zeros(len(cells), bool)
    again = named[1].eq_missing(shown(named[1].name)).to_numpy(writable=True)
    for row in np.flatnonzero(again).tolist():
        again[row] = all(fold((own[row] or "").lstrip("\ufeff")) == fold(own.name) for own in named)
    return again


def _units(cells: pl.DataFrame) -> Bools:
    """A first row without numbers that lacks its date, or has several words above numbers."""
    found = np.zeros(len(cells), bool)
    if any(kinds.of(own.head(1)) in ("numbers", "dates") for own in cells):
        return found
    pairs = [(kinds.of(own.head(1)), kinds.of(own.slice(1))) for own in cells]
    named = not any(is_unnamed(own.name) and own[0] for own in cells)
    dated = any(below == "dates" for _, below in pairs)
    found[0] = named and (dated or pairs.count(("text", "numbers")) > 1)
    return found


def _totals(cells: pl.DataFrame) -> Bools:
    """Last rows that are labelled as such, in place of a number or a date or without their date."""
    found = np.zeros(len(cells), bool)
    for row in range(len(cells) - 1, 0, -1):
        labels = [kinds.of(own.head(row)) for own in cells if is_total(own[row])]
        gaps = (kinds.of(own.head(row)) for own in cells if kinds.of(own[row : row + 1]) == "empty")
        if not labels or (set(labels) == {"text"} and "dates" not in gaps):
            break
        found[row] = True
    return found


_NO_DATA = {"": _empty, "notes": _notes, "header": _headers, "units": _units, "totals": _totals}
