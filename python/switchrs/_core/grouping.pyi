import numpy as np
from numpy.typing import NDArray

from .._arrays import Indices

__all__ = ["runs"]

def runs(keys: NDArray[np.object_]) -> tuple[Indices, Indices]: ...
