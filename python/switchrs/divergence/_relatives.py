"""The measures that Rényi divergence determines or bounds, as chapter 6 defines them.

The options of each are those of :func:`switchrs.renyi_divergence`.
"""

from typing import Any, NamedTuple

import numpy as np

from .._arrays import as_number
from ._input import Call, in_base
from ._renyi import renyi_divergence


def kullback_leibler(
    p: object, q: object, axis: int = -1, log_input: bool = False, base: float | None = None
) -> Any:
    """``Σ P log(P/Q)``, the divergence of order 1."""
    return renyi_divergence(p, q, 1.0, axis, log_input, base)


def bhattacharyya(
    p: object, q: object, axis: int = -1, log_input: bool = False, base: float | None = None
) -> Any:
    """The Bhattacharyya distance ``−log Σ √(PQ)``, half the divergence of order ½."""
    return renyi_divergence(p, q, 0.5, axis, log_input, base) / 2


def squared_hellinger(p: object, q: object, axis: int = -1, log_input: bool = False) -> Any:
    """``Σ (√P − √Q)²``, from 0 to 2. Some authors halve it."""
    return -2 * _expm1(-bhattacharyya(p, q, axis, log_input))


def chi_squared(p: object, q: object, axis: int = -1, log_input: bool = False) -> Any:
    """``Σ (P − Q)²/Q``."""
    return _expm1(renyi_divergence(p, q, 2.0, axis, log_input))


def _expm1(values: Any) -> Any:
    with np.errstate(over="ignore", under="ignore"):
        return float(np.expm1(values)) if isinstance(values, float) else np.expm1(values)


def total_variation(p: object, q: object, axis: int = -1, log_input: bool = False) -> Any:
    """``Σ |P − Q|``, from 0 to 2. Half of it is the largest gap in an event's probability."""
    call = Call(p, q, axis, log_input, None)
    return call.labelled(call.core.total_variation(), "total_variation")


def tilted(p: object, q: object, alpha: float, axis: int = -1, log_input: bool = False) -> Any:
    """The probabilities ``P_α ∝ P^α Q^(1−α)`` on the outcomes that both distributions allow.

    They run from Q at order 0 to P at order 1. Where there is no such distribution, because the
    divergence is infinite, this raises ValueError.
    """
    call = Call(p, q, axis, log_input, None)
    values = np.moveaxis(call.core.tilted(as_number(alpha, "alpha")), -1, call.axis)
    if values.shape != call.p.values.shape:
        return values
    labels = call.p.labels
    return labels.by_row(values, "probability") if values.ndim == 1 else labels.table(values)


class Chernoff(NamedTuple):
    """Chernoff information, and the order that attains it: ½ if every order does."""

    value: Any
    order: Any


def chernoff_information(
    p: object, q: object, axis: int = -1, log_input: bool = False, base: float | None = None
) -> Chernoff:
    """The supremum of ``(1 − α)·D_α`` over 0 < α < 1, with its order.

    It is the best exponent at which the error probability of a test between ``p`` and ``q`` can
    fall with the number of observations.
    """
    call = Call(p, q, axis, log_input, None)
    both = call.core.chernoff_information()
    value = call.labelled(in_base(both[..., 0], base), "chernoff_information")
    return Chernoff(value, call.labelled(both[..., 1], "order"))
