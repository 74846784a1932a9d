"""`combine` and `changepoints` on a Dask data frame, whose series may lie across partitions."""

from .calls import changepoints, combine
from .results import PartitionedChangepoints, PartitionedCombination

__all__ = ["PartitionedChangepoints", "PartitionedCombination", "changepoints", "combine"]
