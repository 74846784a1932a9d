"""The two-part and λ-MDL estimators, and the index of resolvability that bounds their risk."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats, as_count, as_number
from .._frames import Labels
from .._summary import Summarised, Summary
from ..divergence import renyi_divergence
from ._lengths import as_code_lengths, as_lambda, as_totals, integer_code_length

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Summarised):
    """The member ``index`` that minimises ``lam·code_lengths − log_likelihoods``."""

    index: int
    code_lengths: Floats
    log_likelihoods: Floats
    lam: float
    names: tuple[Hashable, ...] | None = None

    @property
    def best(self) -> Hashable:
        """The chosen member's column name, or else its index."""
        return self._name(self.index)

    @property
    def length(self) -> float:
        """The length in nats of the two-part code: the member, then the data with its help."""
        return float(self.code_lengths[self.index] - self.log_likelihoods[self.index])

    @property
    def bits(self) -> float:
        """The same in bits."""
        return self.length / math.log(2)

    @property
    def regret(self) -> float:
        """The length less that of the data under the likeliest member that was considered."""
        lost = self.log_likelihoods.max() - self.log_likelihoods[self.index]
        return float(self.code_lengths[self.index] + lost)

    @property
    def criterion(self) -> Floats:
        """What is minimised, for each member."""
        return _criterion(self.code_lengths, self.log_likelihoods, self.lam)

    def _name(self, index: int) -> Hashable:
        return index if self.names is None else self.names[index]

    def summary(self) -> Summary:
        """The best few members."""
        columns = self.code_lengths, 0.0 - self.log_likelihoods, self.criterion
        rows = [
            (str(self._name(index)), *(f"{column[index]:.6g}" for column in columns))
            for index in _ranking(self.criterion, self.code_lengths)[:_SHOWN]
        ]
        title = f"MDL with λ = {self.lam:g} selects {self.best} of {len(self.criterion)} members"
        return Summary(title, ("member", "its code", "data's code", "criterion"), rows)

    def plot(self) -> Figure:
        """The two parts of the criterion for each member."""
        from ..plot.mdl import plot_trade_off

        parts = {"λ × its code": self.lam * self.code_lengths, "data's code": -self.log_likelihoods}
        return plot_trade_off(parts, self.index, "nats")


def _ranking(criterion: Floats, code_lengths: Floats) -> list[int]:
    """Ties go to the shorter code, and then to the lower index."""
    return list(np.lexsort((code_lengths, criterion)).tolist())


def _criterion(lengths: Floats, totals: Floats, lam: float) -> Floats:
    with np.errstate(over="ignore"):
        return lam * lengths - totals


def _estimate(
    lengths: Floats, totals: Floats, lam: float, names: tuple[Hashable, ...] | None = None
) -> Estimate:
    criterion = _criterion(lengths, totals, lam)
    if criterion.min() == np.inf:
        raise ValueError("the data are impossible under every member that has a finite code")
    index = int(np.where(criterion == criterion.min(), lengths, np.inf).argmin())
    return Estimate(index, lengths.copy(), totals, lam, names)


def two_part(loglik: object, code_lengths: object = None, *, lam: float = 1.0) -> Estimate:
    """The member of a finite model that minimises ``lam·L(p) − log p(data)``.

    Args:
        loglik: Each member's log-likelihood, or a table of rounds × members. Members are fixed
            distributions, so parameters that were fitted to the data must be in their codes.
        code_lengths: ``L(p)`` in nats, uniform by default.
        lam: 1 gives the shortest two-part code. Above 1 it is λ-MDL, which provably converges.
    """
    totals = as_totals(loglik)
    lengths = as_code_lengths(code_lengths, len(totals))
    return _estimate(lengths, totals, as_lambda(lam), Labels.of(loglik).columns)


def _universal(index: int) -> float:
    return float(integer_code_length(index + 1))


def two_part_countable(
    log_likelihood: Callable[[int], float],
    max_log_likelihood: float,
    code_length: Callable[[int], float] = _universal,
    *,
    lam: float = 1.0,
    limit: int = 100_000,
) -> Estimate:
    """The exact minimiser over the members 0, 1, 2, … of an infinite model.

    The search ends when a member's code alone rules it out, and with it all later ones.

    Args:
        log_likelihood: The log-likelihood of the data under the member with a given index.
        max_log_likelihood: An upper bound on that. The tighter it is, the sooner the search ends.
        code_length: A member's code length, which must not fall as the index grows. The default
            is the universal code for the index plus 1.
        lam: As in :func:`two_part`.
        limit: The most members to try before giving up with a ValueError.
    """
    lam, ceiling = as_lambda(lam), as_number(max_log_likelihood, "max_log_likelihood")
    lengths: list[float] = []
    totals: list[float] = []
    best, previous = math.inf, 0.0
    for index in range(as_count(limit, "limit", least=1) + 1):
        length = as_number(code_length(index), f"code_length({index})")
        if not length >= previous:
            raise ValueError(f"code_length({index}) is {length}, but must be at least {previous}")
        if index and lam * length - ceiling >= best:
            return _estimate(np.array(lengths), np.array(totals), lam)
        total = as_number(log_likelihood(index), f"log_likelihood({index})")
        if not total <= ceiling + 1e-9 * abs(ceiling) < math.inf:
            bound = f"at most a finite max_log_likelihood, which is {ceiling}"
            raise ValueError(f"log_likelihood({index}) is {total}, but must be {bound}")
        lengths.append(length)
        totals.append(total)
        best, previous = min(best, lam * length - total), length
    raise ValueError(
        f"a member beyond the first {limit} could still be best. "
        "Give a tighter max_log_likelihood, or raise limit"
    )


@dataclass(frozen=True, repr=False, eq=False)
class Resolvability(Summarised):
    """The least ``value`` of ``complexities + divergences``, which the member ``index`` attains."""

    value: float
    index: int
    complexities: Floats
    divergences: Floats

    def summary(self) -> Summary:
        """The index and its two parts."""
        parts = f"{self.complexities[self.index]:.6g} + {self.divergences[self.index]:.6g}"
        return Summary(
            f"Index of resolvability: {self.value:.6g} nats for each observation",
            remarks=[f"Member {self.index} attains it: complexity + divergence = {parts}."],
        )

    def plot(self) -> Figure:
        """Complexity and divergence for each member."""
        from ..plot.mdl import plot_trade_off

        parts = {"complexity": self.complexities, "divergence": self.divergences}
        return plot_trade_off(parts, self.index, "nats/observation")


def resolvability(
    truth: object, model: object, n: int, code_lengths: object = None, *, lam: float = 1.0
) -> Resolvability:
    """The index of resolvability ``min lam·L(p)/n + KL(truth‖p)`` over the members of a model.

    For ``lam`` above 1 it bounds the expected divergence of order ``1 − 1/lam`` from the truth to
    the λ-MDL estimate on ``n`` observations (Corollary 1.1). ``model`` has a distribution in each
    row, or is a parametric distribution with a vector of parameters.
    """
    divergences = np.asarray(renyi_divergence(truth, model, 1.0))
    if divergences.ndim != 1 or not divergences.size:
        raise ValueError("truth must be one distribution, and model must have one in each row")
    lengths = as_code_lengths(code_lengths, len(divergences))
    complexities = as_lambda(lam) * lengths / as_count(n, "n", least=1)
    index = int((complexities + divergences).argmin())
    value = float(complexities[index] + divergences[index])
    return Resolvability(value, index, complexities, divergences)
