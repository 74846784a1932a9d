"""Rows with fewer cells than the header: they omit empty ones at their end, or have lost some."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..._arrays import Indices
from . import kinds
from .names import fold

_FEW = 10


@dataclass(frozen=True, eq=False)
class Widths:
    """How many cells each row of a text has."""

    counts: Indices
    first_row: int
    header: list[str]
    ended: bool
    """Whether the last line has a line end, which a file that was cut off lacks."""

    def check(self, cells: pl.DataFrame, rows: Indices, outcomes: Collection[str]) -> None:
        """Refuses those of the rows of data whose numbers may be in the wrong column, or cut."""
        counts = self.counts[rows - self.first_row]
        places = {name: place for place, name in enumerate(self.header) if name in cells}
        kind = {name: kinds.of(cells[name]) for name in places}
        # A column that stays empty in a long table is one that its writer never fills.
        harmless = ("text", "empty") if len(cells) >= _FEW else ("text",)
        numeric = [name for name in places if kind[name] not in harmless]
        wrong = np.zeros(len(cells), bool)
        for name in numeric[1:]:
            lacking = counts <= places[name]
            if fold(name) in map(fold, outcomes):  # Those of the newest rows are still to come.
                lacking &= ~(
                    np.minimum.accumulate(lacking) | np.minimum.accumulate(lacking[::-1])[::-1]
                )
            wrong |= lacking
        # Without a number, such as a date alone, a row has nothing that could have moved.
        first = min((places[name] for name in places if kind[name] == "numbers"), default=np.inf)
        wrong &= counts > first
        if not self.ended and counts[-1] < len(self.header) and rows[-1] == self._last_row:
            wrong[-1] |= _is_cut(cells, self.header[counts[-1] - 1], kind)
        if wrong.any():
            raise ValueError(
                f"row {rows[wrong][0]} has {counts[wrong][0]} of the header's {len(self.header)} "
                "cells, so one may be lost or the file cut off. Complete that row, or pass "
                "--short-rows if rows only leave out empty cells at their end"
            )

    @property
    def _last_row(self) -> int:
        return self.first_row + len(self.counts) - 1


def _is_cut(cells: pl.DataFrame, name: str, kind: dict[str, kinds.Kind]) -> bool:
    """Whether the column's last number or date is shorter than all those just above it."""
    if kind.get(name) not in ("numbers", "dates"):
        return False
    *above, last = cells[name].tail(10 * _FEW).str.len_chars()
    return bool(last) and last < min(filter(None, above), default=0)
