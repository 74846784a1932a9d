"""What `combine` returns."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Bools, Floats, as_count
from .._core import combine as _core
from .._summary import Summarised, Summary
from .._tables import Split
from . import settings
from .comparison import Comparison, compare
from .inputs import Inputs
from .live import Combiner
from .many import Combiners
from .scoring import Scored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Run:
    """What the core returns, series after series."""

    predictions: Floats
    offsets: Floats
    weights: Floats
    ends: _core.Combiners
    repeated: list[int]

    def __reduce__(self) -> tuple[Any, ...]:
        arrays = self.predictions, self.offsets, self.weights
        return _unpickled, (arrays, self.ends.to_bytes(), self.repeated)


def _unpickled(arrays: tuple[Floats, Floats, Floats], ends: bytes, repeated: list[int]) -> Run:
    return Run(*arrays, _core.Combiners.from_bytes(ends), repeated)


class Combination(Summarised):
    """Combined forecasts, and the weights behind them.

    Results of data frames keep their names and index. `summary` and `plot` read the outcomes and
    forecasts that `combine` was given, which are not copied.
    """

    def __init__(
        self,
        given: Inputs,
        split: Split,
        fresh: Combiner,
        run: Run,
        layered: bool,
        idle: Mapping[Hashable, Combiner],
    ) -> None:
        self._given, self._split, self._fresh = given, split, fresh
        self._run, self._layered, self._idle = run, layered, idle

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self._given, self._split, self._fresh, self._run, self._layered, self._idle
        return Combination, parts

    @property
    def experts(self) -> tuple[Hashable, ...]:
        """The experts' names, or their column numbers."""
        return tuple(self._given.names or range(self._given.shape[1]))

    @property
    def quantiles(self) -> tuple[float, ...]:
        """The levels of pinball loss, in the order of the predictions."""
        return tuple(self._loss.levels)

    @cached_property
    def prediction(self) -> Any:
        """(T,), or (T, Q) for quantiles or classes. NaN where no expert was present."""
        return self._by_round(self._run.predictions, "prediction", self._layered)

    @cached_property
    def weights(self) -> Any:
        """(T, K), or an array (T, Q, K) for quantiles: row t is what predicted round t.

        Absent experts have weight 0, and the others' sum to 1.
        """
        weights = self._split.scatter(self._run.weights)
        if self._layered and self.quantiles:
            return weights
        return self._given.labels.table(weights[:, 0], self.experts)

    @cached_property
    def offset(self) -> Any:
        """(T,) or (T, Q): what `Auto` added to the weighted forecasts, before sorting quantiles."""
        return self._by_round(self._run.offsets, "offset", self._layered and bool(self.quantiles))

    @cached_property
    def next_weights(self) -> Any:
        """(K,) or (Q, K): the weights that the next round would get. With ``by``, a dict of them.

        `Auto`'s median is left out, because its weights depend on the forecasts.
        """
        ends = self.combiner()
        if isinstance(ends, Combiners):
            return {key: self._by_expert(ends[key].weights) for key in self._split.keys}
        return self._by_expert(ends.weights)

    @cached_property
    def repeated(self) -> Bools:
        """(T,): the rows that ``resume`` had counted already. Their predictions are NaN."""
        bounds = self._split.bounds
        first_new = np.repeat(bounds[:-1] + np.array(self._run.repeated, int), np.diff(bounds))
        return self._split.scatter(np.arange(bounds[-1]) < first_new)

    def combiner(self) -> Any:
        """A new `Combiner` that goes on where this history ended. With ``by``, a dict of them.

        With ``time``, the rows after a series' last outcome are not counted, so they can come back
        filled in.
        """
        ends = self._run.ends
        if not self._split.groups:
            return Combiner._of(ends.get(0))
        idle = {key: Combiner._of(live._core.copy()) for key, live in self._idle.items()}
        series = enumerate(self._split.keys)
        return Combiners(idle | {key: Combiner._of(ends.get(index)) for index, key in series})

    def compare(self, switches: int = 5) -> Comparison:
        """The figures behind `summary`."""
        return compare(self._scored(), self.experts, as_count(switches, "switches"))

    def summary(self, switches: int = 5) -> Summary:
        """The loss beside each expert's, the plain mean's and the best in hindsight.

        Args:
            switches: How often the best sequence of experts may switch, in each series.
        """
        what = f"{len(self.experts):,} forecasts over {len(self._given.y):,} rounds"
        if self._split.groups:
            what += f" of {len(self._split):,} series"
        title = f"Combination of {what} ({settings.describe(self._fresh._core)})"
        return replace(self.compare(switches).summary(), title=title)

    def plot(self, series: Hashable = None, quantile: float | None = None) -> Figure:
        """The weights over time, and each expert's cumulative loss less the combination's.

        Args:
            series: With ``by``, the series to show. The default is the first.
            quantile: The level whose weights to show. The default is the nearest to the median.
        """
        from ..plot import combining

        return combining.plot(self, series, quantile)

    @property
    def _loss(self) -> _core.Loss:
        return self._fresh._core.loss

    def _scored(self, rows: slice = slice(None)) -> Scored:
        rounds = range(len(self._given.y))[rows]
        return Scored(self._loss, self._given, self._split, self._run.predictions, rounds)

    def _by_round(self, values: Floats, name: str, layered: bool) -> Any:
        values, labels = self._split.scatter(values), self._given.labels
        if layered:
            return labels.table(values, self.quantiles or range(values.shape[1]))
        return labels.by_row(values[:, 0], name)

    def _by_expert(self, weights: Floats) -> Any:
        if self._layered and self.quantiles:
            return np.atleast_2d(weights)
        return replace(self._given.labels, columns=self.experts).by_column(weights, "weight")
