"""The forecast of a mixture of autoregressions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._arrays import Floats
from .._summary import Summarised, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Summarised):
    """The next values of a series, with the ends of their central intervals at ``level``."""

    lower: Floats
    upper: Floats
    mean: Floats
    level: float

    def summary(self) -> Summary:
        """The first steps."""
        steps = enumerate(zip(self.mean[:24], self.lower, self.upper, strict=False), 1)
        rows = [(str(step), *(f"{value:.6g}" for value in values)) for step, values in steps]
        title = f"Forecast of {len(self.mean):,} steps, with {100 * self.level:g}% intervals"
        return Summary(title, ("step", "mean", "lower", "upper"), rows)

    def plot(self) -> Figure:
        """The means inside their intervals."""
        from ..plot import selection

        return selection.forecast(self)
