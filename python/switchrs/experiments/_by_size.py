"""What the experiments on MDL share: quantities measured at several sample sizes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, Indices, as_count
from .._summary import Summarised, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class BySize(Summarised):
    """Named ``series`` of one ``quantity``, with a value for each of the sample ``sizes``."""

    title: str
    quantity: str
    sizes: Indices
    series: dict[str, Floats]
    xscale: str = "log"
    yscale: str = "linear"

    def summary(self) -> Summary:
        """A row for each sample size."""
        rows = [
            (str(size), *(f"{values[row]:.4g}" for values in self.series.values()))
            for row, size in enumerate(self.sizes)
        ]
        return Summary(f"{self.title}: {self.quantity}", ("n", *self.series), rows)

    def plot(self) -> Figure:
        """Each series against the sample size."""
        from ..plot.mdl import plot_series

        scales = {"xscale": self.xscale, "yscale": self.yscale}
        return plot_series(self.sizes, {self.quantity: self.series}, title=self.title, **scales)


def measured(
    sizes: Iterable[int], largest: int, measure: Callable[[int], Mapping[str, float]]
) -> tuple[Indices, dict[str, Floats]]:
    """The sizes in order, and the series of what ``measure`` finds at each."""
    checked = sorted(as_count(size, "each size", least=1) for size in sizes)
    if not checked or checked[-1] > largest:
        raise ValueError(f"sizes must hold sample sizes up to {largest}, but it is {checked}")
    rows = [measure(size) for size in checked]
    return np.array(checked), {name: np.array([row[name] for row in rows]) for name in rows[0]}


def log_binomial(n: int, bias: float) -> Floats:
    """The log probability of each number of ones in ``n`` flips of a coin."""
    ones = np.arange(n + 1)
    log_factorials = np.vectorize(math.lgamma)(ones + 1)
    ways = log_factorials[-1] - log_factorials - log_factorials[::-1]
    logs: Floats = ways + ones * math.log(bias) + (n - ones) * math.log1p(-bias)
    return logs


def coins(biases: Floats) -> Floats:
    """A row of the probabilities of 0 and 1 for each bias."""
    return np.column_stack([1 - biases, biases])
