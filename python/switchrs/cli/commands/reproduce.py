"""``switchrs reproduce``: a subcommand for each experiment, with its arguments as options."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import polars as pl

from ... import experiments
from ..._summary import Summary
from .. import options
from ..files import numbers
from ..report import Report


def _option(parameter: inspect.Parameter) -> click.Option:
    """The option for an argument, from its annotation. A text is read from a file."""
    annotation, default = str(parameter.annotation), parameter.default
    flag = f"--{parameter.name.replace('_', '-')}"
    if "bytes" in annotation:
        path = click.Path(exists=True, dir_okay=False)
        return click.Option([flag, "file"], type=path, help="Read as bytes.")
    kinds: dict[str, Any] = {"float": float, "int": int}
    kind = next((own for name, own in kinds.items() if name in annotation), str)
    several = "[" in annotation
    shown = ",".join(map(str, default)) if several else default
    return click.Option(
        [flag],
        type=(lambda text: tuple(map(kind, text.split(",")))) if several else kind,
        metavar="N,N,..." if several else None,
        help=None if default is None else f"[default: {shown}]",
    )


def _table(summary: Summary) -> pl.DataFrame:
    """The summary's table, with numbers as numbers."""
    names = dict.fromkeys((name or "name" for name in summary.header), pl.String)
    columns = []
    for text in pl.DataFrame(summary.rows, names, orient="row"):
        values = numbers.simple(text.str.replace_all(",", ""), ".")
        columns.append(text if values is None else numbers.whole(values))
    return pl.DataFrame(columns)


def _command(name: str, experiment: Callable[..., Any]) -> click.Command:
    parameters = inspect.signature(experiment).parameters.values()
    texts = [own.name for own in parameters if "bytes" in str(own.annotation)]

    def run(file: str | None = None, **given: Any) -> Report:
        arguments = {key: value for key, value in given.items() if value is not None}
        result = experiment(**arguments, **({texts[0]: Path(file).read_bytes()} if file else {}))
        summary = result.summary()
        table = _table(summary)
        facts = {"title": summary.title, "table": table.to_dicts(), "remarks": summary.remarks}
        return Report(lambda: summary, lambda: facts, lambda: table, result.plot)

    own = [_option(parameter) for parameter in parameters if parameter.name != "progress"]
    described = (inspect.getdoc(experiment) or "").replace("``", "")
    short = described.partition("\n")[0]
    make = click.command(name.replace("_", "-"), params=own, help=described, short_help=short)
    return make(options.reporting(run))


command = click.Group(
    "reproduce",
    [_command(name, getattr(experiments, name)) for name in experiments.__all__],
    help="Run one of the thesis's experiments.",
)
