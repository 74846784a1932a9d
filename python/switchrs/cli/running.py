"""A call into the library: its progress on a terminal, and its errors in the file's terms."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .._arrays import Indices
from .._progress import Progress

_WORDS = {
    "If they are two series, pass by=": "Pass --by with the column that tells series apart, "
    "--cutoff with the one that says when forecasts were made, or --keep-order",
    "Each may occur once in a series": "Each may occur once in a series, unless you pass "
    "--keep-order",
    "resume has": "the --state file has",
    "this call": "this command",
    "cutoff=False": "--no-cutoff",
    "loss='pinball'": "--loss pinball",
    "family='categories'": "--family categories",
    " See .unavailable.": "",
}
_ARGUMENT = re.compile(r"\b(by|time|cutoff|quantile)=(?!\w)")
_ROW = re.compile(r"\b(?:row|round)(s?) (\d+)(?: and (\d+))?\b")


@contextmanager
def running(rows: Indices | None = None, *, without: tuple[str, ...] = ()) -> Iterator[Progress]:
    """Yields the ``progress`` argument. ``rows`` holds the file's number for each row passed in.

    Advice to pass one of the options ``without`` is left out, because this command lacks them.
    """
    try:
        with _bar() as progress:
            yield progress
    except (ValueError, TypeError) as error:
        message = reworded(str(error))
        for option in without:
            message = re.sub(rf"{option} with [^,]*, (or )?", "", message)
        raise ValueError(message if rows is None else _renumbered(message, rows)) from error


def reworded(message: str) -> str:
    for words, replacement in _WORDS.items():
        message = message.replace(words, replacement)
    return _ARGUMENT.sub(r"--\1", message)


def _renumbered(message: str, rows: Indices) -> str:
    def in_file(match: re.Match[str]) -> str:
        places = [int(place) for place in match.groups()[1:] if place]
        if max(places) >= len(rows):
            return match[0]
        return f"row{match[1]} {' and '.join(str(rows[place]) for place in places)}"

    return _ROW.sub(in_file, message)


@contextmanager
def _bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(unit="row", unit_scale=True, leave=False, delay=0.3) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
