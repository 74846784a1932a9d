"""Dates and times in their common spellings."""

import datetime
from itertools import product

import polars as pl

ORDERS = ("dmy", "mdy", "ymd")
# In English, German, French, Spanish, Italian, Dutch and Portuguese.
MONTHS = {
    "jan": "jan(uary|uar|uari|vier|v|eiro)?|jän(ner)?|ene(ro)?|gen(naio)?",
    "feb": "feb(ruary|ruar|ruari|rero|braio)?|f[ée]v(rier|r|ereiro)?",
    "mar": "mar(ch|s|zo|ço)?|m[äa]?rz|mär|maart|mrt",
    "apr": "apr(il|ile)?|a[vb]r(il)?",
    "may": "mayo?|maio?|mag(gio)?|mei",
    "jun": "jun(e|i|io|ho)?|juin|giu(gno)?",
    "jul": "jul(y|i|io|ho)?|juil(let|l)?|lug(lio)?",
    "aug": "aug(ust|ustus)?|ao[ûu]t?|ago(sto)?",
    "sep": "sep(t|tember|tembre|tiembre)?|set(tembre|embro)?",
    "oct": "o[ck]t(ober|obre|ubre)?|ott(obre)?|out(ubro)?",
    "nov": "nov(ember|embre|iembre|embro)?",
    "dec": "d[ée][cz](ember|embre|embro)?|dic(iembre|embre)?",
}
_LOOKS = (
    r"(?i)^'?(\p{L}{2,10}[.,]{0,2} )?(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"
    r"|\d{4}([-/]\d\d?$|[- ]?[QMW]\d)|Q[1-4][-/ ]\d{4}|\d\d?[-/]\d{4}$|\d{8}[T ]\d|\d{4}年"
    r"|([\d\W_]*[\W_])?(19|20)\d\d[\W_][\d\W_]+$|[\d\W_]+[\W_](19|20)\d\d$"
    rf"|(\d{{1,4}}(st|nd|rd|th|er|\.)?[-/ ]?(de )?)?({'|'.join(MONTHS.values())})"
    r"\.?[-/ ,]*(de )?\d\d?(\d\d|\b|[a-z]{2}\b))"
)
_ZONE = r"(?i)(:\d\d|\dT\d{4})[\d.]*\s*([ap]m\s*)?([-+]\d|z\b|[a-z]{3,4}\b)"
_COMPACT = r"^(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])$"
# Formats of a fixed width come first, because they are seven times as fast.
_TAILS = ["%H:%M:%S", "%H:%M", "%H:%M:%S%.3f", "%H:%M:%S%.6f", "%H:%M:%S%.f", "%H:%M:%S%.f%#z"]
_COMMON = ["%Y-%m-%d", *(f"%Y-%m-%d{gap}{tail}" for tail in _TAILS for gap in " T")]
# What leaves the parts of a date, and then its time, as in 31/jan/2024 9:30. A month is 2024/1~1.
_REWRITES = {
    r"^'|^(mo|tu|we|th|fr|sa|su|di|mi|do|so)[a-z]*\.?|\b(at|of|de)\b|日": "",
    r"(\d)(st|nd|rd|th|er)\b": "$1",
    r"(:\d\d) - .*|(:\d\d) ([cew]es?t|[ecmp][sd]t|bst|me[sz]z?)\b": "${1}${2}",
    r"^(.*) (\d+:[\d:]+) (\d{4})$": "$1 $3 $2",
    r"^(\d+:[\d:]+),? (.*)": "$2 $1",
    r"^(\S+[-/.]\d+) (\d\d?)(?:[.h](\d\d))?$": "$1 $2:0$3",
    r":0(\d\d)$": ":$1",
    r"_": "-",
    r"^(\d{4})(\d\d)(\d\d)[t ](\d\d):?(\d\d):?(\d\d)?": "$1 $2 $3 $4:$5:$6",
    r":(z|$)": "$1",
    r"^((?:19|20)\d\d)(0[1-9]|1[0-2])(\d\d)$": "$1 $2 $3",
    r"^(\d\d)(\d\d)(\d\d)$": "$1 $2 $3",
    r"^(\d\d?)(\d\d)(\d{4})$": "$1 $2 $3",
    r"(\d)t(\d)": "$1 $2",
    r"\s*(z|utc|gmt)$": "+00:00",
    r"\s*([ap])\.?m\.?$": " ${1}m",
    r"^q(\d)\W(\d{4})$": "${2}q$1",
    **{rf"^(\d{{4}})\W?q{quarter + 1}$": f"$1 {3 * quarter + 1}" for quarter in range(4)},
    r"^(\d{4})\W?m(\d+)$": "$1 $2",
    r"^(\d{4})\W?w(\d+)$": "$1 w$2 1",
    r"^\W*(\w+?)[-/., 年]+(\w+?)(?:[-/., 月]+(\d+)\.?)?(?:[, ]+(\d+:.*))?$": "$1/$2/$3 $4",
    r"^(\w+/\w+)/ $": "$1~1",
    r"\s+": " ",
    r" ([-+]\d\d:?\d\d)$": "$1",
    r" $": "",
}
_CLOCKS = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S%.f %p"]
_CLOCKS += [" %H:%M%#z", " %H:%M:%S%.f%#z"]
_CLEAR = ["%Y/%m/%d", "%d/%b/%Y", "%b/%d/%Y", "%Y/%b/%d", "%d/%b/%y", "%b/%d/%y"]
_PERIODS = ["%Y/%m~%d", "%m/%Y~%d", "%b/%Y~%d", "%Y/%b~%d", "%G/w%V/%u"]
_UNCLEAR = {"dmy": ["%d/%m/%Y", "%d/%m/%y"], "mdy": ["%m/%d/%Y", "%m/%d/%y"], "ymd": ["%y/%m/%d"]}
_YEARS_AHEAD = 15


