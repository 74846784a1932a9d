"""Theorem 3.1: what learning the switching rate costs, in nats and in seconds."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import rates
from .._arrays import Floats, Indices, as_count, as_number
from .._summary import Summarised, Summary
from ..schemes import FixedShare

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EXPERTS, _LEAD = 4, 2.0
_METHODS: dict[str, Callable[[int], rates.Rate | None]] = {
    "default": lambda _: None,
    "Learn-α": rates.LearnAlpha,
    "Refine-Online": lambda _: rates.RefineOnline(),
    "switching method": lambda _: rates.SwitchingMethod(),
}


@dataclass(frozen=True, repr=False)
class RateRegret(Summarised):
    """For each number of ``rounds``: regret to the best rate in hindsight, its bound, and time."""

    rounds: Indices
    regret: dict[str, Floats]
    bounds: dict[str, Floats]
    seconds: dict[str, Floats]

    def summary(self) -> Summary:
        rows = [
            (
                name,
                f"{regret[-1]:.2f}",
                f"{self.bounds[name][-1]:.2f}" if name in self.bounds else "",
                f"{self.seconds[name][-1]:.2g}",
            )
            for name, regret in self.regret.items()
        ]
        title = f"Regret to the best switching rate after {self.rounds[-1]:,} rounds"
        return Summary(title, ("method", "nats", "Theorem 3.1", "seconds"), rows)

    def plot(self) -> Figure:
        from ..plot import style

        figure, (top, bottom) = style.panels(2, sharex=True)
        for index, (name, regret) in enumerate(self.regret.items()):
            style.line(top, self.rounds, regret, name, index, marker="o", markersize=3)
            style.line(
                bottom, self.rounds, self.seconds[name], name, index, marker="o", markersize=3
            )
            if name in self.bounds:
                style.line(
                    top, self.rounds, self.bounds[name], f"{name} bound", index, linestyle="--"
                )
        top.set(ylabel="regret (nats)")
        bottom.set(xlabel="rounds", ylabel="seconds on one thread", xscale="log", yscale="log")
        style.legend(top)
        return figure


def rate_regret(
    rounds: Sequence[int] = (30, 100, 300, 1000, 3000, 10_000, 30_000),
    rate: float = 0.01,
    seed: int = 0,
) -> RateRegret:
    """Theorem 3.1: each way to learn the rate, on four experts whose best switches at ``rate``."""
    sizes = np.array(sorted(as_count(count, "rounds", least=3) for count in rounds))
    if not len(sizes):
        raise ValueError("rounds must hold at least one number of rounds")
    rng = np.random.default_rng(seed)
    jumps = (rng.random(sizes[-1]) < as_number(rate, "rate")) * rng.integers(1, _EXPERTS, sizes[-1])
    loglik = (
        rng.standard_normal((sizes[-1], _EXPERTS))
        + _LEAD * np.eye(_EXPERTS)[jumps.cumsum() % _EXPERTS]
    )
    best = np.array([_best_constant_rate(loglik[:size]) for size in sizes])
    regret, seconds = {}, {}
    for name, method in _METHODS.items():
        runs = np.array([_timed(method(size), loglik[:size]) for size in sizes.tolist()])
        regret[name], seconds[name] = best - runs[:, 0], runs[:, 1]
    half_log = np.log(sizes - 1) / 2
    bounds = {
        "Learn-α": half_log + 2.8,
        "Refine-Online": math.log2(3) * (half_log + np.log(np.log(sizes))) + 23.1,
    }
    return RateRegret(sizes, regret, bounds, seconds)


def _timed(rate: float | rates.Rate | None, loglik: Floats) -> tuple[float, float]:
    start = time.perf_counter()
    total = FixedShare(rate, self_switch=False).log_likelihood(loglik, threads=1)
    return total, time.perf_counter() - start


def _best_constant_rate(loglik: Floats) -> float:
    """Its log-likelihood, by a search over the log odds that zooms in."""
    odds = np.linspace(-25, 25, 101)
    for _ in range(6):
        totals = [_timed(1 / (1 + math.exp(-value)), loglik)[0] for value in odds]
        odds = odds[np.argmax(totals)] + np.linspace(-1, 1, 9) * (odds[1] - odds[0])
    return max(totals)
