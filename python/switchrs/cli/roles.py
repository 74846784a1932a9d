"""What each column of a table is for: the series, the time, or a number to work with."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from .._arrays import Indices
from .._tables import Table
from .files import Sheet
from .files.grid import fold
from .files.sheet import is_unnamed
from .running import running

_TIMES = ("ds", "date", "time", "timestamp", "datetime", "t", "datum", "fecha", "round", "period")
_CALENDAR = re.compile(
    r"(.*_)?(ds|date|time|timestamp|datetime|cutoff|origin)(_.*)?|t|datum|fecha|round|period|epoch"
    r"|(iso_?)?(year|quarter|month|week|day|hour|minute|weekday|dow|jahr|monat|woche|annee|mois)"
    r"(_?(of_.*|no|num|number))?|yr|wk"
)
_NAMING = re.compile(
    r"(.*_)?(id|idx|index|key|code|no|nr|number)|(id|index|unnamed:?)_.*|index_level_\d+|level_\d"
    r"|#|n|no\.|nr\.|row(name|num|id)?s?|obs|fold|window|h|horizon|lead|step"
    r"|series|store|sku|item|product|zip|customer|site|station"
)
_LEVELLED = re.compile(r"(?P<model>.+?)[-_ .](?P<end>lo|hi)[-_ .]?(?P<level>\d\d?(\.\d+)?)", re.I)
_BAND = re.compile(
    r"(.*[_.])?(lo|hi|lwr|upr|lower|upper|lb|ub|ci|(ql?|p|quantile)_?[\d.]+|sd|se|std|stderr)"
    r"([_.]?([\d.]+%?|bound|ci|limit))?|(lower|upper)_.*|.*_(low|high)(_?\d+)?"
)
_RESULT = re.compile(r"(switchrs_)*(prediction|offset|weight)(_.*)?")


@dataclass(frozen=True)
class Clock:
    """The columns that put rows into series, and in order."""

    by: list[str] = field(default_factory=list)
    time: str | None = None
    cutoff: str | None = None

    @property
    def names(self) -> list[str]:
        return [*self.by, *(name for name in (self.time, self.cutoff) if name)]

    def columns(self, sheet: Sheet) -> list[pl.Series]:
        times = [sheet.times(name) for name in (self.time, self.cutoff) if name]
        return [*map(sheet.labels, self.by), *times]

    def described(self) -> dict[str, object]:
        return {"series": self.by, "time": self.time, "cutoff": self.cutoff}


def clock(
    sheet: Sheet,
    taken: Collection[str],
    time: str | None,
    keep_order: bool,
    by: Sequence[str] = (),
    cutoff: str | None = None,
) -> Clock:
    """What the options name, or else the columns that can only be meant for it."""
    if time and keep_order:
        raise ValueError("--time and --keep-order contradict each other")
    series = sheet.find_all(by, "--by") or [*filter(None, [sheet.lookup("unique_id")])]
    if time:
        time = sheet.find(time, "--time")
    elif not keep_order:
        time = _time(sheet, {*taken, *series, cutoff, sheet.lookup("cutoff")})
    found = Clock(series, time, cutoff)
    if len({*found.names, *taken}) < len(found.names) + len(taken):
        twice = next(own for own in found.names if [*found.names, *taken].count(own) > 1)
        raise ValueError(f"the column {twice!r} is named for two purposes")
    return found


def _time(sheet: Sheet, taken: Collection[str | None]) -> str | None:
    free = [name for name in sheet.names if name not in taken]
    dated = [name for name in free if sheet.kind(name) == "dates"]
    usual = [name for name in dated if fold(name) in _TIMES]
    if len(found := usual or dated) > 1:
        raise ValueError(f"{found[0]!r} and {found[1]!r} both hold dates. Pass --time with one")
    if found:
        return found[0]
    for name in free:
        if fold(name) in _TIMES and sheet.kind(name) != "empty":
            return _checked(sheet, name)
    # Months or hours wrap around, so they order the rows only if the rows are in their order.
    for name in free:
        if _CALENDAR.fullmatch(fold(name)) and sheet.kind(name) == "numbers":
            steps = sheet.numbers(name).diff()
            if (steps > 0).all() or (steps < 0).all() or _is_yearly(sheet, name):
                return name
    return None


def _checked(sheet: Sheet, name: str) -> str:
    """A column called t or time may be a temperature or a duration, which must not sort the rows."""
    times = sheet.times(name)
    if times.dtype.is_float() and 0.25 < (times.diff() > 0).sum() / len(times) < 0.6 and len(times) > 9:
        raise ValueError(f"{name!r} may or may not order the rows. Pass --time or --keep-order")
    return name


def _is_yearly(sheet: Sheet, name: str) -> bool:
    finer = [own for own in sheet.names if own != name and _CALENDAR.fullmatch(fold(own))]
    return fold(name) == "year" and not finer


def measurements(
    sheet: Sheet, taken: Collection[str], known: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The other columns that measure something, and why each of the rest does not."""
    free = [name for name in sheet.names if name not in taken]
    reasons = {name: None if name in known else _reason(sheet, name) for name in free}
    used = [name for name, reason in reasons.items() if reason is None]
    return used, {name: reason for name, reason in reasons.items() if reason}


