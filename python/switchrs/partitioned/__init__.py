"""`combine` and `changepoints` on a Dask data frame, whose series may lie across partitions."""

from importlib.util import find_spec

if find_spec("dask") is None:
    raise ImportError("switchrs.partitioned needs Dask: pip install 'dask[dataframe]'")

from .calls import changepoints, combine
from .results import PartitionedChangepoints, PartitionedCombination

__all__ = ["PartitionedChangepoints", "PartitionedCombination", "changepoints", "combine"]
