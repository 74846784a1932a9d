"""Conditions on a finite model's code lengths, under which MDL converges.

The conditions of chapter 5 ask for one constant ``b`` that serves every sample size. A finite
model at one size always has some, so each check gives the least: see whether it grows with n.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._arrays import Floats, as_count, as_floats, as_number
from .._summary import Summarised, Summary
from ..divergence import pairwise
from ._lengths import as_between, as_code_lengths

_ROUNDING = 1e-12
_PAIRS_AT_ONCE = 1 << 20


@dataclass(frozen=True, repr=False)
class Check(Summarised):
    """The least constant ``value`` for which a condition holds, and the ``bound`` asked of it."""

    condition: str
    value: float
    bound: float

    @property
    def holds(self) -> bool:
        """Whether the value is within the bound, up to rounding."""
        return self.value <= self.bound * (1 + _ROUNDING) and math.isfinite(self.value)

    def __bool__(self) -> bool:
        return self.holds

    def summary(self) -> Summary:
        """The verdict."""
        if self.bound == math.inf:
            return Summary(f"{self.condition} needs a bound of at least {self.value:.6g}")
        verdict, sign = ("holds", "≤") if self.holds else ("fails", ">")
        return Summary(f"{self.condition} {verdict}: {self.value:.6g} {sign} {self.bound:.6g}")


def _check(condition: str, log_value: float, bound: object) -> Check:
    bound = as_number(bound, "bound")
    if not bound >= 0:
        raise ValueError(f"bound must be at least 0, but it is {bound}")
    with np.errstate(over="ignore", under="ignore"):
        return Check(condition, float(np.exp(log_value)), bound)


def _log_mass(lengths: Floats) -> float:
    with np.errstate(under="ignore"):
        return float(np.log(np.exp(lengths.min() - lengths).sum()) - lengths.min())


def kraft(code_lengths: object) -> Check:
    """Kraft's inequality ``Σ exp(−L) ≤ 1``, which says that a code with these lengths exists."""
    return _check("Kraft's inequality", _log_mass(as_code_lengths(code_lengths)), 1.0)


def light_tails(code_lengths: object, lam: float = 2.0, *, bound: float = math.inf) -> Check:
    """The light-tails condition (5.4): ``Σ exp(−L/lam) ≤ bound``, for ``lam`` above 1."""
    scaled = as_code_lengths(code_lengths) / as_between(lam, "lam", 1, math.inf)
    return _check("The light-tails condition", _log_mass(scaled), bound)


def condition_5_1(
    model: object,
    n: int,
    code_lengths: object = None,
    *,
    alpha: float = 0.5,
    beta: float = 2.0,
    c1: float = 0.5,
    c2: float = 2.0,
    k: float | None = None,
    bound: float = math.inf,
) -> Check:
    """Condition 5.1 at sample size ``n``, for a ``model`` with a distribution in each row.

    Against a member r, a member p can mislead if ``c1·D_alpha(p‖r) < (L(p) − L(r))/n <
    c2·D_beta(p‖r)``. For every r and ε > 0, those with ``D_alpha(p‖r) ≥ ε`` must have a prior mass
    of at most ``bound·exp(−k·n·ε)``. The default ``k`` is ``alpha·c1``, as in Lemma 5.1.
    """
    members, n = as_floats(model, "model"), as_count(n, "n", least=1)
    if members.ndim != 2 or not len(members):
        raise ValueError(f"model must have a distribution in each row, not shape {members.shape}")
    lengths = as_code_lengths(code_lengths, len(members))
    alpha, beta = as_between(alpha, "alpha", 0, 1), as_between(beta, "beta", 1, math.inf)
    c1, c2 = as_between(c1, "c1", 0, 1), as_between(c2, "c2", 1, math.inf)
    rate = n * (alpha * c1 if k is None else as_between(k, "k", 0, math.inf))
    references, log_value = np.flatnonzero(np.isfinite(lengths)), -math.inf
    for block in np.array_split(references, 1 + len(members) ** 2 // _PAIRS_AT_ONCE):
        low, high = (pairwise(members, members[block], order) for order in (alpha, beta))
        extra = (lengths[:, None] - lengths[block]) / n
        misleads = (c1 * low < extra) & (extra < c2 * high)
        log_prior = np.where(misleads, -lengths[:, None], -np.inf)
        log_value = max(log_value, _log_constant(log_prior, np.where(misleads, low, 0), rate))
    return _check("Condition 5.1", log_value, bound)


def _log_constant(log_prior: Floats, distance: Floats, rate: float) -> float:
    """The largest ``log prior(distance ≥ ε) + rate·ε``, over the columns and their positive ε."""
    farthest_first = np.argsort(-distance, axis=0)
    distance = np.take_along_axis(distance, farthest_first, axis=0)
    log_mass = np.logaddexp.accumulate(np.take_along_axis(log_prior, farthest_first, axis=0))
    return float(np.max(log_mass + rate * distance, where=distance > 0, initial=-np.inf))