def _reason(sheet: Sheet, name: str) -> str | None:
    if (kind := sheet.kind(name)) != "numbers":
        return kind
    words = fold(re.sub(r"(?<=[a-z])(?=I[Dd]$)", "_", name))
    if name in earlier_results(sheet):
        return "an earlier result"
    if _CALENDAR.fullmatch(words):
        return "a time"
    if _NAMING.fullmatch(words) or _counts_rows(sheet, name):
        return "an index or ID"
    if is_unnamed(name) and not all(map(is_unnamed, sheet.names)):
        return "unnamed"
    return "an interval" if _LEVELLED.fullmatch(name) or _BAND.fullmatch(words) else None


def _counts_rows(sheet: Sheet, name: str) -> bool:
    values = sheet.numbers(name)
    if len(values) < 5 or values.null_count() or values[0] % 1:
        return False
    return all(own.diff().abs().max() == 1 and own.n_unique() == len(own) for own in (values.head(5), values))


def earlier_results(sheet: Sheet) -> list[str]:
    """The columns that `combine` added to this table before."""
    weighted = any(own.removeprefix("weight_") in sheet.names for own in _weights(sheet))
    if not weighted and not any(re.fullmatch(r"weight_.+_0\.\d+", own) for own in _weights(sheet)):
        return []
    results = [name for name in sheet.names if _RESULT.fullmatch(name)]
    own = [name for name in results if f"switchrs_{name}" in results or f"weight_{name}" in results]
    return [name for name in results if name not in own and name != "weight"]


def _weights(sheet: Sheet) -> list[str]:
    return [name for name in sheet.names if name.startswith("weight_")]


def is_code(values: pl.Series, target: pl.Series) -> bool:
    """Whole numbers that are nowhere near the outcomes name something, and forecast nothing."""
    if target.count() < 10 or not values.count() or (values.head(100) % 1 != 0).any():
        return False
    low, high, least, most = (float(end) for own in (target, values) for end in (own.min(), own.max()))  # type: ignore[arg-type]
    margin = max(high - low, abs(low) / 2, abs(high) / 2)
    return margin > 0 and (most < low - margin or least > high + margin)


def intervals(names: Sequence[str]) -> dict[str, dict[float, str]]:
    """Each model's columns by quantile, where ``ets-lo-90`` is the quantile 0.05 of ``ets``."""
    found: dict[str, dict[float, str]] = {}
    for match in filter(None, map(_LEVELLED.fullmatch, names)):
        half = float(match["level"]) / 200 * (1 if match["end"].lower() == "hi" else -1)
        found.setdefault(match["model"], {})[round(0.5 + half, 10)] = match.string
    return found


def target(sheet: Sheet, name: str | None, taken: Collection[str] = ()) -> str:
    """The column that ``--target`` names, or ``y``, or else the only one that it could be."""
    if name is not None:
        return sheet.find(name, "--target")
    if found := sheet.lookup("y"):
        return found
    candidates = sheet.names if len(sheet.names) == 1 else measurements(sheet, taken)[0]
    if len(candidates) != 1:
        raise ValueError(f"pass --target with the column of outcomes: {sheet.listing()}")
    return candidates[0]


def in_order(sheet: Sheet, clock: Clock) -> Indices | None:
    """The rows in time order, for commands that take one series. None if they are in it."""
    if clock.by and sheet.labels(clock.by[0]).n_unique() > 1:
        raise ValueError(f"the column {clock.by[0]!r} names several series, but one is needed")
    if clock.time is None:
        return None
    times = sheet.times(clock.time).to_frame()
    with running(sheet.grid.rows, without=("--by", "--cutoff")):
        return Table(times).split(time=clock.time).order
