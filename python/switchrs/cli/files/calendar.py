"""Times that are spread over columns: a date and an hour, or a year and a month."""

import re
from collections.abc import Sequence
from functools import cache

import polars as pl

from . import dates, numbers
from .names import words
from .sheet import Sheet

_UNITS = {
    "year": "year|yr|jahr|annee|ano|anno|jaar",
    "quarter": "quarter|qtr|quartal|trimestre",
    "month": "month|monat|mois|mes|mese|maand",
    "week": "week|wk|woche|kw|semaine|semana",
    "day": "day(?!_of_week)|tag|jour|dia",
    "hour": "hour|hr|stunde|heure|hora|ora|uur|time|zeit|uhrzeit",
    "minute": "minute",
}
_SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60}
_LARGEST = {"year": 9999, "quarter": 4, "month": 12}
_CLOCK = r"(?i)^(?<hour>\d\d?)[:h](?<minute>\d\d)(:(?<second>\d\d(\.\d+)?))?\s*((?<half>[ap])m)?"


@cache
def unit(name: str) -> str | None:
    """The part of a date that a column is named after."""
    for own, spellings in _UNITS.items():
        if re.fullmatch(rf"(iso_?)?({spellings})(_?(of_.*|no|num|number|ending))?", words(name)):
            return own
    return None


def from_date(sheet: Sheet, date: str, free: Sequence[str]) -> list[str]:
    """The column of dates, with the time of day if that stands apart."""
    found = _by_unit(sheet, [name for name in free if sheet.kind(name) != "dates"])
    if "hour" not in found or sheet.times(date).dtype != pl.Date:
        return [date]
    return [date, *(found[own] for own in ("hour", "minute") if own in found)]


def from_year(sheet: Sheet, free: Sequence[str]) -> list[str]:
    """The column of years and those that divide it, or nothing."""
    found = _by_unit(sheet, free)
    if "year" not in found or sheet.kind(found["year"]) != "numbers":
        return []
    ways = [["month", "day"], ["week"], ["month"], ["quarter"], ["day"], []]
    within = next(way for way in ways if set(way) <= set(found))
    clock = ["hour", "minute"] * ("day" in within)
    return [found[own] for own in ["year", *within, *clock] if own in found]


def joined(sheet: Sheet, names: Sequence[str]) -> pl.Series:
    """The times that a date or a year gives with the finer columns after it."""
    first, *finer = names
    start = sheet.times(first)
    if not finer:
        return start
    units = {name: unit(name) or "" for name in finer}
    if not start.dtype.is_temporal():
        month = pl.lit(1)
        for name, own in units.items():
            if own in ("month", "quarter"):
                count = pl.lit(_counted(sheet, name, own))
                month = count if own == "month" else 3 * count - 2
        start = pl.select(pl.date(pl.lit(_counted(sheet, first, "year")), month, 1)).to_series()
    ticks = start.cast(pl.Datetime("us")).to_physical()
    for name, own in units.items():
        if own not in _LARGEST:
            ticks += (_seconds(sheet, name, own) * 1e6).round().cast(pl.Int64)
    return dates.as_days(ticks.cast(pl.Datetime("us")))


def _by_unit(sheet: Sheet, names: Sequence[str]) -> dict[str | None, str]:
    return {
        unit(name): name for name in reversed(names) if unit(name) and sheet.kind(name) != "empty"
    }


def _counted(sheet: Sheet, name: str, unit: str) -> pl.Series:
    text = numbers.stripped(sheet.labels(name)).str.to_lowercase()
    if sheet.kind(name) == "text":
        months = {short: str(number) for number, short in enumerate(dates.MONTHS, 1)}
        text = dates.in_english(text).str.strip_chars().replace(months).str.strip_chars_start("qm")
    values = text.cast(pl.Float64, strict=False)
    valid = values.is_between(1, _LARGEST[unit]) & (values % 1 == 0)
    return _complete(sheet, name, values.set(~valid.fill_null(False), None)).cast(pl.Int32)


def _seconds(sheet: Sheet, name: str, unit: str) -> pl.Series:
    """Since the start of the coarser part. Numbers of an unknown unit only keep their order."""
    if sheet.kind(name) == "numbers":
        values = _complete(sheet, name, sheet.numbers(name))
        return (values - (unit in ("week", "day"))) * _SECONDS.get(unit, 1)
    clock = sheet.labels(name).str.extract_groups(_CLOCK).struct.unnest()
    hour, minute, second = (pl.col(own).cast(pl.Float64) for own in ("hour", "minute", "second"))
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = (hour % 12 + 12 * afternoon.cast(pl.Int8)).fill_null(hour)
    seconds = clock.select(3600 * hour + 60 * minute + second.fill_null(0)).to_series()
    return _complete(sheet, name, seconds)


def _complete(sheet: Sheet, name: str, values: pl.Series) -> pl.Series:
    if values.has_nulls():
        raise ValueError(
            f"{sheet.place(name, values.is_null())} is no part of a time. Correct that cell, or "
            "pass --time or --keep-order"
        )
    return values
