"""CSV, TSV and their like."""

import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..._arrays import Indices
from . import header
from .grid import Grid, filled
from .header import Hints
from .names import cleaned
from .short import Widths

# A comma comes last, because it also occurs inside the numbers of files that use the others.
_DELIMITERS = "\t;|,"
_ONE_COLUMN = "\x1f"
_SPARE = 2
_BLOCK = 1 << 19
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
            read = [(row, reader.line_num) for row in islice(reader, hints.sample)]
        except csv.Error:
            read = []
        rows = [[] if _is_hint(row, delimiter) else row for row, _ in read]
        return cls(delimiter, rows, [end for _, end in read], header.find(rows, hints))

    def splits(self) -> bool:
        """Whether the header and most rows below it have several cells."""
        if self.header is None:
            return False
        several = [len(row) > 1 for row in self.rows[self.header :] if "".join(row).strip()]
        return several[0] and 2 * sum(several) > len(several)


def read(text: bytes, delimiter: str | None, hints: Hints) -> Grid:
    """Every cell of UTF-8 lines as text, so that nothing is guessed about it yet."""
    delimiter = _NAMES.get(delimiter or "", delimiter)
    if delimiter is not None and len(delimiter.encode()) != 1:
        raise ValueError(f"--delimiter must be one character, tab or space, not {delimiter!r}")
    if delimiter == " ":
        text = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]+", b" ", text))
    layout = _layout(_head(text, hints.sample).decode(), delimiter, hints)
    if layout.header is None:
        raise ValueError(header.MISSING)
    first = [layout.rows[layout.header][0].removeprefix("# "), *layout.rows[layout.header][1:]]
    above = layout.header + (not hints.no_header)
    # Spare columns show the rows that have too many cells.
    names = cleaned([""] * (len(first) + _SPARE) if hints.no_header else first + [""] * _SPARE)
    skipped = layout.ends[above - 1] if above else 0
    cells, body = _cells(text, skipped, layout.delimiter, names)
    for spare in names[-_SPARE:]:
        if (spilled := filled(cells[spare])).any():
            raise ValueError(
                f"row {above + 1 + spilled.arg_true()[0]} has more cells than the {len(first)} of "
                f"the header. Put cells that hold {layout.delimiter!r} in quotes, or pass "
                "--delimiter"
            )
    known = None if layout.delimiter == _ONE_COLUMN else layout.delimiter
    grid = replace(Grid.of(cells, names, above + 1), delimiter=known)
    if len(first) == 1 or not cells[names[len(first) - 1]].has_nulls():
        return grid
    counts = _counts(body, layout.delimiter, len(cells))
    widths = Widths(counts, above + 1, names[:-_SPARE], ended=text.endswith(b"\n"))
    return replace(grid, widths=widths) if (counts < len(first)).any() else grid


def _head(text: bytes, lines: int) -> bytes:
    end = 0
    for _ in range(min(lines, len(text))):
        end = text.find(b"\n", end) + 1 or len(text)
    return text[:end]


def _is_hint(row: list[str], delimiter: str) -> bool:
    """Excel's first line ``sep=;``."""
    return len(row) <= 2 and bool(re.fullmatch(r"sep=.?", delimiter.join(row)))


def _layout(head: str, delimiter: str | None, hints: Hints) -> _Layout:
    if delimiter is not None:
        return _Layout.of(head, delimiter, hints)
    layouts = (_Layout.of(head, candidate, hints) for candidate in _DELIMITERS if candidate in head)
    return next(filter(_Layout.splits, layouts), None) or _Layout.of(head, _ONE_COLUMN, hints)


def _cells(
    text: bytes, skipped: int, delimiter: str, names: list[str]
) -> tuple[pl.DataFrame, bytes | memoryview]:
    """The cells, and the lines that they were read from."""
    body = memoryview(text)[len(_head(text, skipped)) :]
    if b'"' not in text or f'{delimiter} "'.encode() not in text:
        with suppress(pl.exceptions.ComputeError):
            return _parsed(body, delimiter, names), body
    tidy = _requoted(str(body, "utf-8"), delimiter, skipped).encode()
    return _parsed(tidy, delimiter, names), tidy


def _counts(body: bytes | memoryview, delimiter: str, rows: int) -> Indices:
    """The cells in each row, because polars gives a missing cell as it gives an empty one."""
    text = np.frombuffer(body, np.uint8)

    def marks_from(start: int) -> NDArray[np.uint8]:
        block = text[start : start + _BLOCK]
        return block.compress(
            (block == ord(delimiter)) | (block == ord("\n")) | (block == ord('"'))
        )

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        marks = np.concatenate([*pool.map(marks_from, range(0, len(text), _BLOCK))])
    if (quotes := marks == ord('"')).any():
        marks = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    ends = np.append(np.flatnonzero(marks == ord("\n")), len(marks))
    if len(ends) - (text[-1] == ord("\n")) == rows:
        return np.diff(ends, prepend=-1)[:rows]
    # A stray quote, as in 5" pipe, has upset the count.
    lines = csv.reader(io.StringIO(str(body, "utf-8")), delimiter=delimiter)
    return np.fromiter(map(len, lines), np.int64, rows)


def _parsed(body: bytes | memoryview, delimiter: str, names: list[str]) -> pl.DataFrame:
    """Under a header of its own, so that rows may be shorter than it."""
    numbered = delimiter.join(f'"{place}"' for place in range(len(names)))
    data = f"{numbered}\n".encode() + body
    return pl.read_csv(
        data, separator=delimiter, infer_schema=False, new_columns=names, truncate_ragged_lines=True
    )


def _requoted(body: str, delimiter: str, skipped: int) -> str:
    """With the quotes that polars expects, for padded cells and for such text as ``5" pipe``."""
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True)
    writer = csv.writer(tidy := io.StringIO(), delimiter=delimiter, lineterminator="\n")
    done = 0
    with suppress(csv.Error):
        for row in reader:
            if reader.line_num > done + 1:
                break
            writer.writerow(row)
            done += 1
        else:
            return tidy.getvalue()
    raise ValueError(
        f"line {skipped + done + 1} has a quote that is not closed. "
        'A quote inside a cell is written "like "" this"'
    )
