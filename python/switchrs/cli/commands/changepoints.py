"""``switchrs changepoints``."""

from collections.abc import Mapping, Sequence
from typing import Any

import click
import polars as pl

from ...segmenting import Changepoints, changepoints
from ...segmenting._columns import FAMILIES, Family
from ...segmenting.columns import as_columns
from .. import options, roles
from ..clock import Clock
from ..files import Source
from ..report import Report
from ..running import running


@click.command("changepoints")
@options.reporting
@options.reading
@options.columns(
    "--target", "The series, or several that change together.  [default: y, or the only one]"
)
@options.grouping
@options.ordering
@click.option(
    "--family",
    type=click.Choice(FAMILIES),
    help="[default: real for numbers, categories for text]",
)
@options.threads
def command(
    source: Source,
    target: Sequence[str],
    by: Sequence[str],
    time: Sequence[str],
    keep_order: bool,
    family: Family | None,
    threads: int | None,
) -> Report:
    """Find where a series changes its level, trend or noise.

    --output adds the columns change (1 where a segment starts), probability and fitted.
    """
    sheet = source.read(*(name for name in target if "," not in name))
    named = sheet.find_all(target, "--target")
    clock = Clock.of(sheet, named, time, keep_order, by)
    names = named or [roles.target(sheet, None, clock.names)]
    read = sheet.values if family in (None, "categories") else sheet.numbers
    data = pl.DataFrame([*clock.columns(sheet), *map(read, names)])
    with running(sheet.grid.rows, without=("--cutoff",)) as progress:
        series: Any = clock.by or None
        found = changepoints(
            names if len(names) > 1 else names[0],
            data=data,
            by=series,
            time=clock.time,
            family=family,
            threads=threads,
            progress=progress,
        )
    return Report(
        summary=found.summary,
        facts=lambda: _facts(found),
        table=lambda: _table(found),
        plot=found.plot,
        sheet=sheet,
        beside=sheet.names,
        columns={"target": names, **clock.described()},
    )


def _facts(found: Changepoints | Mapping[Any, Changepoints]) -> dict[str, object]:
    if isinstance(found, Mapping):
        return {"series": {key: _facts(own) for key, own in found.items()}}
    return {name: getattr(found, name) for name in ("locations", "times", "confidence", "segments")}


def _table(found: Any) -> pl.DataFrame:
    return pl.DataFrame(as_columns(found), nan_to_null=True).fill_nan(None)
