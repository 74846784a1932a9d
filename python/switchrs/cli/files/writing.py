"""Tables of results, in the format that a file's name asks for."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from .names import shown
from .sheet import Sheet

FORMATS = ("", ".csv", ".tsv", ".txt", ".parquet", ".xlsx")
_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_575, 16_384
_FORMULA = r"^(\s*[-=+@])"
_SIGNED_NUMBER = r"^\s*([-+][\d.,\s]*([eE][-+]?\d+)?%?|-(?i:inf))\s*$"


def write(path: str, new: pl.DataFrame, sheet: Sheet | None, beside: list[str]) -> None:
    """Writes new columns after the sheet's columns ``beside``. Text keeps the sheet's dialect."""
    suffix = Path(path).suffix.lower()
    table = _joined(new, sheet, beside, typed=suffix in (".parquet", ".xlsx"))
    nested = [own.name for own in table if own.dtype.is_nested() or own.dtype == pl.Binary]
    if nested and suffix != ".parquet":
        raise ValueError(f"the column {nested[0]!r} holds lists or bytes, so write .parquet")
    if path == "-":
        sys.stdout.flush()
        _write_text(table, sheet, suffix, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as draft:
        if suffix == ".parquet":
            table.rename(shown).write_parquet(draft)
        elif suffix == ".xlsx":
            _write_excel(table, draft)
        else:
            with draft.open("wb") as file:
                _write_text(table, sheet, suffix, file)


@contextmanager
def replacing(path: str) -> Iterator[Path]:
    """Where to write, so that the file holds either its old contents or all of the new ones."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe.
        return
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".switchrs") as folder:
        yield (draft := Path(folder, target.name))
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)


def make_durable(path: Path) -> None:
    """Waits for the disk, so that a power cut after the rename cannot leave an empty file."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _joined(new: pl.DataFrame, sheet: Sheet | None, beside: list[str], typed: bool) -> pl.DataFrame:
    if sheet is None or not beside:
        return new
    cells = sheet.grid.cells
    columns = {name: sheet.typed(name) if typed else cells[name] for name in beside}
    taken = set(map(str.casefold, beside))
    for column in new:
        name = column.name
        while name.casefold() in taken or name in columns:
            name = f"switchrs_{name}"
        columns[name] = column
    return pl.DataFrame(columns)


def _write_text(table: pl.DataFrame, sheet: Sheet | None, suffix: str, file: IO[bytes]) -> None:
    own = sheet.grid.delimiter if sheet else None
    delimiter = "\t" if suffix == ".tsv" else ";" if own == ";" else ","
    if suffix not in (".csv", ".tsv") and own:
        delimiter = own
    _as_text(table).write_csv(
        file,
        separator=delimiter,
        decimal_comma=sheet is not None and sheet.decimal == ",",
        include_bom=sheet is not None and sheet.grid.marked,
    )


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    names = _defused(pl.Series(map(shown, table.columns)))
    safe = [_defused(own) if own.dtype == pl.String else own for own in table]
    return pl.DataFrame(dict(zip(names, safe, strict=True)))


def _defused(text: pl.Series) -> pl.Series:
    if not (risky := text.str.contains(_FORMULA)).any():
        return text
    risky &= ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text) if risky.any() else text


def _write_excel(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    if table.height > _EXCEL_ROWS or table.width > _EXCEL_COLUMNS:
        raise ValueError(
            f"Excel holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns, but the result has "
            f"{table.height:,} of {table.width:,}. Write .csv or .parquet"
        )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    with Workbook(path, options) as book:
        page = book.add_worksheet()
        # Even with those options, text such as {=A1} would become an array formula.
        page.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        formats = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss"}
        page.write_row(0, 0, map(shown, table.columns), book.add_format({"bold": True}))
        for place, column in enumerate(map(_for_excel, table)):
            style = formats.get(column.dtype.base_type())
            page.write_column(
                1, place, column.to_list(), style and book.add_format({"num_format": style})
            )
            page.set_column(place, place, max(len(column.name), len(style or ""), 10) + 2)
        page.freeze_panes(1, 0)


def _for_excel(column: pl.Series) -> pl.Series:
    """Excel's times have no zone, so those that have one stay whole as text."""
    zoned = getattr(column.dtype, "time_zone", None)
    return column.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z") if zoned else column
