"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from . import header
from .grid import Grid
from .header import Hints
from .names import cleaned, fold

_Rows = list[list[Any]]


def read(data: bytes, sheet: str | None, hints: Hints) -> Grid:
    """The sheet of that name, or else the only one that can be meant."""
    try:
        name, rows = _chosen(CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet, hints)
    except CalamineError as error:
        raise ValueError(f"the file is not a workbook that can be opened: {error}") from None
    head = _head(rows, hints)
    if (place := header.find(head, hints)) is None:
        raise ValueError(f"in sheet {name!r}, {header.MISSING}")
    names = cleaned([""] * len(head[place]) if hints.no_header else head[place])
    above = place + (not hints.no_header)
    columns = [_column([row[own] for row in rows[above:]]) for own in range(len(names))]
    return replace(Grid.of(pl.DataFrame(columns), names, above + 1), origin=f"sheet {name}")


def _chosen(book: CalamineWorkbook, sheet: str | None, hints: Hints) -> tuple[str, _Rows]:
    shown = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
    names = (
        shown if sheet is None else [own for own in book.sheet_names if fold(own) == fold(sheet)]
    )
    sheets = {name: _rows(book, name) for name in names}
    filled = [name for name, rows in sheets.items() if rows]
    wanted = {fold(name) for name in hints.names}
    fitting = [
        name
        for name in filled
        if any(wanted <= set(map(fold, row)) for row in _head(sheets[name], hints))
    ]
    if len(found := fitting or filled) != 1:
        listed = ", ".join(map(repr, book.sheet_names))
        raise ValueError(f"pass --sheet with the sheet that holds the table, one of {listed}")
    return found[0], sheets[found[0]]


def _rows(book: CalamineWorkbook, name: str) -> _Rows:
    page = book.get_sheet_by_name(name, load_merged_cells=False)
    return page.to_python(skip_empty_area=False, preserve_errors=True)


def _head(rows: _Rows, hints: Hints) -> list[list[str]]:
    return [list(map(_text, row)) for row in rows[: hints.sample]]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps the number 1.234 from being read as thousands among cells of text.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell).removesuffix(".0"))


def _column(cells: Sequence[Any]) -> pl.Series:
    """Numbers or dates if all cells are, and otherwise text, as a CSV would have it."""
    values = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Float64)
        whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
        return numbers.cast(pl.Int64) if whole else numbers
    if kinds == {datetime.date}:
        return pl.Series(values, dtype=pl.Date)
    return pl.Series([None if cell is None else _text(cell) for cell in values], dtype=pl.String)
