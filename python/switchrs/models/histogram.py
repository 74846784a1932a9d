"""Equal-width histograms."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, Indices, as_count, as_vector
from .._core import models as core
from .._frames import Labels
from .._summary import Summarised, Summary
from ._columns import as_complete
from ._family import BuiltIn, Family, sum_of_weighted_logs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Histograms(Family):
    def __init__(self, models: Sequence[Histogram], y: object, x: object) -> None:
        self.models, self.y, self.range = models, as_complete(y, "y"), models[0].range
        self.rows = len(self.y)
        if self.range and (outside := (self.y < self.range[0]) | (self.y > self.range[1])).any():
            row = int(np.argmax(outside))
            raise ValueError(f"y is {self.y[row]} at row {row}, outside the range {self.range}")

    @cached_property
    def core(self) -> core.Histograms:
        return core.Histograms(self.y, [model.bins for model in self.models], self.range)

    def sort_keys(self) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
        return [self.y], []

    def reorder(self, rows: NDArray[np.intp]) -> None:
        self.y = self.y[rows]

    def fits(self) -> list[HistogramFit]:
        return self.fits_after(self.rows, 0)

    def fits_after(self, rounds: int, shuffles: int) -> list[HistogramFit]:
        pairs = zip(self.models, self.core.counts(rounds, shuffles), strict=True)
        return [
            HistogramFit(model, counts.astype(np.int64), self.core.range) for model, counts in pairs
        ]

    def leave_one_out(self, first: int) -> list[float]:
        return [fit._own_score(self.rows - 1 + fit.model.bins) for fit in self.fits()]


@dataclass(frozen=True, repr=False)
class Histogram(BuiltIn):
    """``bins`` equal bins over ``range``, with Laplace's rule (count + 1) / (n + bins).

    By default the range is the data's, and new values may fall in heavy tails outside it. Tied
    values are spread evenly over their rounding interval. ``select`` gives it a prior ∝ 1 / bins.
    """

    bins: int
    range: tuple[float, float] | None = None
    exchangeable = True
    _family = _Histograms

    def __post_init__(self) -> None:
        self._set(bins=as_count(self.bins, "bins", least=1))
        if self.range is not None:
            ends = tuple(as_vector(self.range, "range").tolist())
            if len(ends) != 2 or not 0 < ends[1] - ends[0] < math.inf:
                raise ValueError(f"range must be (low, high) with low < high, but it is {ends}")
            self._set(range=ends)

    def fit(self, y: object, x: object = None) -> HistogramFit:
        """The histogram of all of ``y``."""
        fit: HistogramFit = self._fit(y, x)
        return fit

    @property
    def _size(self) -> int:
        return self.bins

    @property
    def _group(self) -> Hashable:
        return self._family, self.range


@dataclass(frozen=True, repr=False, eq=False)
class HistogramFit(Summarised):
    """A histogram with its counts."""

    model: Histogram
    counts: Indices
    """The number of values in each bin, after ties were spread."""
    range: tuple[float, float]

    @property
    def edges(self) -> Floats:
        """The bins' edges, one more than there are bins."""
        return np.linspace(*self.range, self.model.bins + 1)

    @property
    def heights(self) -> Floats:
        """The density in each bin."""
        inside = 1 - 2 * self._tail_mass
        heights: Floats = np.add(self.counts, 1, dtype=float) * (
            inside / (self._rows + self.model.bins) / self._bin_width
        )
        return heights

    @property
    def parameters(self) -> dict[str, Floats]:
        """The ``edges`` and ``heights``."""
        return {"edges": self.edges, "heights": self.heights}

    @property
    def n_parameters(self) -> int:
        """A free probability for each bin but one."""
        return self.model.bins - 1

    @property
    def max_log_likelihood(self) -> float:
        """The log-likelihood under the observed frequencies."""
        return self._own_score(self._rows)

    @property
    def log_complexity(self) -> float:
        """The log of the NML normaliser."""
        from ..mdl import multinomial_complexity

        return float(multinomial_complexity(self._rows, self.model.bins))

    def log_density(self, y: object, x: object = None) -> Any:
        """The log density at each value of ``y``."""
        values, (low, high) = as_complete(y, "y"), self.range
        scores = np.log(self.heights)[np.searchsorted(self.edges[1:-1], values, side="right")]
        distance = np.maximum(low - values, values - high)
        scores[distance > 0] = self._log_tail(distance[distance > 0])
        return Labels.of(y).by_row(scores, "log_density")

    def _log_tail(self, distance: Floats) -> Any:
        if self.model.range is not None:
            return -math.inf
        scale = (self.range[1] - self.range[0]) / math.sqrt(self._rows + 1)
        return math.log(self._tail_mass * scale) - 2 * np.log(scale + distance)

    def _own_score(self, total: int) -> float:
        """The values' log density, if each bin has the probability count / ``total``."""
        return sum_of_weighted_logs(self.counts, self.counts / (max(total, 1) * self._bin_width))

    @property
    def _tail_mass(self) -> float:
        """The chance that a new value is the lowest so far, which is also that of the highest."""
        return 0.0 if self.model.range is not None else 1 / max(self._rows + 1, 3)

    @property
    def _rows(self) -> int:
        return int(self.counts.sum())

    @property
    def _bin_width(self) -> float:
        return (self.range[1] - self.range[0]) / self.model.bins

    def summary(self) -> Summary:
        """The range and the bins' width."""
        bins = (
            f"Bins of width {self._bin_width:.6g}, from {self.range[0]:.6g} to {self.range[1]:.6g}."
        )
        return Summary(f"{self.model!r} fitted to {self._rows:,} values", remarks=[bins])

    def plot(self) -> Figure:
        """The density."""
        from ..plot import selection

        return selection.histogram(self)
