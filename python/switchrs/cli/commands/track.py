"""``switchrs track``."""

from collections.abc import Sequence

import click
import numpy as np
import polars as pl

from ... import schemes
from ..._arrays import Indices
from .. import options, roles
from ..clock import Clock
from ..files import Source
from ..report import Report
from ..running import running

_SCHEMES = {
    "fixed-share": schemes.FixedShare,
    "switch": schemes.Switch,
    "bayes": schemes.Bayes,
    "past-posteriors": schemes.PastPosteriors,
}
_ALL_POSITIVE = (
    "No cell is negative. If these are probabilities, take their logs. If they are losses, "
    "negate them. If they are forecasts, use switchrs combine."
)


@click.command("track")
@options.reporting
@options.reading
@options.columns("--experts", "[default: all with numbers]")
@options.columns("--ignore", "Columns that are no experts.")
@options.ordering
@click.option("--scheme", type=click.Choice(_SCHEMES), default="fixed-share", show_default=True)
@click.option(
    "--rate",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="The probability of a switch in each round.  [default: learned, or decreasing for switch]",
)
@options.threads
def command(
    source: Source,
    experts: Sequence[str],
    ignore: Sequence[str],
    time: Sequence[str],
    keep_order: bool,
    scheme: str,
    rate: float | None,
    threads: int | None,
) -> Report:
    """Follow which model to trust, from a table of log-likelihoods.

    Each column is a model, and each cell the natural log of the probability that it gave that
    row's outcome before seeing it. An empty cell means that the model was absent. --output adds
    the columns log_predictive and each model's weight.
    """
    if rate is not None and scheme == "bayes":
        raise ValueError("--scheme bayes never switches, so it takes no --rate")
    sheet = source.read(*(name for name in experts if "," not in name))
    named, unwanted = sheet.find_all(experts, "--experts"), sheet.find_all(ignore, "--ignore")
    clock = Clock.of(sheet, {*named, *unwanted}, time, keep_order)
    used, ignored = (named, {}) if named else roles.measurements(sheet, [*clock.names, *unwanted])
    if not named and (y := sheet.lookup("y")) in used:
        used, ignored = [name for name in used if name != y], ignored | {str(y): "outcomes"}
    if not used:
        raise ValueError(f"no column holds log-likelihoods. Pass --experts: {sheet.listing()}")
    order = clock.order(sheet)
    loglik, rows = pl.DataFrame(map(sheet.numbers, used)), sheet.grid.rows
    if order is not None:
        loglik, rows = loglik[order], rows[order]
    absent = any(column.has_nulls() for column in loglik)
    awake = loglik.select(pl.all().is_not_null()).to_numpy() if absent else None
    chosen = _SCHEMES[scheme](**({} if rate is None else {"rate": rate}))
    with running(rows) as progress:
        run = chosen.run(loglik, awake, threads, progress)
    return Report(
        summary=run.summary,
        facts=lambda: _facts(run, used),
        table=lambda: _table(run, order),
        plot=run.plot,
        sheet=sheet,
        beside=sheet.names,
        columns={"experts": used, "time": clock.time},
        ignored=ignored,
        notes=[_ALL_POSITIVE] * all((column >= 0).all() for column in loglik),
    )


def _facts(run: schemes.Run, names: list[str]) -> dict[str, object]:
    return {
        "scheme": repr(run.scheme),
        "rounds": len(run.log_predictive),
        "log_likelihood": run.log_likelihood,
        "bits": run.bits,
        "next_weights": dict(zip(names, run.next_weights, strict=True)),
    }


def _table(run: schemes.Run, order: Indices | None) -> pl.DataFrame:
    weights: pl.DataFrame = run.weights.rename(lambda name: f"weight_{name}")
    table = weights.insert_column(0, run.log_predictive)
    return table if order is None else table[np.argsort(order)]
