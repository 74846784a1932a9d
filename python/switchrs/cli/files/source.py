"""A file, or standard input, with the options that say how to read it."""

import gzip
import io
import sys
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from . import delimited, names
from .grid import Grid
from .header import Hints
from .sheet import Sheet

_TABLES = {".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    """The fields are the command line's options of the same names."""

    file: str = "-"
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    no_header: bool = False
    short_rows: bool = False

    @property
    def name(self) -> str:
        return "standard input" if self.file == "-" else self.file

    @property
    def is_table(self) -> bool:
        """Whether the file's name says so."""
        return bool(_TABLES & set(Path(self.file.lower()).suffixes))

    def contents(self) -> bytes:
        if self.file == "-" and sys.stdin.isatty():
            raise ValueError("name a file, or pipe one in. --help lists the options")
        data = sys.stdin.buffer.read() if self.file == "-" else Path(self.file).read_bytes()
        if not data:
            raise ValueError(f"{self.name} is empty")
        try:
            return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        except (EOFError, OSError, zlib.error) as error:
            raise ValueError(f"{self.name} is a damaged gzip file: {error}") from None

    def decoded(self, data: bytes) -> str:
        """The text, with every kind of line end as a line feed."""
        try:
            text = io.TextIOWrapper(io.BytesIO(data), self.encoding or "utf-8").read()
        except LookupError:
            raise ValueError(f"--encoding {self.encoding} is no known encoding") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._undecodable(f"line {line} has the byte {data[error.start]:#04x}") from None
        if "\0" in text[:1000]:
            raise self._undecodable("it has zero bytes")
        return text.removeprefix("\ufeff")

    def read(self, *wanted: str | None) -> Sheet:
        """The table. The names of columns that are wanted help to find its header."""
        hints = Hints([name for name in wanted if name], self.skip_rows, self.no_header)
        grid = self._grid(self.contents(), hints).tidied()
        if grid.widths and not self.short_rows:
            grid.widths.check(grid.cells, grid.rows, hints.names or ["y"])
        return Sheet(grid, self.decimal, self.dates)

    def _grid(self, data: bytes, hints: Hints) -> Grid:
        if data.startswith(b"PAR1"):
            return self._parquet(data)
        if data.startswith(_WORKBOOKS):
            from . import workbook

            return workbook.read(data, self.sheet, hints)
        if data[:100].lstrip().startswith((b'{"', b"[{", b"{\n", b"[\n")):
            raise ValueError(f"{self.name} is JSON. Save it as CSV, TSV, Excel or Parquet")
        ready = self.encoding is None and data.isascii() and b"\r" not in data
        grid = delimited.read(data if ready else self.decoded(data).encode(), self.delimiter, hints)
        return replace(grid, marked=data.startswith(b"\xef\xbb\xbf") or bool(self.encoding))

    def _parquet(self, data: bytes) -> Grid:
        try:
            cells = pl.read_parquet(data)
        except pl.exceptions.PolarsError as error:
            raise ValueError(f"{self.name} is a damaged Parquet file: {error}") from None
        grid = Grid.of(cells, names.cleaned(cells.columns), first_row=1)
        return replace(grid, cells=pl.DataFrame(map(_plain, grid.cells)))

    def _undecodable(self, cause: str) -> ValueError:
        return ValueError(
            f"{self.name} is not {self.encoding or 'UTF-8'} text: {cause}. Pass --encoding, "
            "such as cp1252 for a Windows CSV or utf-16 for Excel's Unicode text"
        )


def _plain(column: pl.Series) -> pl.Series:
    """Categories as their text, and such types as pandas' periods as the numbers that they hold."""
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    return column.ext.storage() if hasattr(column.dtype, "ext_storage") else column
