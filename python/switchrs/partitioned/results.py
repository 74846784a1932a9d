"""Results that stay on the cluster until they are asked for."""

import copy
from collections.abc import Hashable, Mapping
from typing import Any, Self

import dask.dataframe as dd
from dask.base import compute

from .._summary import Summarised, Summary
from ..combining import Combiner, Combiners
from .plan import Plan


class _Partitioned(Summarised):
    _title: str

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @property
    def frame(self) -> Any:
        """The input as a lazy Dask frame, in the same partitions and order, with new columns."""
        return self._plan.frame

    @property
    def parts(self) -> list[Any]:
        """For each group of whole series, the ``dask.delayed`` result of a call in memory."""
        return self._plan.parts

    def persist(self) -> Self:
        """Runs now and keeps the results on the cluster, so that no later field runs it again."""
        kept = copy.copy(self)
        kept._plan = self._plan.persisted()
        return kept

    def summary(self) -> Summary:
        """What will be computed. This computes nothing."""
        added = ", ".join(self._plan.added.values())
        title = f"{self._title} in {len(self.parts):,} Dask partitions"
        return Summary(title, remarks=[f"frame adds the columns {added}."])

    def _named(self, start: str) -> Any:
        """The column of that name, or those that start with it, by the rest of their names."""
        added = self._plan.added
        if start in added:
            return self.frame[added[start]].rename(start)
        prefix = f"{start}_"
        names = {
            own: name.removeprefix(prefix) for name, own in added.items() if name.startswith(prefix)
        }
        return self.frame[list(names)].rename(columns=names)


class PartitionedCombination(_Partitioned):
    """What `switchrs.combine` returns for a Dask frame."""

    _title = "Combination"

    def __init__(self, plan: Plan, saved: Mapping[Hashable, Combiner]) -> None:
        super().__init__(plan)
        self._saved = saved

    @property
    def prediction(self) -> Any:
        """A lazy series, or a frame with a column for each quantile or class."""
        return self._named("prediction")

    @property
    def weights(self) -> Any:
        """A lazy frame with a column for each expert, or for each expert and quantile."""
        return self._named("weight")

    @property
    def offset(self) -> Any:
        """What `Auto` added to the weighted forecasts, as a lazy series or frame."""
        return self._named("offset")

    def combiner(self) -> Combiners:
        """Computes where every series ended, for ``resume=``."""
        parts = compute(*(part.combiner() for part in self.parts))
        ends = {key: live for part in parts for key, live in part.items()}
        idle = {key: copy.copy(live) for key, live in self._saved.items() if key not in ends}
        return Combiners(idle | ends)


class PartitionedChangepoints(_Partitioned):
    """What `switchrs.changepoints` returns for a Dask frame."""

    _title = "Changes"

    @property
    def probability(self) -> Any:
        """A lazy series: for each row, the probability that it is the first of a new segment."""
        return self._named("probability")

    @property
    def fitted(self) -> Any:
        """Each row's fitted value, as a lazy series or frame."""
        return self._named("fitted")

    @property
    def changes(self) -> Any:
        """A lazy frame of all changes: the series, the time, ``location`` and ``confidence``."""
        # Where Dask does not know a key's categories, the empty result has another type for it.
        changes = [part.changes for part in self.parts]
        return dd.from_delayed(changes, self._plan.empty.changes, verify_meta=False)
