"""Which of a file's first rows holds the names of its columns."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from .names import fold

MISSING = (
    "no row of column names was found above the data. Pass --no-header if there is none, "
    "or --skip-rows with the number of rows above it"
)
_SAMPLE = 200
_VALUE = re.compile(r"[\W\d]*(\d[eET][\W\d]+Z?)?|[-+]?inf|nan?|n/a", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user said about the header."""

    names: Sequence[str]
    skip_rows: int | None
    no_header: bool

    @property
    def sample(self) -> int:
        """The header is looked for in this many rows."""
        return _SAMPLE + (self.skip_rows or 0)


def find(rows: Sequence[Sequence[str]], hints: Hints) -> int | None:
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
    data = next((place for place in wide if not _is_text(rows[place])), None)
    for place, below in zip(wide, [*wide[1:], None], strict=True):
        if not _is_names(rows[place]):
            return None
        if below is None or data is None or data <= below:
            return place
        # A lone column's name may stand above a bad cell, so a title must show that it is one.
        last = max(own for own in wide if own < data) if _count(rows[place]) == 1 else below
        if all(_count(row) and not _is_remark(row) for row in rows[place:last]):
            return place
    return None


def _is_remark(row: Sequence[str]) -> bool:
    return _count(row) == 1 and bool(re.search(r"^(# |```)|\w: ", "".join(row)))


def _extent(row: Sequence[str]) -> int:
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _count(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _is_text(row: Sequence[str]) -> bool:
    return not any(cell.strip() and _VALUE.fullmatch(cell.strip()) for cell in row)


def _is_names(row: Sequence[str]) -> bool:
    """Some cell is a word, or the cells count from 0, as pandas names an array's columns."""
    cells = [cell.strip() for cell in row if cell.strip()]
    counts = len(cells) > 1 and cells == list(map(str, range(len(cells))))
    return counts or not all(map(_VALUE.fullmatch, cells))
