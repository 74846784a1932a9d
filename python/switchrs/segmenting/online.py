"""Changes as they happen."""

from __future__ import annotations

import numbers
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .. import _frames
from .._arrays import Floats, Indices, as_count
from .._core.segment import Detector
from .._frames import Labels
from .._progress import Progress, reporting
from .._summary import Summarised, Summary
from .._time_index import require_time_order
from . import _columns
from ._columns import Family, Series, as_family

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMED = "column "
_NUMBERS = (float, int, np.floating, np.integer)


@dataclass(frozen=True, repr=False, eq=False)
class Verdicts(Summarised):
    """What a :class:`ChangeDetector` believed after each of some rows."""

    _series: Series
    _labels: Labels
    _probability: Floats
    _start: Indices

    @property
    def probability(self) -> Any:
        """After each row, the probability of a change within the window, given the rows so far."""
        return self._labels.by_row(self._probability, "probability")

    @property
    def start(self) -> Any:
        """After each row, the likeliest start of the current segment."""
        return self._labels.by_row(self._start, "start")

    def summary(self) -> Summary:
        """How often a recent change was more likely than not."""
        alarmed = np.count_nonzero(self._probability > 0.5)
        return Summary(f"A recent change was likely after {alarmed:,} of {len(self._start):,} rows")

    def plot(self) -> Figure:
        """The data, above the probability of a recent change."""
        from ..plot import segment

        return segment.verdicts(self._series, self._labels.index, self._probability)


