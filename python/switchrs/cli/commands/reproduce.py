"""``switchrs reproduce``: a subcommand for each experiment, with its arguments as options."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ... import experiments
from .. import options
from ..report import Report, summary_table


class _Numbers(click.ParamType):
    name = "N,N,..."

    def __init__(self, kind: click.ParamType) -> None:
        self._kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return tuple(self._kind.convert(part, param, ctx) for part in value.split(","))


def _option(parameter: inspect.Parameter) -> click.Option:
    """The option for an argument, from its annotation. A text is read from a file."""
    annotation, default = str(parameter.annotation), parameter.default
    flag, required = f"--{parameter.name.replace('_', '-')}", default is parameter.empty
    if "bytes" in annotation:
        path = click.Path(exists=True, dir_okay=False)
        return click.Option([flag, "file"], type=path, required=required, help="Read as bytes.")
    kinds = {"float": click.FLOAT, "int": click.INT, "bool": click.BOOL}
    kind = next((own for name, own in kinds.items() if name in annotation), click.STRING)
    several = "[" in annotation
    if required or default is None:
        return click.Option([flag], type=_Numbers(kind) if several else kind, required=required)
    shown = ",".join(map(str, default)) if several else default
    return click.Option(
        [flag], type=_Numbers(kind) if several else kind, help=f"[default: {shown}]"
    )


def _command(name: str, experiment: Callable[..., Any]) -> click.Command:
    parameters = inspect.signature(experiment).parameters.values()
    texts = [own.name for own in parameters if "bytes" in str(own.annotation)]

    def run(file: str | None = None, **given: Any) -> Report:
        arguments = {key: value for key, value in given.items() if value is not None}
        result = experiment(**arguments, **({texts[0]: Path(file).read_bytes()} if file else {}))
        return Report(
            summary=result.summary,
            facts=lambda: {"summary": result.summary(), "result": result},
            table=lambda: summary_table(result.summary()),
            plot=result.plot,
        )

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
