"""Numbers as people write them: either decimal mark, groups of digits, signs and units."""

import polars as pl

_MISSING = ["", "na", "n/a", "#n/a", "n.a.", "nan", "<na>", "nat", "null", "none", "nil", "\\n"]
_MISSING += ["-", "--", "–", "—", ".", "..", "?"]
_OTHER = {".": ",", ",": "."}
_FULL_WIDTH = list("０１２３４５６７８９．，－＋"), list("0123456789.,-+")
_CURRENCY = r"\s*(\p{Sc}|USD|EUR|GBP|CHF)\s*"
_GAP = r"[\s'’]"
_SPACED = rf"^[-+]?\d{{1,3}}({_GAP}\d{{3}})+([.,e].*)?$"
_SPOILT = r"^#[A-Z/0]+[!?]$|^-?\d+([.,]\d+ ?| )[\p{L}°][\p{L}/²³]{0,4}$"
# What makes a number's spelling plain, but for its decimal mark and the other mark.
_REWRITES = {
    r"^'|^=\"|\"$|^\"": "",
    _CURRENCY: "",
    "[−–]": "-",
    r"^\((.*)\)$|^(.*\d)-$": "-${1}${2}",
    r"(\d)\s*%$": "${1}e-2",
}


def stripped(cells: pl.Series) -> pl.Series:
    """Text without its padding, and null for every spelling of a missing value."""
    text = cells.cast(pl.String).str.strip_chars()
    short = text.filter(text.str.len_bytes() <= 4).unique()
    missing = short.filter(short.str.to_lowercase().is_in(_MISSING))
    return text.set(text.is_in(missing.implode()), None) if len(missing) else text


def simple(cells: pl.Series, mark: str) -> pl.Series | None:
    """The floats, if every cell is missing or is a number as programs write them."""
    text = cells
    if mark == ",":
        if cells.str.contains(".", literal=True).any():
            return None
        text = cells.str.replace(",", ".", literal=True)
    values = text.cast(pl.Float64, strict=False)
    if (
        values.null_count() > cells.null_count()
        and stripped(cells.filter(values.is_null())).count()
    ):
        return None
    return values.fill_nan(None) if values.is_nan().any() else values


def plain(cells: pl.Series) -> pl.Series:
    text = stripped(cells)
    if text.str.contains(r"[^0-9.,e-]|-$").any():
        text = text.str.replace_many(*_FULL_WIDTH)
        for pattern, replacement in _REWRITES.items():
            text = text.str.replace_all(pattern, replacement)
        joined = text.str.replace_all(_GAP, "")
        text = joined.zip_with(text.str.contains(_SPACED).fill_null(False), text)
    return text


def fits(text: pl.Series, mark: str) -> pl.Series:
    """Which plain cells are numbers if ``mark`` is the decimal mark."""
    group = f"[{_OTHER[mark]}]"
    units = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    digits = rf"({units}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?"
    return text.str.contains(rf"^[-+]?({digits}|(?i:inf|infinity))$")


def share(cells: pl.Series) -> float:
    """How many of these filled cells are numbers, formulas that failed, or numbers with units."""
    text = plain(cells)
    numeric = fits(text, ".") | fits(text, ",") | text.str.contains(_SPOILT)
    return int(numeric.sum()) / len(text)


def mark_shown(text: pl.Series) -> str | None:
    """The decimal mark that most cells call for, of those that allow only one."""
    point, comma = fits(text, "."), fits(text, ",")
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    if not lead:
        return "." if (point & ~comma).any() else None
    return "." if lead > 0 else ","


def parsed(text: pl.Series, mark: str) -> pl.Series:
    """Floats, and null where a plain cell is no number."""
    if text.str.contains(_OTHER[mark], literal=True).any():
        text = text.set(~fits(text, mark).fill_null(True), None)
        text = text.str.replace_all(_OTHER[mark], "", literal=True)
    if mark == ",":
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def whole(values: pl.Series) -> pl.Series:
    """Integers, if that loses nothing."""
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(values).all() else values
