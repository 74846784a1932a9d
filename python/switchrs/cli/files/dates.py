"""Dates and times in their common spellings."""

from __future__ import annotations

from itertools import product

import polars as pl

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_LOOKS = (
    r"(?i)^'?(\p{L}{3,9},? )?(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}|\d{4}([-/]\d\d?$|[- ]?[QMW]\d)"
    r"|Q[1-4][-/ ]\d{4}|\d\d?[-/]\d{4}$|\d{8}T\d|\d{4}年"
    r"|(\d{1,4}(st|nd|rd|th|\.)?[-/ ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?[-/ ,]*\d\d?(\d\d|\b|[a-z]{2}\b))"
)
_COMMON = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f"]
# What leaves the parts of a date, and then its time, with single spaces between them.
_REWRITES = {
    r"^'|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|\bat\b|\bof\b|日": "",
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*": " $1 ",
    r"(\d)(st|nd|rd|th)\b": "$1",
    r"^(\d{4})(\d\d)(\d\d)t(\d\d):?(\d\d):?(\d\d)": "$1 $2 $3 $4:$5:$6",
    r"(\d)t(\d)": "$1 $2",
    r"\s*(z|utc|gmt)$": "+00:00",
    r"\s*([ap])\.?m\.?$": " ${1}m",
    r"^q(\d)\W(\d{4})$": "${2}q$1",
    **{rf"^(\d{{4}})\W?q{quarter + 1}$": f"$1 {3 * quarter + 1}" for quarter in range(4)},
    r"^(\d{4})\W?m(\d+)$": "$1 $2",
    r"^(\d{4})\W?w(\d+)$": "$1 w$2 1",
    r"^\W*(\w+?)[-/., 年]+(\w+?)(?:[-/., 月]+(\d+)\.?)?(?:[, ]+(\d+:.*))?$": "$1 $2 $3 $4",
    r"\s+": " ",
    r" ([-+]\d\d:?\d\d)$": "$1",
    r" $": "",
}
_CLOCKS = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S%.f %p"]
_CLOCKS += [" %H:%M%#z", " %H:%M:%S%.f%#z"]
_CLEAR = ["%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y"]
_PERIODS = ["%Y %m", "%m %Y", "%b %Y", "%Y %b", "%b %y", "%G w%V %u"]
_UNCLEAR = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}


def share(text: pl.Series) -> float:
    """How many of these filled cells look like dates."""
    return text.str.contains(_LOOKS).sum() / len(text)


def readings(text: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The times under each order of day and month that could be meant, with null where none fits.

    Times that have a zone are in UTC.
    """
    if (common := _parsed(text, _COMMON)).null_count() == text.null_count():
        return {"ymd": common}
    distinct = text.drop_nulls().unique(maintain_order=True)
    parts = distinct.str.to_lowercase()
    for pattern, replacement in _REWRITES.items():
        parts = parts.str.replace_all(pattern, replacement)
    # No country writes the month first with points.
    dotted = distinct.str.contains(r"^\d\d?\. ?\d\d?\.").all()
    found = {}
    for own in [order] if order else ["dmy"] if dotted else ["dmy", "mdy"]:
        formats = [day + clock for day, clock in product(_CLEAR + _UNCLEAR[own], _CLOCKS)]
        times = _parsed(parts, formats + _PERIODS)
        found[own] = text.replace_strict(distinct, times, return_dtype=pl.Datetime("us"))
    return found


def _parsed(text: pl.Series, formats: list[str]) -> pl.Series:
    """Each cell by the first format that fits it, until one is met that none fits."""
    times = text.clear(len(text)).cast(pl.Datetime("us"))
    while len(left := text.filter(times.is_null()).drop_nulls()):
        first = left.head(1).to_frame("cell")
        tried = first.select(_by(form).alias(form) for form in formats).row(0, named=True)
        if (form := next((form for form, time in tried.items() if time), None)) is None:
            break
        times = times.fill_null(text.to_frame("cell").select(_by(form)).to_series())
    return times


def _by(form: str) -> pl.Expr:
    times = pl.col("cell").str.to_datetime(form, strict=False, time_unit="us", cache=False)
    times = times.dt.replace_time_zone(None)
    # %Y would read the 24 of 01/02/24 as a year in antiquity.
    return pl.when(times >= pl.datetime(100, 1, 1)).then(times)
