"""``switchrs select``."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import click
import polars as pl

from ... import models
from ..._arrays import Indices
from ..._summary import Summary
from ...selection import Choice, Comparison, compare, select
from ...selection._methods import METHODS
from .. import options, roles
from ..clock import Clock
from ..files import Sheet, Source
from ..report import Report
from ..running import reworded, running

_LARGEST = {"markov": 4, "histogram": 50, "polynomial": 8, "ar": 12, "linear": None}
_MOST_MODELS = 20_000


@dataclass(frozen=True)
class _Data:
    y: Any
    x: pl.DataFrame | None = None
    sheet: Sheet | None = None
    rows: Indices | None = None
    columns: dict[str, object] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    ignored: dict[str, str] = field(default_factory=dict)


@click.command("select")
@options.reporting
@options.reading
@click.option("--family", type=click.Choice(_LARGEST), required=True, help="The kind of model.")
@click.option(
    "--max",
    "largest",
    type=click.IntRange(0, _MOST_MODELS - 1),
    metavar="N",
    help="The largest order, number of bins, degree or subset.  [default: 4, 50, 8, 12, all]",
)
@click.option("--target", metavar="COLUMN", help="What to predict.  [default: y, or the only one]")
@options.columns("--x", "What to predict it from.  [default: all with numbers]")
@options.ordering
@click.option("--method", type=click.Choice([*METHODS, "all"]), default="switch", show_default=True)
@options.threads
def command(
    source: Source,
    family: str,
    largest: int | None,
    method: str,
    threads: int | None,
    **columns: Any,
) -> Report:
    """Choose an order, a number of bins, a degree or a set of columns.

    The markov family reads a text, given without --target, as one sequence: of bytes or, with
    --encoding, of characters. --output writes each model's probability and code length.
    """
    if columns["x"] and family not in ("polynomial", "linear"):
        raise ValueError(f"--x is for the polynomial and linear families, and not for {family}")
    if family == "markov" and columns["target"] is None and not source.is_table:
        text = source.contents()
        data = _Data(source.decoded(text) if source.encoding else text)
    else:
        data = _from_table(source.read(columns["target"]), family, **columns)
    candidates = _models(family, _LARGEST[family] if largest is None else largest, data.x)
    order = "given" if columns["keep_order"] or columns["time"] else None
    with running(data.rows) as progress:
        if method == "all":
            report = _compared(compare(data.y, candidates, data.x, None, order, threads=threads))
        else:
            arguments = data.y, candidates, data.x, method, order
            report = _chosen(select(*arguments, threads=threads, progress=progress))
    notes = report.notes + data.notes
    return replace(
        report, sheet=data.sheet, columns=data.columns, ignored=data.ignored, notes=notes
    )


def _from_table(
    sheet: Sheet,
    family: str,
    target: str | None,
    x: Sequence[str],
    time: Sequence[str],
    keep_order: bool,
) -> _Data:
    inputs = sheet.find_all(x, "--x")
    y = roles.target(sheet, target, inputs)
    if y in inputs:
        raise ValueError(f"the column {y!r} is the target, so it cannot be in --x")
    ignored: dict[str, str] = {}
    if family in ("polynomial", "linear") and not inputs:
        inputs, ignored = roles.predictors(sheet, [y])
    if (family == "polynomial" and len(inputs) != 1) or (family == "linear" and not inputs):
        wanted = "one column" if family == "polynomial" else "the columns"
        raise ValueError(f"pass --x with {wanted} to predict {y!r} from: {sheet.listing()}")
    in_time = family in ("markov", "ar")
    clock = Clock.of(sheet, [y], time, keep_order or not (in_time or time))
    places = clock.order(sheet) if in_time or time else None
    read = sheet.values if family == "markov" else sheet.numbers
    table = pl.DataFrame([read(y), *map(sheet.predictor, inputs)])
    table, rows = (
        (table, sheet.grid.rows) if places is None else (table[places], sheet.grid.rows[places])
    )
    notes = []
    # Where order means nothing, an incomplete row can go without changing the others' meaning.
    complete = table.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    if not in_time and not complete.all():
        table, rows = table.filter(complete), rows[complete.to_numpy()]
        notes.append(f"Rows left out for an empty cell: {len(complete) - len(table):,}.")
    columns: dict[str, object] = {"target": y, "x": inputs, "time": clock.time}
    predictors = table.select(inputs) if inputs else None
    return _Data(table[y], predictors, sheet, rows, columns, notes, ignored)


def _models(family: str, largest: int | None, x: pl.DataFrame | None) -> list[Any]:
    if family == "linear" and x is not None:
        sizes = range(min(x.width if largest is None else largest, x.width) + 1)
        if (count := sum(math.comb(x.width, size) for size in sizes)) > _MOST_MODELS:
            raise ValueError(
                f"{x.width} columns have {count:,} subsets, and the limit is {_MOST_MODELS:,}. "
                "Pass a smaller --max, or fewer columns in --x"
            )
        return [models.Linear(own) for size in sizes for own in combinations(x.columns, size)]
    if family == "histogram":
        return [models.Histogram(bins) for bins in range(1, max(largest or 0, 1) + 1)]
    kind = {"markov": models.Markov, "polynomial": models.Polynomial, "ar": models.AR}[family]
    return [kind(size) for size in range((largest or 0) + 1)]


def _chosen(choice: Choice) -> Report:
    names = choice._problem.names
    table = pl.DataFrame({"model": names, "posterior": choice.posterior, "bits": choice.model_bits})
    fitted = choice.parameters if isinstance(choice.best, models.regression.Regression) else {}
    facts = {"method": choice.method, "best": names[choice.index], "index": choice.index}
    digits = choice.fitted._digits if fitted else 0
    terms = ", ".join(f"{name} = {value:.{digits}g}" for name, value in fitted.items())
    return Report(
        summary=choice.summary,
        facts=lambda: (
            facts | {"bits": choice.bits, "parameters": fitted, "models": table.to_dicts()}
        ),
        table=lambda: table,
        plot=choice.plot,
        notes=[f"Fitted: {terms}."] if fitted else [],
    )


def _compared(choices: Comparison) -> Report:
    names = next(iter(choices.values()))._problem.names
    table = pl.DataFrame({"model": names} | {key: own.posterior for key, own in choices.items()})
    best = {method: names[choice.index] for method, choice in choices.items()}

    def summary() -> Summary:
        own = choices.summary()
        return replace(own, remarks=list(map(reworded, own.remarks)))

    facts = {"best": best, "models": table.to_dicts(), "unavailable": choices.unavailable}
    return Report(summary, lambda: facts, lambda: table, choices.plot)
