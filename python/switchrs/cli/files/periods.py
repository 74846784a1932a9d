"""Times that name no date, such as ``29-Apr`` or ``FY2000 Q1``. They still show a direction."""

import re
from itertools import pairwise

import polars as pl

from . import dates, numbers

_SAMPLE = 500
_MONTH = "|".join(dates.MONTHS)
_PERIOD = (
    rf"^\W*(\p{{L}}{{2,9}}\W+)?(\d\d?\p{{L}}{{0,2}}\W+)?({_MONTH})\b[\W\d]*$"
    r"|(^|[\W\d])(fy|cy|week|wk|kw|cw|day|month|quarter|period)\W*\d"
    r"|^(q[1-4]|h[12]|[1-4]q)\W*\d\d(\d\d)?$|^\d\d(\d\d)?\W*(q[1-4]|[hs][12]|[pw]\d\d?)$"
)


def sample(cells: pl.Series) -> pl.Series:
    """The first cells that differ from the one above."""
    text = numbers.stripped(cells.head(100 * _SAMPLE)).drop_nulls()
    return dates.in_english(
        text.filter(text.ne_missing(text.shift())).head(_SAMPLE).str.to_lowercase()
    )


def are_periods(text: pl.Series) -> bool:
    return 2 * int(text.str.contains(_PERIOD).sum()) > len(text)


def go_back(text: pl.Series) -> bool:
    """Whether their months and numbers fall more often than the turn of a year explains."""
    steps = list(pairwise(map(_key, text)))
    return 2 * sum(new < old for old, new in steps) > sum(new > old for old, new in steps)


def _key(label: str) -> list[int]:
    months = [place for place, name in enumerate(dates.MONTHS) if f" {name} " in label]
    counts = [int(own) for own in re.findall(r"\d{1,18}", label)]
    return [own for own in counts if own > 1000] + months + [own for own in counts if own <= 1000]
