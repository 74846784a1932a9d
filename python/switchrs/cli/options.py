"""The options that the commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from .files import Source, dates
from .report import Destination, Report

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda own, add: add(own), decorators[::-1], function)


_INPUT = together(
    click.argument("file", default="-"),
    click.option("--encoding", metavar="NAME", help="The text's encoding.  [default: utf-8]"),
    click.option("--delimiter", metavar="CHAR", help="What separates cells, or tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--dates", type=click.Choice(dates.ORDERS), help="How to read 01/02/03."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
    click.option("--skip-rows", type=click.IntRange(0), metavar="N", help="Rows above the header."),
    click.option("--no-header", is_flag=True, help="Call the columns column_1, column_2, ..."),
    click.option("--short-rows", is_flag=True, help="Rows may leave out their last, empty cells."),
)
_OUTPUT = together(
    click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the summary."),
    click.option(
        "--output", "-o", metavar="FILE", help="Write a table: .csv, .tsv, .xlsx, .parquet or -."
    ),
    click.option("--plot", metavar="FILE", help="Save a picture: .png, .svg or .pdf."),
)


def columns(flag: str, meaning: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="COLUMNS", help=meaning)


def count(flag: str, least: int, meaning: str) -> Decorator:
    return click.option(flag, type=click.IntRange(least), default=least, metavar="N", help=meaning)


ordering = together(
    columns("--time", "What orders the rows.  [default: the dates]"),
    click.option("--keep-order", is_flag=True, help="Take the rows in the file's order."),
)
grouping = columns("--by", "What tells series apart.  [default: unique_id]")
threads = click.option("--threads", type=click.IntRange(1), metavar="N", help="At most N threads.")


def reading(function: Callable[..., Report]) -> Callable[..., Report]:
    """Adds FILE and the options for reading it, which reach the function as one `Source`."""

    @functools.wraps(function)
    def with_source(**options: Any) -> Report:
        given = {field.name: options.pop(field.name) for field in fields(Source)}
        return function(Source(**given), **options)

    return _INPUT(with_source)


def reporting(function: Callable[..., Report]) -> Callable[..., None]:
    """Adds --json, --output and --plot, and delivers the `Report` that the function returns."""

    @functools.wraps(function)
    def with_destination(as_json: bool, output: str | None, plot: str | None, **rest: Any) -> None:
        destination = Destination(as_json, output, plot)
        destination.check(rest.get("file"), rest.get("state"))
        destination.deliver(function(**rest))

    return _OUTPUT(with_destination)
