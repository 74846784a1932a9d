"""What the simulations of model selection share: means over runs, as the sample grows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from .._summary import Summarised, Summary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

type Run = dict[str, tuple[NDArray[Any], Floats]]
"""For each method and round: the size of the model chosen after it, and its redundancy in nats."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One method's means over the runs, after each number of outcomes."""

    selected: Floats
    """The size of the chosen model."""
    risk: Floats
    """The cumulative risk in bits: the code length beyond that of the true distribution."""
    error: Floats
    """The standard error of ``risk``."""


def curves(runs: Iterable[Run]) -> dict[str, Curve]:
    sums: dict[str, list[Any]] = {}
    count = 0
    for run in runs:
        count += 1
        for method, (selected, redundancy) in run.items():
            risk = np.cumsum(redundancy) / math.log(2)
            own = sums.get(method, [0, 0, 0])
            sums[method] = [own[0] + selected, own[1] + risk, own[2] + risk**2]
    return {method: _curve(own, count) for method, own in sums.items()}


def _curve(sums: list[Any], runs: int) -> Curve:
    selected, risk, square = (total / runs for total in sums)
    return Curve(selected, risk, np.sqrt(np.maximum(square - risk**2, 0) / max(runs - 1, 1)))


@dataclass(frozen=True, repr=False, eq=False)
class LearningCurves(Summarised):
    """Several methods on data from each of several true distributions."""

    title: str
    size: str
    """What a model's size counts."""
    curves: dict[str, dict[str, Curve]]
    """By true distribution, and then by method."""
    draw_data: Sequence[Callable[[Axes], None]]
    """For each true distribution, a function that draws it with a sample."""

    def summary(self) -> Summary:
        """Each method at its last outcome."""
        rows = [
            (
                f"{truth}: {method}",
                f"{len(own.risk):,}",
                f"{own.selected[-1]:.2f}",
                f"{own.risk[-1]:.1f} ± {own.error[-1]:.1f}",
            )
            for truth, methods in self.curves.items()
            for method, own in methods.items()
        ]
        return Summary(self.title, ("truth: method", "n", f"mean {self.size}", "risk (bits)"), rows)

    def plot(self) -> Figure:
        """A column for each truth: typical data, the mean size chosen, and the cumulative risk."""
        from ..plot import style

        columns = len(self.curves)
        figure, panels = style.panels(3, columns)
        for column, (truth, methods) in enumerate(self.curves.items()):
            data, sizes, risks = panels[column::columns]
            self.draw_data[column](data)
            data.set_title(truth)
            for colour, (method, own) in enumerate(methods.items()):
                rounds, band = (
                    np.arange(1, len(own.risk) + 1),
                    (own.risk - own.error, own.risk + own.error),
                )
                style.line(sizes, rounds, own.selected, method, colour)
                style.line(risks, rounds, own.risk, method, colour)
                risks.fill_between(
                    rounds, *band, color=style.COLOURS[colour], alpha=0.15, linewidth=0
                )
            sizes.set_ylabel(f"mean {self.size} chosen")
            risks.set(xlabel="outcomes", ylabel="cumulative risk (bits)")
        style.legend(panels[2 * columns - 1])
        return figure
