"""Theorem 1.4: λ-MDL converges at least as fast as the index of resolvability."""

import math
from collections.abc import Iterable

import numpy as np

from .. import mdl
from .._arrays import Floats
from ..divergence import renyi_divergence
from ..mdl._lengths import as_between
from ._by_size import BySize, coins, log_binomial, measured

_DIGITS = 10
_NEGLIGIBLE_LOG = -40.0


def mdl_convergence(
    sizes: Iterable[int] = (4, 16, 64, 256, 1024, 4096, 16_384),
    bias: float = 1 / 3,
    lam: float = 2.0,
) -> BySize:
    """Theorem 1.4 and Corollary 1.1: the risk of λ-MDL, below both of its bounds.

    The model holds the coins whose bias has up to 10 binary digits, with longer codes for more
    digits, so the true ``bias`` need not be in it. The risk is the expected divergence of order
    ``1 − 1/lam``, summed over the number of ones and not simulated.
    """
    bias, lam = as_between(bias, "bias", 0, 1), as_between(lam, "lam", 1, math.inf)
    by_size = measured(sizes, 10**6, lambda n: _risk_and_bounds(n, bias, lam))
    title = f"Theorem 1.4, with λ = {lam:g}"
    return BySize(title, "expected divergence (nats)", *by_size, yscale="log")


def _dyadic_coins() -> tuple[Floats, Floats]:
    """The coins, and codes that give the number of digits and then all digits but the last."""
    digits = np.repeat(np.arange(1, _DIGITS + 1), 2 ** np.arange(_DIGITS))
    biases = (2 * np.arange(1, 2**_DIGITS) + 1) / 2.0**digits - 1
    return coins(biases), mdl.integer_code_length(digits) + (digits - 1) * math.log(2)


def _risk_and_bounds(n: int, bias: float, lam: float) -> dict[str, float]:
    (model, lengths), truth = _dyadic_coins(), np.array([1 - bias, bias])
    log_ratios, log_chances = np.log(model / truth), log_binomial(n, bias)
    likely = np.flatnonzero(log_chances > _NEGLIGIBLE_LOG)
    found = (mdl.two_part(log_ratios @ [n - ones, ones], lengths, lam=lam) for ones in likely)
    chosen, criteria = zip(*((each.index, each.criterion.min()) for each in found), strict=True)
    chances = np.exp(log_chances[likely])
    return {
        "risk of λ-MDL": chances @ renyi_divergence(truth, model[list(chosen)], 1 - 1 / lam),
        "bound of Theorem 1.4": chances @ criteria / n,
        "resolvability bound": mdl.resolvability(truth, model, n, lengths, lam=lam).value,
    }
