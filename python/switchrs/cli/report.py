"""What a command found, and how that reaches the terminal and the files."""

from __future__ import annotations

import json
import math
import os
import re
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
import polars as pl

from .._summary import Summary
from .files import Sheet, writing
from .files.names import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_LISTED = 12


@dataclass(frozen=True)
class Report:
    """Each part is a function, so that only the parts that were asked for are computed."""

    summary: Callable[[], Summary]
    facts: Callable[[], Mapping[str, object]]
    table: Callable[[], pl.DataFrame]
    plot: Callable[[], Figure]
    sheet: Sheet | None = None
    beside: list[str] = field(default_factory=list)
    """The sheet's columns that the table is added to."""
    columns: Mapping[str, object] = field(default_factory=dict)
    """The columns that were used, by their purpose."""
    ignored: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    commit: Callable[[], None] = lambda: None
    """Saves the state, once the files have been written."""

    @property
    def skipped(self) -> dict[str, list[int]]:
        return self.sheet.grid.skipped if self.sheet else {}

    def text(self) -> str:
        summary = self.summary()
        origin = self.sheet.grid.origin if self.sheet else None
        used = [f"{role}: {_listed(names)}" for role, names in self.columns.items() if names]
        lines = [f"Columns used{f' from {origin}' if origin else ''}. {'; '.join(used)}."] * bool(
            used
        )
        reasons = {
            reason: _listed([name for name, own in self.ignored.items() if own == reason])
            for reason in dict.fromkeys(self.ignored.values())
        }
        if reasons:
            lines.append(
                f"Not used: {'; '.join(f'{own} ({why})' for why, own in reasons.items())}."
            )
        for what, rows in self.skipped.items():
            lines.append(f"Rows left out as {what}: {_listed(list(map(str, rows)))}.")
        text = repr(replace(summary, remarks=[*summary.remarks, *lines, *self.notes]))
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text)

    def json(self) -> str:
        about = (
            {"columns": self.columns, "ignored": self.ignored, "skipped": self.skipped}
            if self.columns
            else {}
        )
        return json.dumps(_plain({**self.facts(), **about}), indent=2, allow_nan=False)


@dataclass(frozen=True)
class Destination:
    as_json: bool
    output: str | None
    plot: str | None

    def check(self, source: str | None, state: str | None) -> None:
        """Refuses before any work what could not be written, or would overwrite another file."""
        _require_suffix("--output", self.output, writing.FORMATS)
        _require_suffix("--plot", self.plot, _PICTURES)
        if self.plot and find_spec("matplotlib") is None:
            raise ImportError("--plot needs matplotlib: pip install matplotlib")
        named = {"--output": self.output, "--plot": self.plot, "--state": state}
        written = {option: path for option, path in named.items() if path and path != "-"}
        for option, path in written.items():
            if Path(path).is_dir() or not Path(path).resolve().parent.is_dir():
                raise ValueError(f"{option} {path} must be a file in a folder that exists")
        files = written | ({"the input": source} if source else {})
        for (option, path), (other, other_path) in combinations(files.items(), 2):
            if _identity(path) == _identity(other_path):
                raise ValueError(f"{option} {path} would overwrite {other}. Name another file")

    def deliver(self, report: Report) -> None:
        text = report.json() if self.as_json else report.text()
        if self.plot:
            _save(report.plot, self.plot)
        if self.output:
            writing.write(self.output, report.table(), report.sheet, report.beside)
        report.commit()
        click.echo(text, err=self.output == "-")


def _require_suffix(option: str, path: str | None, suffixes: tuple[str, ...]) -> None:
    if path is not None and Path(path).suffix.lower() not in suffixes:
        raise ValueError(f"{option} {path} must end in one of {', '.join(filter(None, suffixes))}")


def _identity(path: str) -> object:
    """The same for two names of one file, and for a file that is piped in."""
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except OSError:
        return Path(path).resolve()
    return status.st_dev, status.st_ino


def _save(draw: Callable[[], Figure], path: str) -> None:
    import matplotlib

    matplotlib.use("Agg")
    with writing.replacing(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        draw().savefig(draft, format=Path(path).suffix[1:].lower(), dpi=130)


def _listed(names: Any) -> str:
    if isinstance(names, str):
        return shown(names)
    more = len(names) - _LISTED
    return ", ".join(map(shown, names[:_LISTED])) + (f" and {more:,} more" if more > 0 else "")


def _plain(value: Any) -> Any:
    """What JSON can hold: NaN is null, and infinities are "inf" and "-inf"."""
    if is_dataclass(value) and not isinstance(value, type):
        value = {own.name: getattr(value, own.name) for own in fields(value)}
    if isinstance(value, np.datetime64):
        return np.datetime_as_string(value, unit="auto")
    if isinstance(value, np.ndarray | np.generic):
        value = list(value.flat) if value.dtype.kind == "M" else value.tolist()
    if isinstance(value, Mapping):
        return {shown(str(key)): _plain(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value if isinstance(value, int | float | None) else shown(str(value))
