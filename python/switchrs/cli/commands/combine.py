"""``switchrs combine``."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl

from ... import rules
from ...combining import Combination, Combiner, Combiners, combine
from ...combining.columns import as_columns
from .. import options, roles
from ..files import Sheet, Source
from ..report import Report
from ..running import running

_RULES = {
    "auto": rules.Auto,
    "convex": lambda: rules.Auto(convex=True),
    "mlpol": rules.MLpol,
    "boa": rules.BOA,
}
_LOSSES = ["square", "absolute", "percentage", "pinball", "hellinger", "log"]


@click.command("combine")
@options.reporting
@options.reading
@click.option("--target", metavar="COLUMN", help="The outcomes.  [default: y]")
@click.option(
    "--forecasts", multiple=True, metavar="COLUMNS", help="[default: all that can be forecasts]"
)
@click.option("--ignore", multiple=True, metavar="COLUMNS", help="Columns that are no forecasts.")
@options.grouping
@options.ordering
@click.option("--cutoff", metavar="COLUMN", help="When each forecast was made.  [default: cutoff]")
@click.option("--no-cutoff", is_flag=True, help="The column called cutoff means something else.")
@click.option("--loss", type=click.Choice(_LOSSES), help="[default: square]")
@click.option("--quantile", type=float, multiple=True, help="A level for pinball loss. Repeatable.")
@click.option("--rule", type=click.Choice(_RULES), default="auto", show_default=True)
@click.option("--block", type=click.IntRange(1), default=1, help="Outcomes arrive N at a time.", metavar="N")
@click.option("--delay", type=click.IntRange(0), default=0, help="Outcomes arrive N rows late.", metavar="N")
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
    y = _target(sheet, target)
    named, unwanted = sheet.find_all(forecasts, "--forecasts"), sheet.find_all(ignore, "--ignore")
    clock = _clock(sheet, [y, *named], unwanted, **order)
    saved = None if state is None else _load(state, clock)
    known = _known(sheet, saved)
    used, ignored = (named, {}) if named else _forecasts(sheet, y, [*clock.names, *unwanted], known)
    loss = loss or ("pinball" if quantile else "square")
    experts: dict[str, Any] = {known.get(name, name): name for name in used}
    if loss == "pinball" and (bands := _bands(named or list(ignored), quantile)):
        experts, ignored = bands, ignored | dict.fromkeys(used, "a point forecast")
        used = [name for own in bands.values() for name in own.values()]
    if not used:
        raise ValueError(f"no column holds forecasts of {y!r}. Pass --forecasts: {sheet.listing()}")
    data = pl.DataFrame([*clock.columns(sheet), *map(sheet.numbers, dict.fromkeys([y, *used]))])
    with running(sheet.grid.rows) as progress:
        out = combine(
            y, experts, loss, list(quantile) or None, _RULES[rule](), block, delay,
            data=data, by=clock.by or None, time=clock.time, cutoff=clock.cutoff or False,
            resume=saved, threads=threads, progress=progress,
        )
    return Report(
        summary=out.summary,
        facts=lambda: _facts(out, sheet, clock, y),
        table=lambda: pl.DataFrame(as_columns(out, list(experts)), nan_to_null=True),
        plot=out.plot,
        sheet=sheet,
        beside=[name for name in sheet.names if name not in roles.earlier_results(sheet)],
        columns={"target": y, "forecasts": used, **clock.described()},
        ignored={name: reason for name, reason in ignored.items() if name not in used},
        notes=_notes(out, sheet, y, state),
        commit=lambda: None if state is None else out.combiner().save(state),
    )


def _target(sheet: Sheet, target: str | None) -> str:
    if target is None and sheet.lookup("y") is None:
        raise ValueError(f"pass --target with the column of outcomes: {sheet.listing()}")
    return roles.target(sheet, target)


def _clock(
    sheet: Sheet,
    taken: list[str],
    unwanted: list[str],
    by: Sequence[str],
    time: str | None,
    keep_order: bool,
    cutoff: str | None,
    no_cutoff: bool,
) -> roles.Clock:
    if cutoff and no_cutoff:
        raise ValueError("--cutoff and --no-cutoff contradict each other")
    made = sheet.find(cutoff, "--cutoff") if cutoff else None if no_cutoff else sheet.lookup("cutoff")
    return roles.clock(sheet, {*taken, *unwanted}, time, keep_order, by, made)


def _load(state: str, clock: roles.Clock) -> Combiner | Combiners | None:
    if clock.time is None:
        raise ValueError(
            "--state knows the rows that it has seen by their time. Pass --time with the column "
            "of dates or row numbers"
        )
    if not Path(state).exists():
        return None
    return Combiners.load(state) if clock.by else Combiner.load(state)


def _known(sheet: Sheet, saved: Combiner | Combiners | None) -> dict[str, str]:
    """The saved name of each column that was a forecast before, however it is spelled today."""
    lives = [] if saved is None else saved.values() if isinstance(saved, Combiners) else [saved]
    names = dict.fromkeys(str(name) for live in lives for name in live.experts)
    return {column: name for name in names if (column := sheet.lookup(name))}


def _forecasts(
    sheet: Sheet, y: str, taken: list[str], known: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    used, ignored = roles.measurements(sheet, [y, *taken], known)
    for name in used:
        if name not in known and roles.is_code(sheet.numbers(name), sheet.numbers(y)):
            ignored[name] = "whole numbers far from the outcomes"
    return [name for name in used if name not in ignored], ignored


def _bands(names: list[str], quantile: Sequence[float]) -> dict[str, dict[float, str]]:
    """The ends of intervals as quantile forecasts, if they cover the levels that were asked for."""
    found = roles.intervals(names)
    if not set(quantile) <= {level for own in found.values() for level in own}:
        return {}
    chosen = {
        model: {level: name for level, name in own.items() if level in quantile or not quantile}
        for model, own in found.items()
    }
    return {model: own for model, own in chosen.items() if own}


def _waiting(out: Combination, sheet: Sheet, y: str) -> Any:
    """The rows that were predicted, and have no outcome yet."""
    missing = sheet.numbers(y).is_null().to_numpy()
    return np.flatnonzero(missing & ~out.repeated) if missing.any() else np.arange(0)


def _notes(out: Combination, sheet: Sheet, y: str, state: str | None) -> list[str]:
    notes = []
    if len(waiting := _waiting(out, sheet, y)):
        last = np.atleast_1d(np.asarray(out.prediction)[waiting[-1]])
        notes.append(
            f"Rows without an outcome: {len(waiting):,}. The last, row "
            f"{sheet.grid.rows[waiting[-1]]}, is predicted as {', '.join(f'{p:.6g}' for p in last)}."
        )
    if state is not None and (repeated := int(out.repeated.sum())):
        notes.append(f"Rows that {state} had passed, and that are not predicted again: {repeated:,}.")
    return notes


def _facts(
    out: Combination, sheet: Sheet, clock: roles.Clock, y: str
) -> dict[str, object]:
    def named(weights: Any) -> dict[Any, Any]:
        return dict(zip(out.experts, np.asarray(weights).T, strict=True))

    waiting, weights = _waiting(out, sheet, y), out.next_weights
    predicted = {name: own for name, own in as_columns(out, []).items() if "prediction" in name}
    ahead = {"row": sheet.grid.rows[waiting]}
    ahead |= {own.name: own.gather(waiting) for own in clock.columns(sheet)} if len(waiting) else {}
    ahead |= {name: own[waiting] for name, own in predicted.items()}
    return {
        "rows": len(sheet),
        "repeated": out.repeated.sum(),
        "quantiles": out.quantiles,
        "losses": asdict(out.compare()),
        "next_weights": {k: named(own) for k, own in weights.items()} if clock.by else named(weights),
        "without_outcome": pl.DataFrame(ahead).to_dicts(),
    }
