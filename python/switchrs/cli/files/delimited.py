"""CSV, TSV and their like."""

from __future__ import annotations

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from .grid import NO_HEADER, SAMPLE, Grid, Hints, clean_names, filled, find_header

# A comma comes last, because it also occurs inside the numbers of files that use the others.
_DELIMITERS = "\t;|,"
_ONE_COLUMN = "\x1f"
_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    rows: list[list[str]]
    ends: list[int]
    """The number of lines up to the end of each row."""
    header: int | None

    @classmethod
    def of(cls, head: str, delimiter: str, hints: Hints) -> _Layout:
        reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
        try:
            read = [(row, reader.line_num) for row in islice(reader, _sample(hints))]
        except csv.Error:
            read = []
        rows = [[] if _is_hint(row, delimiter) else row for row, _ in read]
        return cls(delimiter, rows, [end for _, end in read], find_header(rows, hints))

    def splits(self) -> bool:
        """Whether the header and most rows below it have several cells."""
        if self.header is None:
            return False
        several = [len(row) > 1 for row in self.rows[self.header :] if "".join(row).strip()]
        return several[0] and 2 * sum(several) > len(several)


def read(text: str, delimiter: str | None, hints: Hints) -> Grid:
    """Every cell as text, so that nothing is guessed about it yet."""
    delimiter = _NAMES.get(delimiter or "", delimiter)
    if delimiter is not None and len(delimiter.encode()) != 1:
        raise ValueError(f"--delimiter must be one character, tab or space, not {delimiter!r}")
    if delimiter == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    layout = _layout(_head(text, _sample(hints)), delimiter, hints)
    if layout.header is None:
        raise ValueError(NO_HEADER)
    header = layout.rows[layout.header]
    above = layout.header + (not hints.no_header)
    # One spare column shows the rows that have too many cells.
    names = clean_names([""] * (len(header) + 1) if hints.no_header else [*header, ""])
    cells = _cells(text, layout.delimiter, layout.ends[above - 1] if above else 0, names)
    if (spilled := filled(cells[names[-1]])).any():
        raise ValueError(
            f"row {above + 1 + spilled.arg_true()[0]} has more cells than the {len(header)} of the "
            f"first. Put cells that hold {layout.delimiter!r} in quotes, or pass --delimiter"
        )
    known = None if layout.delimiter == _ONE_COLUMN else layout.delimiter
    return replace(Grid.of(cells, names, above + 1), delimiter=known)


def _sample(hints: Hints) -> int:
    return SAMPLE + (hints.skip_rows or 0)


def _head(text: str, lines: int) -> str:
    end = 0
    for _ in range(min(lines, len(text))):
        end = text.find("\n", end) + 1 or len(text)
    return text[:end]


def _is_hint(row: list[str], delimiter: str) -> bool:
    """Excel's first line ``sep=;``."""
    return len(row) <= 2 and bool(re.fullmatch(r"sep=.?", delimiter.join(row)))


def _layout(head: str, delimiter: str | None, hints: Hints) -> _Layout:
    if delimiter is not None:
        return _Layout.of(head, delimiter, hints)
    layouts = (_Layout.of(head, candidate, hints) for candidate in _DELIMITERS if candidate in head)
    return next(filter(_Layout.splits, layouts), None) or _Layout.of(head, _ONE_COLUMN, hints)


def _cells(text: str, delimiter: str, skipped: int, names: list[str]) -> pl.DataFrame:
    try:
        return pl.read_csv(
            text.encode(),
            has_header=False,
            separator=delimiter,
            skip_lines=skipped,
            schema=dict.fromkeys(names, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError as error:
        lines = enumerate(text.split("\n"), 1)
        odd = next((n for n, line in lines if n > skipped and line.count('"') % 2), None)
        cause = f"line {odd} has a quote that is not closed" if odd else str(error).split("\n")[0]
        raise ValueError(f'{cause}. A quote inside a cell is written "like "" this"') from None
