"""Which of a table's columns measure something, and which only label its rows."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from .._arrays import Floats
from .files import Sheet, calendar
from .files.names import is_unnamed, shown, words

# Only these words may follow that for a time, because "TimeGPT" and "Time Series Model" forecast.
_OF_TIME = (
    r"of_.*|id|idx|index|key|no|num|number|step|stamp|serial|value|utc|local|zone|unix|epoch|\d+"
    r"|(in_)?([mun]?s|h|(sec|second|min|minute|hr|hour|day|week|month|year)s?)|taken|elapsed"
)
_TIME = re.compile(
    rf"(.*_)?(ds|date|time|timestamp|datetime|cutoff|origin)(_({_OF_TIME}))*"
    r"|t|datum|fecha|round|period|epoch|weekday|dow|day_of_week"
)
_ID = re.compile(
    r"(.*_)?(id|idx)|index|(id|unnamed)_.*|index_level_\d+|#|no\.|nr\.|row_?(name|num|id)?s?"
)
_NAMING = re.compile(
    rf"{_ID.pattern}|(.*_)?(index|key|code|no|nr|number)|index_.*|level_\d"
    r"|n|obs|fold|window|h|horizon|lead|step|iteration"
    r"|series|store|sku|item|product|zip|customer|site|station"
)
_LEVELLED = re.compile(r"(?P<model>.+?)[-_ .](?P<end>lo|hi)[-_ .]?(?P<level>\d\d?(\.\d+)?)", re.I)
_BAND = re.compile(
    r"(.*[_.])?(lo|hi|lwr|upr|lower|upper|low|high|[lu](b|c[lbi]|p[li]|(80|90|95|99)[a-z]?)"
    r"|(ci|pi|conf)[_.]?([lu]|lo|hi|low|high|lower|upper)|ci|sd|se|std|stderr|std[_.](error|dev))"
    r"([_.]?([\d.]+_?%?|bound|ci|limit))*"
    r"|(lower|upper|lo|hi)[_.].*|.*[_.](min|max)|y(min|max)|.*_[\d.]+_?%"
)
_LEVEL = re.compile(r"0?[._](?!50*$)\d+|(?!50_?%)\d\d?([._]\d+)?_?%")
_SUFFIXED = re.compile(r"(?P<model>.+)_(?P<level>0\.\d+)")
_QUANTILE = re.compile(r"((?:.*[_.])?(?:ql?|p|quantile)_?)([\d.]+)")
_MADE = re.compile(
    r"(^|_)(cutoff|origin|issued?|made|created|vintage|run|init|as_?of|forecast)(_|$)"
)
_RESULT = re.compile(r"(switchrs_)*(prediction|offset|weight)(_.*)?")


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


def measurements(
    sheet: Sheet, taken: Collection[str], known: Collection[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The other columns that measure something, and why each of the rest does not."""
    named = {words(name) for name in sheet.names}
    return _sifted(sheet, taken, known, lambda name: _no_measurement(sheet, name, named))


