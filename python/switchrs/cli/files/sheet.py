"""A table whose columns are found by name, and read as numbers, times or labels on demand."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cached_property

import polars as pl

from . import dates, kinds, numbers
from .grid import Grid
from .names import fold

_SAMPLE = 500
_LONG = 50_000
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


class Sheet:
    """No cell is ever skipped: one that cannot be read is an error that names its row."""

    def __init__(self, grid: Grid, decimal: str | None, date_order: str | None) -> None:
        self.grid, self.names = grid, grid.cells.columns
        self._decimal, self._date_order = decimal, date_order
        self._kinds: dict[str, kinds.Kind] = {}
        self._read_numbers: dict[str, pl.Series] = {}
        self._read_times: dict[str, pl.Series] = {}

    def __len__(self) -> int:
        return len(self.grid.cells)

    def lookup(self, name: str) -> str | None:
        """The column of that name, or else the one whose name differs only in case or spacing."""
        if name in self.names:
            return name
        like = [own for own in self.names if fold(own) == fold(name)]
        if len(like) > 1:
            raise ValueError(f"{name!r} could be the column {like[0]!r} or {like[1]!r}")
        return like[0] if like else None

    def find(self, name: str, option: str) -> str:
        if (found := self.lookup(name)) is None:
            raise ValueError(f"{option} names the column {name!r}, but {self.listing()}")
        return found

    def find_all(self, lists: Iterable[str], option: str) -> list[str]:
        """The columns of an option that may be repeated, and may hold commas between names."""
        names = [name for own in lists for name in ([own] if self.lookup(own) else own.split(","))]
        return list(dict.fromkeys(self.find(name, option) for name in names))

    def listing(self) -> str:
        more = ", …" * (len(self.names) > 20)
        if len(self.names) == 1 and " " in self.names[0]:
            more = ". If that is several columns, pass --delimiter"
        return f"the table has {', '.join(map(repr, self.names[:20]))}{more}"

    def kind(self, name: str) -> kinds.Kind:
        """What most of a column's cells are."""
        if name not in self._kinds:
            self._kinds[name] = kinds.of(self.grid.cells[name])
        return self._kinds[name]

    def numbers(self, name: str) -> pl.Series:
        """Floats, with null for missing cells. Truth values count as 0 and 1."""
        if name not in self._read_numbers:
            self._read_numbers[name] = self._numbers(self.grid.cells[name])
        return self._read_numbers[name]

    def read_ahead(self, names: Iterable[str]) -> None:
        """Reads these columns as numbers on threads. Errors wait until a column is asked for."""
        if len(self) > _LONG:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                wait([pool.submit(self.numbers, name) for name in names])

    def times(self, name: str) -> pl.Series:
        """Dates, times or numbers, of which none is missing."""
        if name not in self._read_times:
            times = self._times(self.grid.cells[name])
            if times.has_nulls():
                raise ValueError(f"{self.place(name, times.is_null())} has no time")
            self._read_times[name] = times
        return self._read_times[name]

    def predictor(self, name: str) -> pl.Series:
        """Dates if that is what the column holds, and otherwise numbers. Cells may be missing."""
        dated = self.kind(name) == "dates"
        return self._times(self.grid.cells[name]) if dated else self.numbers(name)

    def typed(self, name: str) -> pl.Series:
        """For formats that have types: numbers or times wherever those lose nothing."""
        cells = self.grid.cells[name]
        if cells.dtype != pl.String:
            return cells
        if name in self._read_times and dates.have_zones(cells):
            return cells
        if read := [own[name] for own in (self._read_times, self._read_numbers) if name in own]:
            return read[0]
        if self.kind(name) != "numbers" or cells.str.contains(r"^\s*(0\d|\d{16})").any():
            return cells
        try:
            return numbers.whole(self._numbers(cells))
        except ValueError:
            return cells

    def labels(self, name: str) -> pl.Series:
        """Text as it stands, so that series ``007`` and ``NA`` keep their names."""
        cells = self.grid.cells[name]
        text = (numbers.whole(cells) if cells.dtype.is_float() else cells).cast(pl.String)
        text = text.str.strip_chars()
        if text.str.contains(r"^'|[^\x00-\x7f]").any():
            text = text.str.replace(r"^'([-=+@])", "$1").str.normalize("NFC")
        return text.replace("", None)

    def values(self, name: str) -> pl.Series:
        """Numbers if that is what the column holds, and otherwise labels."""
        if self.kind(name) in ("numbers", "empty"):
            return self.numbers(name)
        return numbers.stripped(self.labels(name))

    def place(self, name: str, wrong: pl.Series) -> str:
        return f"row {self.grid.rows[wrong.arg_true()[0]]} of column {name!r}"

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that was given, or that the first rows of all columns agree on."""
        if self._decimal:
            return self._decimal
        head = self.grid.cells.head(_SAMPLE)
        texts = [own for own in head if own.dtype == pl.String and self.kind(own.name) == "numbers"]
        text = numbers.plain(pl.concat(texts)) if texts else pl.Series(dtype=pl.String)
        point, comma = numbers.fits(text, "."), numbers.fits(text, ",")
        shown = {".": (point & ~comma).any(), ",": (comma & ~point).any()}
        return max(shown, key=shown.__getitem__) if shown["."] != shown[","] else None

    def _numbers(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return cells.cast(pl.Float64).fill_nan(None)
        if cells.dtype.is_nested():
            raise ValueError(f"column {cells.name!r} holds {cells.dtype}, and not numbers")
        cells = cells.cast(pl.String)
        mark = "." if self._points_are_decimal() else self.decimal
        if mark and (values := numbers.simple(cells, mark)) is not None:
            return values
        text = numbers.plain(cells)
        if text.head(_SAMPLE).str.to_lowercase().is_in(list(_TRUTHS)).all(ignore_nulls=True):
            text = text.str.to_lowercase().replace(_TRUTHS)
        values = numbers.parsed(text, self._mark(text))
        if (wrong := values.is_null() & text.is_not_null()).any():
            header = ". If that row holds the names, pass --skip-rows" * wrong[0]
            raise ValueError(
                f"{self.place(cells.name, wrong)} is {cells.filter(wrong)[0]!r}, which is not a "
                f"number. Correct that cell, or empty it{header}"
            )
        return values

    def _times(self, cells: pl.Series) -> pl.Series:
        sample = numbers.stripped(cells.head(_SAMPLE)).drop_nulls()
        if self.kind(cells.name) == "numbers" and not dates.are_disguised(sample):
            return numbers.whole(self.numbers(cells.name))
        if not cells.dtype.is_temporal():
            return dates.as_days(self._dates(cells))
        if getattr(cells.dtype, "time_zone", None):
            cells = cells.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return dates.as_days(cells) if cells.dtype == pl.Datetime else cells

    def _points_are_decimal(self) -> bool:
        return self.decimal == "." or (self.decimal is None and self.grid.delimiter in (",", None))

    def _mark(self, text: pl.Series) -> str:
        marked = text.str.contains("[.,]")
        if self._decimal or not marked.any():
            return self._decimal or "."
        mark = numbers.mark_shown(text.head(_SAMPLE)) or numbers.mark_shown(text) or self.decimal
        doubtful = marked & numbers.fits(text, ".") if mark is None else marked.clear()
        if self._points_are_decimal() and mark is None:
            doubtful &= text.str.contains(",", literal=True)
        if doubtful.any():
            cell = text.filter(doubtful)[0]
            raise ValueError(
                f"{self.place(text.name, doubtful)} is {cell}, which could have decimals or "
                "thousands. Pass --decimal . or --decimal , to name the decimal mark"
            )
        return mark or "."

    def _dates(self, cells: pl.Series) -> pl.Series:
        if (times := dates.standard(cells.cast(pl.String))) is not None:
            return times.alias(cells.name)
        text = numbers.stripped(cells)
        readings = dates.readings(text, self._date_order)
        best, *others = sorted(readings.values(), key=pl.Series.null_count)
        if (wrong := best.is_null() & text.is_not_null()).any():
            raise ValueError(
                f"{self.place(text.name, wrong)} is {text.filter(wrong)[0]!r}, which is not a date "
                "like the others. Write it as 2024-01-31, or pass --dates, --time or --keep-order"
            )
        for other in others:
            if other.null_count() == best.null_count() and (differs := other != best).any():
                order = self._order_shown(text.name)
                if order is None:
                    raise ValueError(
                        f"{self.place(text.name, differs)} is {text.filter(differs)[0]!r}, which "
                        "has its day, month and year in an unclear order. Pass "
                        + " or ".join(f"--dates {own}" for own in readings)
                    )
                best = readings[order]
        return best.alias(text.name)

    def _order_shown(self, name: str) -> str | None:
        """The order of day and month, if another column of dates allows only one."""
        for cells in self.grid.cells.drop(name).select(pl.col(pl.String)):
            if self.kind(cells.name) == "dates":
                text = numbers.stripped(cells)
                readings = dates.readings(text, None).items()
                fitting = [own for own, read in readings if read.null_count() == text.null_count()]
                if fitting in (["dmy"], ["mdy"]):
                    return fitting[0]
        return None
