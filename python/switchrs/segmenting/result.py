"""The changes that were found in one series."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Indices
from .._frames import Labels
from .._summary import Summarised, Summary
from ._columns import Column, Series

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._tables import Split

KINDS = ("level", "trend", "categories", "missing")
_SHOWN = 20


@dataclass(frozen=True)
class Segment:
    """The rows ``start:end``. With several columns, each fitted field holds one entry for each."""

    start: int
    """The first row, counted from 0."""
    end: int
    """One past the last row."""
    first: Any
    """The index label, or the time, of the first row."""
    last: Any
    """The index label, or the time, of the last row."""
    kind: Any
    """``"level"``, ``"trend"``, ``"categories"``, or ``"missing"`` if there are only gaps."""
    value: Any
    """The fitted value at the first row, or the commonest category."""
    slope: Any
    """The change of the fitted value from one row to the next."""
    noise: Any
    """The deviation around the fit, without outliers, or the share of the other categories."""


@dataclass(frozen=True, repr=False, eq=False)
class Changepoints(Summarised):
    """The changes in one series, and the segments between them."""

    _series: Series
    _labels: Labels
    _probability: Floats
    _starts: Indices
    _fits: Floats
    """Segments × columns × (kind, value, slope, noise)."""
    _times: Any = None
    """The time column, in time order."""
    _split: Split | None = None
    """How a table's rows were put in time order."""

    @property
    def locations(self) -> Indices:
        """The first row of each new segment, counted from 0."""
        return self._starts[1:]

    @property
    def times(self) -> Any:
        """The index labels, or the times, at :attr:`locations`."""
        return self._row_names[self.locations]

    @cached_property
    def probability(self) -> Any:
        """For each row, the probability that it is the first of a new segment, given all rows."""
        return self._labels.by_row(self._in_input_order(self._probability), "probability")

    @cached_property
    def confidence(self) -> Floats:
        """For each location, the probability of a change thereabouts, even if its row is unsure.

        It is :attr:`probability` summed over a quarter of the segment on either side, up to 1.
        """
        return confidences(self._probability, self._starts)

    @cached_property
    def segments(self) -> list[Segment]:
        """The segments in order. Together they cover every row."""
        return self._segments(np.arange(len(self._starts)))

    @cached_property
    def fitted(self) -> Any:
        """Each row's fitted value, gaps included, in the shape of the input."""
        numbers, columns = self._in_input_order(self._fitted_numbers()), self._series.columns
        if self._labels.library is None or all(own.family != "categories" for own in columns):
            fitted = _decoded(columns, numbers)
            if self._series.flat:
                return self._labels.by_row(fitted[:, 0], "fitted")
            return self._labels.table(fitted, [column.name for column in columns])
        cells = dict(zip((own.name for own in columns), _decoded(columns, numbers).T, strict=True))
        frame = _mixed_frame(self._labels, cells)
        return frame[frame.columns[0]] if self._series.flat else frame

    def summary(self) -> Summary:
        """The first segments, with the confidence in the change that starts each."""
        columns, count = self._series.columns, len(self.locations)
        shown = self._segments(np.arange(min(len(self._starts), _SHOWN)))
        confidence = ["", *(f"{own:.2f}" for own in self.confidence[: _SHOWN - 1])]
        rows = [
            [time_text(own.first), str(own.end - own.start), sure, *self._fit_texts(own)[:4]]
            for own, sure in zip(shown, confidence, strict=False)
        ]
        hidden = {"segments": len(self._starts) - len(shown), "columns": len(columns) - 4}
        return Summary(
            f"{count_text(count, 'change')} in {count_text(len(self._probability), 'row').lower()}",
            ["from", "rows", "confidence", *(str(column.name) for column in columns[:4])],
            rows,
            [f"and {more:,} more {what}" for what, more in hidden.items() if more > 0],
        )

    def plot(self) -> Figure:
        """The data with the fitted segments, above the probability of a change at each row."""
        from ..plot import segment

        times = self._labels.index if self._times is None else self._times
        return segment.changes(
            self._series,
            times,
            self._fitted_numbers(),
            self.locations,
            self._probability,
            self.confidence,
        )

    @property
    def _ends(self) -> Indices:
        return np.append(self._starts, len(self._probability))[1:]

    @property
    def _row_names(self) -> Any:
        names = self._labels.index if self._times is None else self._times
        return np.arange(len(self._probability)) if names is None else names

    def _in_input_order(self, values: Floats) -> Floats:
        return values if self._split is None else self._split.scatter(values)

    def _fitted_numbers(self) -> Floats:
        lengths = self._ends - self._starts
        age = np.arange(len(self._probability)) - np.repeat(self._starts, lengths)
        value, slope = (np.repeat(self._fits[:, :, field], lengths, axis=0) for field in (1, 2))
        fitted: Floats = value + slope * age[:, None]
        return fitted

    def _segments(self, which: Indices) -> list[Segment]:
        starts, ends, fits = self._starts[which], self._ends[which], self._fits[which]
        kinds = np.array(KINDS, dtype=object)[fits[:, :, 0].astype(np.intp)]
        values = _decoded(self._series.columns, fits[:, :, 1])
        fields = [
            field[:, 0].tolist() if self._series.flat else list(map(tuple, field.tolist()))
            for field in (kinds, values, fits[:, :, 2], fits[:, :, 3])
        ]
        names = (_listed(self._row_names[rows]) for rows in (starts, ends - 1))
        return list(map(Segment, starts.tolist(), ends.tolist(), *names, *fields, strict=True))

    def _fit_texts(self, own: Segment) -> list[str]:
        fields = own.kind, own.value, own.slope, own.noise
        return (
            [_fit_text(*fields)]
            if self._series.flat
            else list(map(_fit_text, *fields, strict=True))
        )