def predictors(sheet: Sheet, taken: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """As `measurements`, but a time, a count or a maximum may well predict something."""
    return _sifted(sheet, taken, (), lambda name: _no_predictor(sheet, name))


def _sifted(
    sheet: Sheet,
    taken: Collection[str],
    known: Collection[str],
    reason: Callable[[str], str | None],
) -> tuple[list[str], dict[str, str]]:
    reasons = dict.fromkeys(earlier_results(sheet), "an earlier result")
    free = [name for name in sheet.names if name not in taken]
    sheet.read_ahead(name for name in free if sheet.kind(name) == "numbers")
    for name in free:
        if name not in known and name not in reasons and (why := reason(name)):
            reasons[name] = why
    ignored = {name: reasons[name] for name in free if name in reasons and name not in known}
    return [name for name in free if name not in ignored], ignored


def _no_predictor(sheet: Sheet, name: str) -> str | None:
    if (kind := sheet.kind(name)) != "numbers":
        return kind
    if is_unnamed(name) and not all(map(is_unnamed, sheet.names)):
        return "unnamed"
    return "an index or ID" if _ID.fullmatch(words(name)) else None


def _no_measurement(sheet: Sheet, name: str, named: set[str]) -> str | None:
    if why := _no_predictor(sheet, name):
        return why
    own = words(name)
    if _TIME.fullmatch(own) or calendar.unit(name):
        return "a time"
    if _LEVELLED.fullmatch(name) or _BAND.fullmatch(own) or _is_quantile(own, named):
        return "an interval"
    return "an index or ID" if _NAMING.fullmatch(own) or _counts_rows(sheet, name) else None


def _is_quantile(name: str, named: set[str]) -> bool:
    """``p10``, ``q0.9`` and ``10%`` are. The median is not, nor are models ``p1`` and ``p2``."""
    if _LEVEL.fullmatch(name):
        return True
    if match := _SUFFIXED.fullmatch(name):  # A lone ridge_0.1 names a setting.
        mirrored = f"{match['model']}_{1 - float(match['level']):g}"
        if mirrored != name and {match["model"], mirrored} <= named:
            return True
    if not (match := _QUANTILE.fullmatch(name)):
        return False
    counted = {f"{match[1]}1", f"{match[1]}2"} <= named
    return not counted and match[2] not in ("50", "0.5", "0.50")


def _counts_rows(sheet: Sheet, name: str) -> bool:
    values = sheet.numbers(name)
    if len(values) < 5 or values.has_nulls() or values[0] % 1:
        return False
    step = values[1] - values[0]
    return abs(step) == 1 and all((own.diff() == step).all() for own in (values.head(5), values))


def is_code(values: Floats, outcomes: Floats) -> bool:
    """Whole numbers that are far from the outcomes, and do not move with them, name something."""
    if (values[:100] % 1 > 0).any() or (values % 1 > 0).any():
        return False
    own, known = values[np.isfinite(values)], outcomes[np.isfinite(outcomes)]
    if not len(own) or not len(known):
        return False
    gap = max(known.min() - own.max(), own.min() - known.max())
    if len(known) < 10:
        return bool(gap > 20 * (1 + min(abs(known).max(), abs(own).max())))
    far = gap > min(np.ptp(known), abs(known).min() / 2 or np.inf)
    return bool(far and not _move_together(values, outcomes))


def _move_together(values: Floats, outcomes: Floats) -> bool:
    both = np.isfinite(values) & np.isfinite(outcomes)
    own, theirs = np.diff(values[both]), np.diff(outcomes[both])
    return bool(own @ theirs > 0.5 * np.sqrt((own @ own) * (theirs @ theirs)))


def dates_made(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The other columns of dates whose names say that they hold when forecasts were made."""
    named = [name for name in sheet.names if name not in taken and _MADE.search(words(name))]
    return [name for name in named if sheet.kind(name) == "dates"]


def earlier_results(sheet: Sheet) -> list[str]:
    """The columns that `combine` added to this table before."""
    weighted = [name.removeprefix("weight_") for name in sheet.names if name.startswith("weight_")]
    names = set(map(shown, sheet.names))
    if not any(own in names or re.fullmatch(r".+_0\.\d+", own) for own in weighted):
        return []
    results = [name for name in sheet.names if _RESULT.fullmatch(name)]
    own = [name for name in results if f"switchrs_{name}" in results or f"weight_{name}" in results]
    return [name for name in results if name not in own and name != "weight"]


def intervals(names: Sequence[str]) -> dict[str, dict[float, str]]:
    """Each model's columns by quantile, where ``ets-lo-90`` is the quantile 0.05 of ``ets``."""
    found: dict[str, dict[float, str]] = {}
    for match in filter(None, map(_LEVELLED.fullmatch, names)):
        half = float(match["level"]) / 200 * (1 if match["end"].lower() == "hi" else -1)
        found.setdefault(match["model"], {})[round(0.5 + half, 10)] = match.string
    return found
