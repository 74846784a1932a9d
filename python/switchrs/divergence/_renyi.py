"""Rényi divergence and entropy."""

from typing import Any

from .._arrays import as_floats, as_number
from .._core.divergence import short_divergence, short_entropy
from ._families import closed_form, is_parametric
from ._input import Call, flat, in_base, leading


def renyi_divergence(
    p: object,
    q: object,
    alpha: object,
    axis: int = -1,
    log_input: bool = False,
    base: float | None = None,
    *,
    threads: int | None = None,
) -> Any:
    """The Rényi divergence ``log(Σ P^α Q^(1−α)) / (α − 1)`` of ``p`` from ``q``.

    Args:
        p: Probabilities or counts along ``axis``, which are normalised exactly. Or a member of
            a family with a closed form: a frozen ``scipy.stats`` distribution, or one from
            ``switchrs.divergence``.
        q: The same. Arrays broadcast against each other, and labelled outcomes are matched.
        alpha: An order from 0 to ``inf``; 1 is Kullback-Leibler divergence. An array of orders
            shares the work, and its axes come first in the result.
        axis: The axis of the outcomes.
        log_input: Whether ``p`` and ``q`` hold natural logs, such as logits.
        base: The base of the logarithm in the result: 2 gives bits, and None nats.
        threads: The most threads to use, or None for all cores.

    Returns:
        A float, or one for each pair of distributions and each order. It is never negative or
        NaN, and is infinite if ``alpha`` ≥ 1 and ``q`` is 0 where ``p`` is not.
    """
    if _is_simple(alpha, axis, log_input, base, threads):
        value = short_divergence(p, q, alpha)  # type: ignore[arg-type]
        if value is not None:
            return value
    orders = as_floats(alpha, "alpha")
    if is_parametric(p) or is_parametric(q):
        if log_input is not False or axis != -1:
            raise ValueError("axis and log_input apply to arrays, not to parametric distributions")
        return leading(in_base(closed_form(p, q, flat(orders)), base), orders)
    call = Call(p, q, axis, log_input, threads)
    values = in_base(call.core.renyi_divergence(flat(orders)), base)
    return call.by_order(values, orders, "divergence")


def renyi_entropy(
    p: object,
    alpha: object,
    axis: int = -1,
    log_input: bool = False,
    base: float | None = None,
    *,
    threads: int | None = None,
) -> Any:
    """The Rényi entropy ``log(Σ P^α) / (1 − α)`` of probabilities, counts or logs.

    Order 0 is the log of the number of possible outcomes, 1 is Shannon entropy, and ``inf`` is
    min-entropy. The arguments are those of :func:`renyi_divergence`.
    """
    if _is_simple(alpha, axis, log_input, base, threads):
        value = short_entropy(p, alpha)  # type: ignore[arg-type]
        if value is not None:
            return value
    orders = as_floats(alpha, "alpha")
    call = Call(p, p, axis, log_input, threads)
    return call.by_order(in_base(call.core.renyi_entropy(flat(orders)), base), orders, "entropy")


def _is_simple(
    alpha: object, axis: object, log_input: object, base: object, threads: object
) -> bool:
    """Whether the options allow the route that skips conversions, which dominate small calls."""
    defaults = log_input is False and base is None and threads is None
    return defaults and type(axis) is int and axis == -1 and isinstance(alpha, (float, int))


def pairwise(
    p: object,
    q: object,
    alpha: float,
    *,
    log_input: bool = False,
    base: float | None = None,
    threads: int | None = None,
) -> Any:
    """The divergence of every row of ``p`` from every row of ``q``, as a matrix.

    It runs at the speed of a matrix product, and is as accurate as :func:`renyi_divergence`,
    because close pairs are redone. A data frame ``p`` gives a frame with its index, and with the
    index of ``q`` as the columns.
    """
    call = Call(p, q, -1, log_input, threads)
    for side in (call.p, call.q):
        if side.values.ndim != 2:
            raise ValueError(
                f"{side.name} must have one distribution in each row, "
                f"but its shape is {side.values.shape}"
            )
    values = in_base(call.core.pairwise(as_number(alpha, "alpha")), base)
    if call.p.labels.library is None:
        return values
    return call.p.labels.table(values, call.q.names(0) or range(values.shape[1]))