def confidences(probability: Floats, starts: Indices) -> Floats:
    """The probability in the quarter of a segment on either side of each start but the first."""
    if len(starts) < 2:
        return np.zeros(0)
    reach = np.diff(starts, append=len(probability)) // 4
    edges = np.column_stack([starts[1:] - reach[:-1], starts[1:] + reach[1:] + 1]).ravel()
    # The last sum runs to the end by itself, where an edge would be out of range.
    total: Floats = np.add.reduceat(probability, edges[edges < len(probability)])[::2]
    return np.minimum(total, 1.0)


def count_text(count: int, noun: str) -> str:
    return f"{count:,} {noun}s" if count > 1 else f"{count or 'No'} {noun}"


def time_text(time: object) -> str:
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto"))
    return str(time).removesuffix(" 00:00:00")


def _listed(names: Any) -> list[Any]:
    # NumPy would turn fine times into integers.
    return list(names) if names.dtype.kind in "Mm" else list(names.tolist())


def _mixed_frame(labels: Labels, cells: dict[Any, NDArray[Any]]) -> Any:
    import narwhals as nw

    library: Any = labels.library
    lists = {name: own.tolist() for name, own in cells.items()}
    if labels.index is not None:
        return library.DataFrame(lists, index=labels.index)
    return nw.from_dict(lists, backend=library).to_native()


def _decoded(columns: Sequence[Column], numbers: Floats) -> NDArray[Any]:
    """Rows × columns, with labels in place of the codes of categories."""
    return np.column_stack(list(map(_decode, columns, numbers.T, strict=True)))


def _decode(column: Column, numbers: Floats) -> NDArray[Any]:
    if column.family != "categories":
        return numbers
    labels = np.fromiter([*column.categories, None], object)
    decoded: NDArray[Any] = labels[np.nan_to_num(numbers, nan=-1).astype(np.intp)]
    return decoded


def _fit_text(kind: str, value: Any, slope: float, noise: float) -> str:
    if kind == "missing":
        return kind
    if kind == "categories":
        return f"{1 - noise:.0%} {value}"
    trend = f" {'+' if slope > 0 else '-'} {abs(slope):.3g} a row" if kind == "trend" else ""
    # Enough digits to show the noise, however large the offset is.
    digits = int(np.clip(np.log10(max(abs(value), noise) / noise), 2, 13)) + 2 if noise > 0 else 6
    return f"{kind} {value:.{digits}g}{trend}, noise {noise:.3g}"