def share(text: pl.Series) -> float:
    """How many of these filled cells look like dates."""
    return int(text.str.contains(_LOOKS).sum()) / len(text)


def are_compact(text: pl.Series) -> bool:
    """Whether all cells are like 20240131."""
    return text.str.contains(_COMPACT).all()


def are_disguised(text: pl.Series) -> bool:
    """01.2024, 31012024 and 010224 are numbers too, but as numbers they are in the wrong order."""
    long = text.str.contains(r"^((0?[1-9]|1[0-2])\.|[0-3]?\d[0-3]\d)(19|20)\d\d$").all()
    short = (
        text.str.contains(r"^(0[1-9]|[1-3]\d){2}\d\d$").all() and text.str.starts_with("0").any()
    )
    return long or short or are_compact(text)


def have_zones(text: pl.Series) -> bool:
    """Whether some times have an offset or the name of a zone."""
    return text.str.contains(_ZONE).any()


def in_english(text: pl.Series) -> pl.Series:
    """Lower-case text with each month as its three English letters, between spaces."""
    if text.str.contains(r"\p{L}{3}").any():
        for short, spellings in MONTHS.items():
            word = rf"(?<a>^|\P{{L}})({spellings})(?<z>$|\P{{L}})"
            text = text.str.replace(word, f"${{a}} {short} ${{z}}")
    return text


def as_days(times: pl.Series) -> pl.Series:
    """Dates, if all times are at midnight."""
    midnights = all((own.dt.truncate("1d") == own).all() for own in (times.head(2), times))
    return times.dt.date() if midnights else times


def standard(text: pl.Series) -> pl.Series | None:
    """The times, if all are written as ISO 8601 has them."""
    times = _parsed(text, _COMMON)
    return times if times.null_count() == text.null_count() else None


def readings(text: pl.Series, order: str | None) -> dict[str, pl.Series]:
    """The times under each order of day and month that could be meant, with null where none fits.

    Times that have a zone are in UTC.
    """
    # No country writes the month first with points.
    dotted = text.drop_nulls().head(100).str.contains(r"^\d\d?\. ?\d\d?\.").all()
    orders = [order] if order else ["dmy"] if dotted else list(ORDERS)
    found = {own: _parsed(text, _as_written(own)) for own in orders}
    if all(times.null_count() > text.null_count() for times in found.values()):
        found = _rewritten(text, orders)
    # The year seldom comes first in 24/01/31, and if it does, it brings the dates closest together.
    if len(found) > 1 and min(found, key=lambda own: _spread(found[own])) != "ymd":
        del found["ymd"]
    return found


def _as_written(order: str) -> list[str]:
    """The formats of long files, which are worth reading without being rewritten."""
    fields = [f"%{field}".replace("y", "Y") for field in order]
    return [gap.join(fields) + clock for gap in "/.-" for clock in ("", " %H:%M:%S", " %H:%M")]


def _rewritten(text: pl.Series, orders: list[str]) -> dict[str, pl.Series]:
    distinct = text.drop_nulls().unique(maintain_order=True)
    parts = in_english(distinct.str.to_lowercase())
    for pattern, replacement in _REWRITES.items():
        parts = parts.str.replace_all(pattern, replacement)
    found = {own: _parsed(parts, _formats(own, parts)) for own in orders}
    return {
        own: text.replace_strict(distinct, times, return_dtype=pl.Datetime("us"))
        for own, times in found.items()
    }


def _formats(order: str, parts: pl.Series) -> list[str]:
    days = [day + clock for day, clock in product(_CLEAR + _UNCLEAR[order], _CLOCKS)]
    # Jan-24 is a month, unless Jan-25 comes next: then these are days that lack their year.
    months = parts.str.head(3)
    return days + _PERIODS + ["%b/%y~%d"] * (not (months == months.shift()).any())


def _spread(times: pl.Series) -> tuple[int, int]:
    ticks = times.drop_nulls().to_physical().to_numpy()
    return times.null_count(), int(ticks.max() - ticks.min()) if len(ticks) else 0


def _parsed(text: pl.Series, formats: list[str]) -> pl.Series:
    """Each cell by the first format that fits it, until one is met that none fits."""
    times = pl.Series(dtype=pl.Datetime("us")).clear(len(text))
    while times.null_count() > text.null_count():
        first = text.slice((times.is_null() & text.is_not_null()).arg_max() or 0, 1).to_frame(
            "cell"
        )
        tried = first.select(_by(form).alias(form) for form in formats).row(0, named=True)
        if (form := next((form for form, time in tried.items() if time), None)) is None:
            break
        more = text.to_frame("cell").select(_by(form)).to_series()
        times = times.fill_null(more) if times.count() else more
        formats = [own for own in formats if own != form]
    return times


def _by(form: str) -> pl.Expr:
    times = pl.col("cell").str.to_datetime(form, strict=False, time_unit="us", cache=False)
    times = times.dt.replace_time_zone(None)
    if "%y" in form:
        too_late = times.dt.year() > datetime.date.today().year + _YEARS_AHEAD
        return pl.when(too_late).then(times.dt.offset_by("-100y")).otherwise(times)
    # %Y would read the 24 of 01/02/24 as a year in antiquity.
    return pl.when(times >= pl.datetime(100, 1, 1)).then(times)
