"""The changes in a complete series."""

from __future__ import annotations

import numpy as np

from .._arrays import as_count
from .._core.segment import Segmenter
from .._frames import Labels
from .._progress import Progress, reporting
from . import _columns
from ._columns import Families
from .result import Changepoints


def changepoints(
    y: object,
    *,
    family: Families = None,
    starts: int | None = None,
    progress: Progress = None,
) -> Changepoints:
    """Finds where a series changes."""
    series = _columns.read(y, family)
    count = None if starts is None else as_count(starts, "starts", least=1)
    rows = len(series.values)
    with reporting(progress, rows, "row") as report:
        probability, firsts, fits = Segmenter(series.described(), count).run(
            series.values, np.array([rows], np.uintp), 1, report
        )
    return Changepoints(
        series, Labels.of(y), probability, firsts, fits.reshape(-1, len(series.columns), 4)
    )
