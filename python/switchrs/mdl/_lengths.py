"""Code lengths of a model's members, and the checks of the arguments that go with them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, as_floats, as_number, as_vector

# The sum of 2^(−log* n) over all n, rounded up so that Kraft's inequality holds.
_LOG_STAR_SUM = 2.8651085


def integer_code_length(n: object) -> Any:
    """The length in nats of Rissanen's universal code for an integer from 1 up, or for an array.

    In bits it is ``log₂ 2.8651 + log₂ n + log₂ log₂ n + …``, over the positive terms.
    """
    if isinstance(n, int) and not isinstance(n, bool) and n >= 1:
        term = np.asarray(math.log2(n))
    else:
        values = as_floats(n, "n")
        require(values, is_whole(values) & (values >= 1), "n", "a whole number from 1 up")
        term = np.log2(values)
    bits = np.full(term.shape, math.log2(_LOG_STAR_SUM))
    while term.any():
        bits += term
        term = np.log2(np.maximum(term, 1))
    return bits * math.log(2) if bits.ndim else float(bits) * math.log(2)


def is_whole(values: Floats) -> NDArray[np.bool_]:
    whole: NDArray[np.bool_] = np.isfinite(values) & (values == np.floor(values))
    return whole


def require(values: Floats, allowed: NDArray[np.bool_], name: str, rule: str) -> None:
    """Names the first value that is not allowed."""
    if not allowed.all():
        place = np.argwhere(~np.atleast_1d(allowed))[0].tolist() if values.ndim else []
        raise ValueError(f"{name}{place or ''} is {values[tuple(place)]}, but must be {rule}")


def as_code_lengths(code_lengths: object, members: int | None = None) -> Floats:
    """One length for each member. None stands for the uniform code."""
    if code_lengths is None and members:
        return np.full(members, math.log(members))
    lengths = as_vector(code_lengths, "code_lengths")
    if members is not None and len(lengths) != members:
        raise ValueError(f"code_lengths has {len(lengths)} entries, for {members} members")
    require(lengths, lengths >= 0, "code_lengths", "at least 0, as minus the log of a prior is")
    if not np.isfinite(lengths).any():
        raise ValueError("code_lengths must have a finite entry")
    return lengths


def as_totals(loglik: object) -> Floats:
    """Each member's log-likelihood, from that or from a table of rounds × members."""
    values = as_floats(loglik, "loglik")
    if values.ndim not in (1, 2) or not values.shape[-1]:
        shapes = "(members,) or (rounds, members)"
        raise ValueError(f"loglik must have shape {shapes}, but it has {values.shape}")
    require(values, values < np.inf, "loglik", "a number or -inf")
    with np.errstate(over="ignore"):
        # NumPy sums pairwise only along a contiguous axis.
        totals: Floats = np.asfortranarray(np.atleast_2d(values)).sum(axis=0)
    require(totals, totals < np.inf, "the total of loglik", "a number or -inf")
    return totals


def as_lambda(lam: object) -> float:
    return as_between(lam, "lam", 1, math.inf, from_low=True)


def as_between(
    value: object, name: str, low: float, high: float, *, from_low: bool = False
) -> float:
    number = as_number(value, name)
    if not (low < number < high or (from_low and number == low)):
        interval = f"{'[' if from_low else '('}{low:g}, {high:g})"
        raise ValueError(f"{name} must be in {interval}, but it is {number}")
    return number
