"""The result of a few rounds of plain arrays, whose parts would take longer to build than it."""

from functools import cached_property

from .._arrays import Floats
from .._core import combine as _core
from .._tables import Split
from .inputs import Inputs, from_arrays
from .live import Combiner
from .result import Combination, Run


class SmallCombination(Combination):
    """A `Combination` that builds each part when it is first needed."""

    _layered = False

    def __init__(
        self, y: object, forecasts: object, found: tuple[Floats, Floats, Floats, _core.Combiners]
    ) -> None:
        self._arguments, self._found, self._idle = (y, forecasts), found, {}
        self.prediction = found[0].ravel()

    @cached_property
    def _given(self) -> Inputs:  # type: ignore[override]
        return from_arrays(*self._arguments, None)

    @cached_property
    def _split(self) -> Split:  # type: ignore[override]
        return Split.whole(len(self._found[0]))

    @cached_property
    def _fresh(self) -> Combiner:  # type: ignore[override]
        return Combiner._of(self._found[3].get(0))

    @cached_property
    def _run(self) -> Run:  # type: ignore[override]
        return Run(*self._found, [0])
