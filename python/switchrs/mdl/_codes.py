"""Universal codes and their regret: the length less that of the best member in hindsight."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, as_count, as_vector
from .._core import mdl as core
from .._summary import Summarised, Summary
from ..divergence import renyi_entropy
from ._lengths import as_between, as_code_lengths, as_totals, is_whole, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Code(Summarised):
    """The ``length`` of some data under a universal code and its ``regret``, both in nats."""

    name: str
    length: float
    regret: float

    @property
    def bits(self) -> float:
        """The length in bits."""
        return self.length / math.log(2)

    def summary(self) -> Summary:
        """The length and the regret."""
        both = {"length": self.length, "regret": self.regret}
        rows = [(name, f"{nats:.6g}", f"{nats / math.log(2):.6g}") for name, nats in both.items()]
        return Summary(f"{self.name} code", ("", "nats", "bits"), rows)


@dataclass(frozen=True, repr=False, eq=False)
class SequentialCode(Code):
    """A code with each symbol's ``log_predictive``, and the regret after it in ``regrets``."""

    log_predictive: Floats
    regrets: Floats

    def plot(self) -> Figure:
        """The regret as the data come in."""
        from ..plot.mdl import plot_series

        counts = np.arange(1, len(self.regrets) + 1)
        return plot_series(counts, {"regret (nats)": {self.name: self.regrets}})


def multinomial_complexity(n: int, k: int) -> float:
    """The parametric complexity of ``n`` observations of ``k`` symbols, in nats.

    It is the log of the Shtarkov sum: the least worst-case regret that any code has. The value
    is exact, not asymptotic, and takes O(√n + k) time.
    """
    return core.multinomial_complexity(as_count(n, "n"), as_count(k, "k", least=1))


def nml_code(counts: object) -> Code:
    """The normalised maximum likelihood code, for a sequence with these counts of its symbols.

    Include a 0 for each possible symbol that did not occur.
    """
    values = _as_counts(counts)
    return _multinomial("NML", values, multinomial_complexity(int(values.sum()), len(values)))


def bayes_code(counts: object, concentration: float = 0.5) -> Code:
    """The Bayesian code with a symmetric Dirichlet prior: Jeffreys' at ½, and uniform at 1."""
    values, concentration = (
        _as_counts(counts),
        as_between(concentration, "concentration", 0, np.inf),
    )
    return _multinomial("Bayesian", values, core.dirichlet_regret(values, concentration))


def _as_counts(counts: object) -> Floats:
    values = as_vector(counts, "counts")
    if not len(values):
        raise ValueError("counts must have an entry for each symbol, but it is empty")
    require(values, is_whole(values) & (values >= 0), "counts", "a whole number from 0 up")
    return values


def _multinomial(name: str, counts: Floats, regret: float) -> Code:
    in_hindsight = float(counts.sum() * renyi_entropy(counts, 1.0)) if counts.any() else 0.0
    return Code(name, in_hindsight + regret, regret)


def mixture_code(loglik: object, code_lengths: object = None) -> Code:
    """The Bayesian code for a finite model, with the arguments of :func:`two_part`.

    The prior ``exp(−code_lengths)`` is not normalised, and the code is never the longer of the two.
    """
    totals = as_totals(loglik)
    lengths, best = as_code_lengths(code_lengths, len(totals)), float(totals.max())
    if best == -np.inf:
        raise ValueError("the data are impossible under every member")
    with np.errstate(over="ignore"):  # A member that far behind has no weight.
        regret = 0.0 - float(np.logaddexp.reduce(totals - best - lengths))
    return Code("Bayesian", regret - best, regret)


def plug_in_code(symbols: object, k: int, smoothing: float = 0.5) -> SequentialCode:
    """The code that predicts each of the ``symbols``, from 0 to ``k − 1``, by its past frequency.

    ``smoothing`` is added to every count. At 0 this is plain maximum likelihood, which starts
    uniform and then gives any new symbol an infinite length.
    """
    values, k = as_vector(symbols, "symbols"), as_count(k, "k", least=1)
    allowed = is_whole(values) & (values >= 0) & (values < k)
    require(values, allowed, "symbols", f"a whole number from 0 to {k - 1}")
    smoothing = as_between(smoothing, "smoothing", 0, 1e100, from_low=True)
    seen, past = _earlier_occurrences(values, k), np.arange(len(values), dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_predictive = np.log((seen + smoothing) / (past + k * smoothing))
    log_predictive[:1] = -math.log(k)
    regrets = np.cumsum(_growth(seen) - _growth(past) - log_predictive)
    length, regret = 0.0 - float(log_predictive.sum()), float(regrets[-1:].sum())
    return SequentialCode("Plug-in", length, regret, log_predictive, regrets)


def _earlier_occurrences(symbols: Floats, k: int) -> Floats:
    order = np.argsort(symbols.astype(np.min_scalar_type(k)), kind="stable")
    places = np.arange(len(symbols))
    run_starts = np.where(np.diff(symbols[order], prepend=-1) != 0, places, 0)
    seen = np.empty(len(symbols))
    seen[order] = places - np.maximum.accumulate(run_starts)
    return seen


def _growth(count: Floats) -> Floats:
    """How much ``c·log c`` grows from ``count`` to the next count."""
    growth: Floats = np.log1p(count) + count * np.log1p(1 / np.maximum(count, 1))
    return growth
