"""The file of ``combine --state``: the combiners, and which rows they have counted.

A combiner knows only the last row that it counted. The list tells an older row that comes again
from one that comes late.
"""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from .._arrays import Bools, Indices
from ..combining import Combination, Combiner, Combiners
from .files import writing

_ONE, _MANY, _ROWS = "combiner", "combiners", "rows.parquet"
_STAMP = ["series", "cutoff", "time"]
_REMEMBERED = 10_000
"""Rows for each series. The oldest is marked as its ``floor``, below which all count as seen."""
_NO_ROWS = pl.DataFrame(
    schema={
        "series": pl.String,
        "cutoff": pl.Int64,
        "time": pl.Int64,
        "floor": pl.Boolean,
        "forecast": pl.Boolean,
    }
)


@dataclass(frozen=True, eq=False)
class State:
    path: str
    contents: bytes | None
    saved: Combiner | Combiners | None
    passed: pl.DataFrame
    """The rows that moved it on. Those without a ``forecast`` were not counted."""

    @classmethod
    def load(cls, path: str, grouped: bool) -> State:
        if (contents := _contents(path)) is None:
            return cls(path, None, None, _NO_ROWS)
        try:
            with zipfile.ZipFile(io.BytesIO(contents)) as archive:
                many = _MANY in archive.namelist()
                checkpoint, rows = archive.read(_MANY if many else _ONE), archive.read(_ROWS)
        except zipfile.BadZipFile, KeyError:
            raise ValueError(f"--state {path} is damaged, or was not written by --state") from None
        if many != grouped:
            advice = "several series. Pass --by" if many else "one series, but the table has --by"
            raise ValueError(f"--state {path} holds {advice}")
        saved = (Combiners if many else Combiner).from_bytes(checkpoint)
        passed = pl.read_parquet(rows).with_columns(pl.col("cutoff", "time").cum_sum())
        return cls(path, contents, saved, passed)

    @property
    def experts(self) -> list[str]:
        saved = self.saved
        lives = saved.values() if isinstance(saved, Combiners) else [saved] if saved else []
        return list(dict.fromkeys(str(name) for live in lives for name in live.experts))

    def missed(self, rows: pl.DataFrame) -> Indices:
        """The `unseen` rows that have something to teach."""
        return self.unseen(rows.filter("outcome", "forecast"))["row"].to_numpy()

    def unseen(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Of these `stamped` rows, those that were passed over although they were never counted."""
        floors = self.passed.filter("floor").select("series", below="cutoff", before="time")
        unseen = (
            rows.filter("repeated")
            .join(self.passed.filter("forecast"), _STAMP, "anti", maintain_order="left")
            .join(floors, "series", "left", maintain_order="left")
        )
        cutoff, time, below, before = map(pl.col, ("cutoff", "time", "below", "before"))
        recent = below.is_null() | (cutoff > below) | ((cutoff == below) & (time > before))
        return unseen.filter(recent)

    def save(self, out: Combination, rows: pl.DataFrame, missed: Indices) -> None:
        """Replaces the file whole, unless another run has done so since it was read."""
        before_an_outcome = pl.col("outcome").cum_sum(reverse=True).over("series") > 0
        new = (before_an_outcome & ~pl.col("repeated")) | pl.col("row").is_in(missed.tolist())
        added = rows.filter(new).select(*_STAMP, floor=False, forecast="forecast")
        ends = out.combiner()
        name = _MANY if isinstance(ends, Combiners) else _ONE
        members = {name: ends.to_bytes(), _ROWS: _packed(pl.concat([self.passed, added]))}
        with writing.replacing(self.path) as draft:
            with zipfile.ZipFile(draft, "w") as archive:
                for member, data in members.items():
                    archive.writestr(zipfile.ZipInfo(member), data)
            writing.make_durable(draft)
            if _contents(self.path) != self.contents:
                raise ValueError(f"another run has changed --state {self.path}. Run this one again")


def stamped(out: Combination, by: pl.DataFrame, outcome: Bools, forecast: Bools) -> pl.DataFrame:
    """The table's rows in the order in which they are learned, with what the state asks of them."""
    split = out._split
    facts = {"repeated": out.repeated, "outcome": outcome, "forecast": forecast}
    places = split.gather(np.arange(len(outcome)))
    series = by.select(pl.concat_str(pl.all(), separator="\x1f")) if by.width else None
    return pl.DataFrame(
        {"row": places, "time": split.times["time"]}
        | {"cutoff": split.times.get("cutoff", split.times["time"])}
        | {name: own[places] for name, own in facts.items()}
    ).with_columns(series=pl.lit("") if series is None else series.to_series().gather(places))


def _packed(passed: pl.DataFrame) -> bytes:
    """The latest rows of each series. Times are stored as steps, which compress to little."""
    age = pl.len().over("series") - pl.int_range(pl.len()).over("series")
    latest = passed.sort(_STAMP).with_columns(age=age).filter(pl.col("age") <= _REMEMBERED)
    times = pl.col("cutoff", "time")
    steps = times - times.shift(fill_value=0)
    floor = pl.col("floor") | (pl.col("age") == _REMEMBERED)
    latest.select("series", steps, floor, "forecast").write_parquet(packed := io.BytesIO())
    return packed.getvalue()


def _contents(path: str) -> bytes | None:
    return Path(path).read_bytes() if Path(path).exists() else None
