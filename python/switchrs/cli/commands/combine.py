"""``switchrs combine``."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import click
import numpy as np
import polars as pl

from ... import rules
from ..._arrays import Bools, Indices
from ...combining import Combination, combine
from ...combining.columns import as_columns
from .. import options, roles, strays
from ..clock import Clock
from ..files import Sheet, Source
from ..forecasts import Forecasts
from ..report import Report
from ..running import running
from ..state import State, stamped

_RULES: dict[str, Callable[[], rules.Rule]] = {
    "auto": rules.Auto,
    "convex": lambda: rules.Auto(convex=True),
    "mlpol": rules.MLpol,
    "boa": rules.BOA,
}
_LOSSES = ["square", "absolute", "percentage", "pinball", "hellinger", "log"]


@dataclass(frozen=True, eq=False)
class _Table:
    sheet: Sheet
    clock: Clock
    y: str
    forecasts: Forecasts
    data: pl.DataFrame

    def has(self, *names: str) -> Bools:
        """The rows that have a number in any of these columns."""
        return (
            self.data.select(pl.any_horizontal(self.data[own].is_not_null() for own in names))
            .to_series()
            .to_numpy()
        )


@click.command("combine")
@options.reporting
@options.reading
@click.option("--target", metavar="COLUMN", help="The outcomes.  [default: y]")
@options.columns("--forecasts", "[default: all that can be forecasts]")
@options.columns("--ignore", "Columns that are no forecasts.")
@options.grouping
@options.ordering
@click.option("--cutoff", metavar="COLUMN", help="When each forecast was made.  [default: cutoff]")
@click.option("--no-cutoff", is_flag=True, help="No column says when forecasts were made.")
@click.option("--loss", type=click.Choice(_LOSSES), help="[default: square]")
@click.option("--quantile", type=float, multiple=True, help="A level for pinball loss. Repeatable.")
@click.option("--rule", type=click.Choice(_RULES), default="auto", show_default=True)
@options.count("--block", 1, "Outcomes arrive N at a time.")
@options.count("--delay", 0, "Outcomes arrive N rows late.")
@click.option("--state", metavar="FILE", help="Go on from this file if it exists, and update it.")
@options.threads
def command(
    source: Source,
    target: str | None,
    forecasts: Sequence[str],
    ignore: Sequence[str],
    loss: str | None,
    quantile: Sequence[float],
    rule: str,
    state: str | None,
    block: int,
    delay: int,
    threads: int | None,
    **order: Any,
) -> Report:
    """Combine forecasts, learning only from earlier outcomes.

    Rows without an outcome are still predicted. --output adds the columns prediction, offset and
    each forecast's weight to the table.
    """
    sheet = source.read(target or "y")
    if target is None and sheet.lookup("y") is None:
        raise ValueError(f"pass --target with the column of outcomes: {sheet.listing()}")
    y, loss = roles.target(sheet, target), loss or ("pinball" if quantile else "square")
    named, unwanted = sheet.find_all(forecasts, "--forecasts"), sheet.find_all(ignore, "--ignore")
    clock = _clock(sheet, {y, *named, *unwanted}, **order)
    kept = None if state is None else _load(state, clock)
    chosen = Forecasts.of(sheet, y, named, clock.names + unwanted, kept.experts if kept else [])
    table = _table(sheet, clock, y, chosen.as_quantiles(quantile) if loss == "pinball" else chosen)
    settings = loss, list(quantile) or None, _RULES[rule](), block, delay
    call = partial(combine, y, table.forecasts.experts, *settings, threads=threads)
    if kept is None:
        return _report(table, _run(call, table, None))
    return _continued(call, table, kept)


def _clock(
    sheet: Sheet, taken: set[str], cutoff: str | None, no_cutoff: bool, **order: Any
) -> Clock:
    if cutoff and no_cutoff:
        raise ValueError("--cutoff and --no-cutoff contradict each other")
    made = sheet.find(cutoff, "--cutoff") if cutoff else sheet.lookup("cutoff")
    clock = Clock.of(sheet, taken, cutoff=None if no_cutoff else made, **order)
    if not (made or no_cutoff) and (others := roles.dates_made(sheet, [*taken, *clock.names])):
        raise ValueError(
            f"if {others[0]!r} says when each forecast was made, pass it as --cutoff, so that no "
            "row learns from later outcomes. If not, pass --no-cutoff"
        )
    return clock


def _table(sheet: Sheet, clock: Clock, y: str, forecasts: Forecasts) -> _Table:
    if not forecasts.experts:
        raise ValueError(f"no column holds forecasts of {y!r}. Pass --forecasts: {sheet.listing()}")
    sheet.read_ahead([y, *forecasts.columns])
    numbers = map(sheet.numbers, dict.fromkeys([y, *forecasts.columns]))
    return _Table(sheet, clock, y, forecasts, pl.DataFrame([*clock.columns(sheet), *numbers]))


def _run(call: Callable[..., Combination], table: _Table, resume: object) -> Combination:
    clock = table.clock
    columns = {"by": clock.by or None, "time": clock.time, "cutoff": clock.cutoff or False}
    with running(table.sheet.grid.rows) as progress:
        return call(data=table.data, resume=resume, progress=progress, **columns)


def _load(path: str, clock: Clock) -> State:
    if clock.time is None or clock.wraps:
        raise ValueError(
            "--state knows the rows that it has seen by their time. Pass --time with a column "
            "of dates, or of numbers that go on rising from one file to the next"
        )
    return State.load(path, grouped=bool(clock.by))


def _continued(call: Callable[..., Combination], table: _Table, state: State) -> Report:
    if state.experts and not set(state.experts) & set(table.forecasts.experts):
        listed = ", ".join(state.experts[:10])
        raise ValueError(f"the table has none of the forecasts of --state {state.path}: {listed}")
    out, by = _run(call, table, state.saved), table.clock.by
    rows = stamped(
        out, table.data.select(by), table.has(table.y), table.has(*table.forecasts.columns)
    )
    strays.refuse_future(state, rows, out._split.unit, table.sheet.grid.rows)
    strays.refuse_behind(state, rows, out._split.unit, table.sheet.grid.rows)
    if len(missed := state.missed(rows)):
        if table.clock.cutoff:
            raise ValueError(
                f"row {table.sheet.grid.rows[missed[0]]} is new to --state {state.path}, which has "
                "passed its cutoff. Keep rows in the table while they wait for their outcome, or "
                "start a new state from the whole history"
            )
        with running(table.sheet.grid.rows[missed]):
            late = call(data=table.data[missed], by=by or None, cutoff=False, resume=state.saved)
        out = _run(call, table, late.combiner())
    return _report(table, out, len(missed), lambda: state.save(out, rows, missed))


def _report(
    table: _Table, out: Combination, late: int = 0, commit: Callable[[], None] = lambda: None
) -> Report:
    sheet, forecasts = table.sheet, table.forecasts
    outcome, forecast = table.has(table.y), table.has(*forecasts.columns)
    waiting = np.flatnonzero(~outcome & forecast & ~out.repeated)
    counts = {"repeated": int(out.repeated.sum()) - late, "late": late}
    counts["without_forecast"] = int((~forecast).sum())
    earlier = roles.earlier_results(sheet)
    return Report(
        summary=out.summary,
        facts=lambda: {"rows": len(sheet)} | counts | _facts(table, out, waiting),
        table=lambda: _added(table, out, earlier),
        plot=out.plot,
        sheet=sheet,
        beside=[name for name in sheet.names if name not in earlier],
        columns={"target": table.y, "forecasts": forecasts.columns, **table.clock.described()},
        ignored=forecasts.ignored,
        notes=_outlook(table, out, waiting)
        + [_NOTES[key].format(n) for key, n in counts.items() if n],
        commit=commit,
    )


_NOTES = {
    "repeated": "Rows that the state had passed, which are not predicted again: {:,}.",
    "late": "Rows that came after later ones, which are learned now but not predicted: {:,}.",
    "without_forecast": "Rows without any forecast, which teach nothing: {:,}.",
}


def _added(table: _Table, out: Combination, earlier: list[str]) -> pl.DataFrame:
    """The new columns. Rows that are not predicted again keep the results that they came with."""
    new = pl.DataFrame(as_columns(out, list(table.forecasts.experts)), nan_to_null=True)
    kept = [name for name in earlier if name in new.columns] if out.repeated.any() else []
    repeated = pl.Series(out.repeated)
    return new.with_columns(table.sheet.numbers(own).zip_with(repeated, new[own]) for own in kept)


def _outlook(table: _Table, out: Combination, waiting: Indices) -> list[str]:
    """What to trust now, and what that predicts."""
    notes = []
    if not table.clock.by and (weights := np.asarray(out.next_weights)).ndim == 1:
        ranked = np.argsort(-abs(weights), kind="stable")
        listed = ", ".join(f"{out.experts[k]} {weights[k]:.3f}" for k in ranked[:6])
        notes.append(f"Weights now: {listed}{', …' if len(ranked) > 6 else '.'}")
    if len(waiting):
        last = np.atleast_1d(np.asarray(out.prediction)[waiting[-1]])
        notes.append(
            f"Rows without an outcome: {len(waiting):,}. The last, row "
            f"{table.sheet.grid.rows[waiting[-1]]}, is predicted as "
            f"{', '.join(f'{own:.6g}' for own in last)}."
        )
    return notes


def _facts(table: _Table, out: Combination, waiting: Indices) -> dict[str, object]:
    def named(weights: Any) -> dict[Any, Any]:
        return dict(zip(out.experts, np.asarray(weights).T, strict=True))

    clock, weights = table.clock, out.next_weights
    ahead = table.data.drop(table.y, *table.forecasts.columns)[waiting].to_dict()
    added = as_columns(out, []).items()
    predicted = {name: own[waiting] for name, own in added if name.startswith("prediction")}
    rows = {"row": table.sheet.grid.rows[waiting]}
    return {
        "quantiles": out.quantiles,
        "losses": asdict(out.compare()),
        "next_weights": {k: named(own) for k, own in weights.items()}
        if clock.by
        else named(weights),
        "without_outcome": pl.DataFrame({**rows, **ahead, **predicted}).to_dicts(),
    }
