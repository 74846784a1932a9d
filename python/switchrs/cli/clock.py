"""The columns that put a table's rows into series, and in order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from .._arrays import Indices
from .._tables import Table
from .files import Sheet, calendar, periods
from .files.grid import is_total
from .files.names import fold, words
from .running import running

_TIMES = ("ds", "date", "time", "timestamp", "datetime", "t", "datum", "fecha", "round", "period")
_FEW = 10
_STEPS = ("step", "epoch", "iteration")


@dataclass(frozen=True)
class Clock:
    by: list[str]
    parts: list[str]
    """The column of times, or several such as a date and an hour."""
    cutoff: str | None = None
    wraps: bool = False
    """Whether the time is a month or the like, which orders only the rows of this file."""

    @classmethod
    def of(
        cls,
        sheet: Sheet,
        taken: Collection[str],
        time: Sequence[str],
        keep_order: bool,
        by: Sequence[str] = (),
        cutoff: str | None = None,
    ) -> Clock:
        """What the options name, or else the columns that can only be meant for it."""
        if time and keep_order:
            raise ValueError("--time and --keep-order contradict each other")
        series = sheet.find_all(by, "--by") or [*filter(None, [sheet.lookup("unique_id")])]
        others = {*taken, *series, cutoff, sheet.lookup("cutoff")}
        free = [] if time or keep_order else [name for name in sheet.names if name not in others]
        parts = sheet.find_all(time, "--time") or _time(sheet, free)
        rising = [] if parts else _rising(sheet, free)
        found = cls(series, parts or rising, cutoff, wraps=bool(rising))
        if twice := [own for own in found.names if [*found.names, *taken].count(own) > 1]:
            raise ValueError(f"the column {twice[0]!r} is named for two purposes")
        if not found.parts:
            _refuse_total(sheet)
            _refuse_periods(sheet, free)
        return found

    @property
    def time(self) -> str | None:
        return " + ".join(self.parts) or None

    @property
    def names(self) -> list[str]:
        return [*self.by, *self.parts, *filter(None, [self.cutoff])]

    def columns(self, sheet: Sheet) -> list[pl.Series]:
        times = [calendar.joined(sheet, self.parts).alias(self.time)] if self.time else []
        cutoffs = [sheet.times(self.cutoff)] if self.cutoff else []
        return [*map(sheet.labels, self.by), *times, *cutoffs]

    def described(self) -> dict[str, object]:
        return {"series": self.by, "time": self.time, "cutoff": self.cutoff}

    def order(self, sheet: Sheet) -> Indices | None:
        """The rows in time order, for commands that take one series. None if they are in it."""
        if self.by and sheet.labels(self.by[0]).n_unique() > 1:
            raise ValueError(f"the column {self.by[0]!r} names several series, but one is needed")
        if self.time is None:
            return None
        with running(sheet.grid.rows, without=("--by", "--cutoff")):
            return Table(pl.DataFrame(self.columns(sheet))).split(time=self.time).order


def _time(sheet: Sheet, free: list[str]) -> list[str]:
    dated = [name for name in free if sheet.kind(name) == "dates"]
    usual = [name for name in dated if fold(name) in _TIMES]
    if len(found := usual or dated) > 1:
        raise ValueError(f"{found[0]!r} and {found[1]!r} both hold dates. Pass --time with one")
    if found:
        return calendar.from_date(sheet, found[0], free)
    named = [name for name in free if fold(name) in _TIMES and sheet.kind(name) != "empty"]
    years = calendar.from_year(sheet, free)
    if not named or (len(years) > 1 and fold(named[0]) not in ("ds", "t", "timestamp")):
        return years
    return years * (fold(named[0]) in ("round", "period")) + [_checked(sheet, named[0])]


def _rising(sheet: Sheet, free: list[str]) -> list[str]:
    """Months or hours wrap around, so they order the rows only if the rows are in their order."""
    for name in free:
        timely = calendar.unit(name) or words(name) in _STEPS
        if sheet.kind(name) != "numbers" or not (timely or _starts_falling(sheet, name)):
            continue
        values = sheet.numbers(name)
        if values.has_nulls() or values.n_unique() < len(values):
            continue
        falls = int((values.diff() < 0).sum())
        if timely and falls in (0, len(values) - 1):
            return [name]
        if len(values) >= _FEW and falls >= (len(values) / 4 if timely else len(values) - 1):
            raise _unclear(name)
    return []


def _starts_falling(sheet: Sheet, name: str) -> bool:
    """As a number for the time does, under any name, where the newest row comes first."""
    head = sheet.grid.cells[name].head(_FEW).cast(pl.String).cast(pl.Int64, strict=False)
    return len(head) == _FEW and not head.has_nulls() and (head.diff() < 0).all()


def _unclear(name: str) -> ValueError:
    return ValueError(f"{name!r} may or may not order the rows. Pass --time or --keep-order")


def _checked(sheet: Sheet, name: str) -> str:
    """A column called t or time may be a temperature or a duration, which must not sort rows."""
    times = sheet.times(name)
    if times.dtype.is_float() and len(times) >= _FEW:
        steps, repeats = times.diff(), times.n_unique() <= len(times) / 2
        if not (repeats or (steps > 0).all() or (steps < 0).all()):
            raise _unclear(name)
    return name


def _refuse_total(sheet: Sheet) -> None:
    """Where rows have times, a row of totals shows by having none."""
    for column in sheet.grid.cells:
        if is_total(column[-1]) and (column == column[-1]).sum() == 1:
            raise ValueError(
                f"row {sheet.grid.rows[-1]} is called {column[-1]!r}. Remove it, or rename it if "
                "it is data"
            )


def _refuse_periods(sheet: Sheet, free: list[str]) -> None:
    """Times that cannot be read sort nothing, so the file must have the oldest first."""
    for name in free:
        cells = sheet.grid.cells[name]
        if cells.dtype != pl.String or sheet.kind(name) != "text":
            continue
        text = periods.sample(cells)
        named = calendar.unit(name) or set(words(name).split("_")) & set(_TIMES)
        if (named or periods.are_periods(text)) and periods.go_back(text):
            raise ValueError(
                f"{name!r} holds times such as {sheet.labels(name).drop_nulls()[0]!r}, which name "
                "no full date and do not seem to rise. Write them as 2024-01-31, or pass --time "
                "with another column, or --keep-order if the oldest row comes first"
            )
