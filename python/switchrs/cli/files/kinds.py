"""What most of a column's cells are."""

from typing import Literal

import numpy as np
import polars as pl

from . import dates, numbers

Kind = Literal["numbers", "dates", "text", "empty"]
_SAMPLE = 500


def of(cells: pl.Series) -> Kind:
    if cells.null_count() == len(cells):
        return "empty"
    if cells.dtype != pl.String and not cells.dtype.is_integer():
        dated = cells.dtype in (pl.Date, pl.Datetime)
        return "numbers" if cells.dtype.is_numeric() else "dates" if dated else "text"
    sample = cells.gather_every(len(cells) // _SAMPLE + 1)
    values = sample.cast(pl.Float64, strict=False).to_numpy()
    if np.isfinite(values).all() and not 1.9e7 < values[0] < 2.1e7:  # As 20240131 is.
        return "numbers"
    # Each spelling counts once, so that a word for "missing" cannot outvote the numbers.
    text = _distinct(sample)
    if len(text) < 20 and (text := _distinct(cells)).is_empty():
        return "empty"
    if numbers.share(text) >= 0.5:
        return "dates" if len(text) > 2 and dates.are_compact(text) else "numbers"
    return "dates" if dates.share(text) >= 0.5 else "text"


def _distinct(cells: pl.Series) -> pl.Series:
    return numbers.stripped(cells.unique()).drop_nulls()