class ChangeDetector(Summarised):
    """Watches a stream for changes, in bounded memory and without looking ahead.

    Threads may share one. Their updates take turns.

    Args:
        family: ``"real"``, ``"counts"`` or ``"categories"`` for a single series. For rows of
            several values, a list of these, or a dict from column names to them. With names,
            data frames and dicts are read by name.
        window: A change counts as recent while it is within this many of the latest rows.
    """

    def __init__(
        self,
        family: Family | Sequence[Family] | Mapping[str, Family] = "real",
        *,
        window: int = 50,
    ) -> None:
        if isinstance(family, Mapping):
            columns = [(f"{_NAMED}{name}", as_family(own)) for name, own in family.items()]
        elif isinstance(family, list | tuple):
            columns = [(f"y[{index}]", as_family(own)) for index, own in enumerate(family)]
        else:
            columns = [("y", as_family(family))]
        self._adopt(Detector(columns, as_count(window, "window", least=1)))

    def _adopt(self, core: Detector) -> Self:
        titles, families = zip(*core.columns, strict=True)
        self._core = core
        self._families = [as_family(family) for family in families]
        self._names = [title.removeprefix(_NAMED) for title in titles if title.startswith(_NAMED)]
        self._codes = [{name: code for code, name in enumerate(own)} for own in core.take_labels()]
        self._lock = threading.RLock()  # Keeps the codes in step with what the core has learned.
        self._takes_a_number = families in (("real",), ("counts",))
        return self

    @property
    def probability(self) -> float:
        """The probability of a change within the last :attr:`window` rows."""
        return self._core.verdict[0]

    @property
    def start(self) -> int:
        """The likeliest first row of the current segment: 0 while there has been no change."""
        return self._core.verdict[1]

    @property
    def rounds(self) -> int:
        """The number of rows seen, gaps included."""
        return self._core.rounds

    @property
    def window(self) -> int:
        """The number of latest rows in which a change counts as recent."""
        return self._core.window

    def update(self, value: Any) -> float:
        """Learns one value, or one row, and returns :attr:`probability`. NaN or None is a gap."""
        if self._takes_a_number and isinstance(value, _NUMBERS):
            return self._core.update_one(float(value))
        row = self._as_row(value)
        with self._lock, self._keeping_codes():
            return self._core.update(list(map(self._number, range(len(row)), row, strict=True)))

    def extend(self, values: object, *, progress: Progress = None) -> Verdicts:
        """Learns many rows, as :meth:`update` would, and returns the verdict after each."""
        if isinstance(values, list | tuple) and not values:
            values = np.empty((0, len(self._families)))
        series = _columns.read(self._in_order(values), self._families)
        labels = Labels.of(values)
        require_time_order(labels.index, "values")
        progressing = reporting(progress, len(series.values), "row")
        with self._lock, self._keeping_codes(), progressing as report:
            probability, start = self._core.extend(self._recoded(series), report)
        return Verdicts(series, labels, probability, start)

    def summary(self) -> Summary:
        """The verdict after the latest row."""
        since = f"row {self.start:,}" if self.start else "the beginning"
        return Summary(
            f"ChangeDetector after {self.rounds:,} rows",
            remarks=[
                f"A change in the last {self.window:,} rows: probability {self.probability:.3f}.",
                f"The current segment most likely runs from {since}.",
            ],
        )

    def to_bytes(self) -> bytes:
        """A checkpoint, from which :meth:`from_bytes` goes on exactly."""
        with self._lock:
            return self._core.to_bytes(list(map(list, self._codes)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Reads a checkpoint, and refuses one that is damaged."""
        return cls.__new__(cls)._adopt(Detector.from_bytes(data))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a checkpoint. The file holds either its old contents or all of the new ones."""
        with self._lock:
            self._core.save(path, list(map(list, self._codes)))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a checkpoint from a file."""
        return cls.__new__(cls)._adopt(Detector.load(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def _as_row(self, value: Any) -> list[Any]:
        if self._names and hasattr(value, "keys"):
            row = [value[key] for key in self._matching(value.keys())]
        elif isinstance(value, Mapping):
            raise TypeError("to read rows by name, give the detector a dict of families")
        else:
            row = list(value) if isinstance(value, list | tuple) or np.ndim(value) else [value]
        if len(row) != len(self._families):
            raise ValueError(
                f"a row must have {len(self._families)} values, but this one has {len(row)}. "
                "For many rows, call extend."
            )
        return row

    def _in_order(self, values: object) -> object:
        frame: Any = _frames.wrap(values) if self._names else None
        return frame[:, self._matching(frame.columns)] if hasattr(frame, "columns") else values

    def _matching(self, keys: Any) -> list[Any]:
        by_text = {str(key): key for key in keys}
        if missing := [name for name in self._names if name not in by_text]:
            raise ValueError(f"the column {missing[0]!r} is missing from {list(by_text)}")
        return [by_text[name] for name in self._names]

    def _number(self, column: int, cell: Any) -> float:
        if _columns.is_missing(cell):
            return np.nan
        if self._families[column] == "categories":
            return self._code(column, cell)
        if isinstance(cell, str | bytes | complex | np.complexfloating) or not hasattr(
            cell, "__float__"
        ):
            title = self._core.columns[column][0]
            raise TypeError(f"{title} must be a number, but row {self.rounds} has {cell!r}")
        return float(cell)

    def _code(self, column: int, label: Any) -> int:
        # A checkpoint keeps labels as text, and a column with gaps turns 1 into 1.0.
        whole = isinstance(label, numbers.Real | np.bool_) and float(label).is_integer()
        codes = self._codes[column]
        return codes.setdefault(str(int(label) if whole else label), len(codes))

    def _recoded(self, series: Series) -> Floats:
        values = series.values.copy() if "categories" in self._families else series.values
        for index, column in enumerate(series.columns):
            if column.categories:
                codes = np.array([*(self._code(index, own) for own in column.categories), np.nan])
                values[:, index] = codes[np.nan_to_num(values[:, index], nan=-1).astype(np.intp)]
        return values

    @contextmanager
    def _keeping_codes(self) -> Iterator[None]:
        """Forgets the new labels of rows that were refused."""
        rounds, sizes = self.rounds, list(map(len, self._codes))
        try:
            yield
        finally:
            if self.rounds == rounds:
                for codes, size in zip(self._codes, sizes, strict=True):
                    while len(codes) > size:
                        codes.popitem()
