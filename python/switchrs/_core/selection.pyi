from collections.abc import Callable, Sequence
from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats

__all__ = ["Selection", "first_order", "freeze_times", "scores"]

@final
class Selection:
    def __new__(cls, method: str, prior: Sequence[float] | None, shuffles: int) -> Self: ...
    def run(
        self,
        families: Sequence[object],
        threads: int | None,
        progress: Callable[[int], object] | None,
    ) -> tuple[list[float], float, list[float], dict[int, list[float]]]: ...
    def trace(self, families: Sequence[object]) -> tuple[Floats, Floats]: ...

def scores(families: Sequence[object], shuffles: int) -> Floats: ...
def first_order(rows: int) -> NDArray[np.uint32]: ...
def freeze_times(below: int) -> list[int]: ...
