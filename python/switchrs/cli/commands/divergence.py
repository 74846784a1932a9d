"""``switchrs divergence``."""

import math
from collections.abc import Sequence

import click
import polars as pl

from ..._summary import Summary
from ...divergence import chernoff_information, curve, renyi_divergence
from ...divergence._curve import _LANDMARKS
from .. import options, roles
from ..files import Sheet, Source
from ..report import Report
from ..running import running


@click.command("divergence")
@options.reporting
@options.reading
@click.option("--p", metavar="COLUMN", help="[default: the first of two columns of numbers]")
@click.option("--q", metavar="COLUMN", help="[default: the second]")
@click.option(
    "--alpha",
    type=click.FloatRange(0),
    multiple=True,
    metavar="ORDER",
    help="From 0 to inf. Repeatable.  [default: 0, 0.5, 1, 2, inf]",
)
@click.option("--log-input", is_flag=True, help="The columns hold natural logs.")
@click.option("--bits", is_flag=True, help="Give bits in place of nats.")
def command(
    source: Source,
    p: str | None,
    q: str | None,
    alpha: Sequence[float],
    log_input: bool,
    bits: bool,
) -> Report:
    """Measure the Rényi divergence of one distribution from another.

    Each row is an outcome, and the columns --p and --q hold its probabilities or counts. Order 1
    is Kullback-Leibler divergence.
    """
    sheet = source.read(p, q)
    p, q = _columns(sheet, p, q)
    first, second = (_complete(sheet, name, log_input).to_numpy() for name in (p, q))
    orders, (unit, base) = list(alpha or _LANDMARKS), ("bits", 2) if bits else ("nats", None)
    with running():
        values = renyi_divergence(first, second, orders, log_input=log_input, base=base)
        chernoff = chernoff_information(first, second, log_input=log_input, base=base)
    table = pl.DataFrame({"order": orders, unit: values})
    summary = Summary(
        f"Rényi divergence of {p} from {q}, over {len(sheet):,} outcomes",
        ("order", unit, "which is"),
        [(f"{a:g}", f"{value:.10g}", _LANDMARKS.get(a, "")) for a, value in table.rows()],
        [f"Chernoff information: {chernoff.value:.10g} {unit}, at order {chernoff.order:.6g}."],
    )
    best = {"order": chernoff.order, unit: chernoff.value}
    return Report(
        summary=lambda: summary,
        facts=lambda: {"divergences": table.to_dicts(), "chernoff_information": best},
        table=lambda: table,
        plot=lambda: curve(first, second, log_input=log_input).plot(),
        sheet=sheet,
        columns={"p": p, "q": q},
    )


def _columns(sheet: Sheet, p: str | None, q: str | None) -> tuple[str, str]:
    found = [
        sheet.find(own, f"--{role}") if own else sheet.lookup(role)
        for role, own in (("p", p), ("q", q))
    ]
    named = [name for name in found if name]
    others = roles.measurements(sheet, named)[0] if len(named) < 2 else []
    if len(named) + len(others) != 2:
        raise ValueError(f"pass --p and --q with the two distributions: {sheet.listing()}")
    return found[0] or others[0], found[1] or others[-1]


def _complete(sheet: Sheet, name: str, log_input: bool) -> pl.Series:
    values, (zero, kind) = sheet.numbers(name), (-math.inf, "log") if log_input else (0, "count")
    if values.has_nulls():
        place = sheet.place(name, values.is_null())
        raise ValueError(f"{place} is empty. Write {zero} for an outcome that cannot occur")
    if (wrong := (values < zero) | (values == math.inf)).any():
        advice = "" if log_input else " or probability. Pass --log-input for logs"
        raise ValueError(
            f"{sheet.place(name, wrong)} is {values.filter(wrong)[0]}, which is no {kind}{advice}"
        )
    return values
