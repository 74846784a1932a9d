"""Rényi divergence beside SciPy and NumPy, on one thread."""

from functools import partial

import numpy as np
from scipy import special, stats

import switchrs as sw
from harness import race

SIZES = (10, 1000, 10**6)
ORDERS = (0.5, 0.9, 2.0, 3.5)
race = partial(race, budget=0.25)


def distributions(*shape):
    return np.random.default_rng(0).dirichlet(np.ones(shape[-1]), (2, *shape[:-1]))


def ours(p, q, alpha, **options):
    # Small inputs never use threads, and their usual call names no option.
    if p.size > 10**4:
        options["threads"] = 1
    return partial(sw.renyi_divergence, p, q, alpha, **options)


def with_scipy(p, q, alpha):
    if alpha == 1:
        return "`stats.entropy`", lambda: stats.entropy(p, q, axis=-1)
    return (
        "`logsumexp` formula",
        lambda: special.logsumexp(alpha * np.log(p) + (1 - alpha) * np.log(q), -1) / (alpha - 1),
    )


def with_numpy(p, q, alpha):
    if alpha == 1:
        return "NumPy formula", lambda: (p * np.log(p / q)).sum(-1)
    return "NumPy formula", lambda: np.log((p**alpha * q ** (1 - alpha)).sum(-1)) / (alpha - 1)


def bench_ordinary():
    for n in SIZES:
        p, q = distributions(n)
        for alpha in (1.0, *ORDERS):
            work, call = f"n = {n:,}, order {alpha:g}", ours(p, q, alpha)
            yield race(work, call, *with_scipy(p, q, alpha), 3)
            yield race(work, call, *with_numpy(p, q, alpha), 1.5)


def bench_close():
    for n in SIZES:
        p, noise = distributions(n)
        q = (1 - 1e-6) * p + 1e-6 * noise
        for alpha in (1.0, 0.5, 3.5):
            work = f"close, n = {n:,}, order {alpha:g}"
            yield race(work, ours(p, q, alpha), *with_scipy(p, q, alpha), 1.5)


def bench_orders():
    orders = np.linspace(0.05, 5, 100)
    for n in SIZES:
        p, q = distributions(n)
        calls = [ours(p, q, order) for order in orders.tolist()]
        separately = partial(lambda calls: [call() for call in calls], calls)
        yield race(f"100 orders, n = {n:,}", ours(p, q, orders), "our 100 calls", separately, 2)


def bench_pairwise():
    def formula(p, q, alpha):
        if alpha == 0.5:
            return -2 * np.log(np.sqrt(p) @ np.sqrt(q).T)
        if alpha == 1:
            return (p * np.log(p)).sum(1)[:, None] - p @ np.log(q).T
        return np.log(p**alpha @ (q ** (1 - alpha)).T) / (alpha - 1)

    for rows, n, alpha in [
        (1000, 100, 0.5),
        (1000, 100, 1),
        (1000, 100, 3),
        (300, 3000, 0.5),
        (2000, 7, 0.5),
    ]:
        p, q = distributions(rows, n)
        yield race(
            f"{rows:,}² pairs, n = {n:,}, order {alpha:g}",
            partial(sw.divergence.pairwise, p, q, alpha, threads=1),
            "NumPy product",
            partial(formula, p, q, alpha),
            1 / 1.5 if (n, alpha) == (100, 0.5) else None,
        )


def bench_other_shapes():
    for rows, n in [(100_000, 3), (100_000, 10), (10_000, 50), (30, 50_000)]:
        p, q = distributions(rows, n)
        for alpha in (1.0, 0.9):
            work, call = f"{rows:,} rows, n = {n:,}, order {alpha:g}", ours(p, q, alpha)
            yield race(work, call, *with_scipy(p, q, alpha))
            yield race(work, call, *with_numpy(p, q, alpha))
    p, q = distributions(10**6)
    yield race("n = 1,000,000, order 1.0001", ours(p, q, 1.0001), *with_scipy(p, q, 1.0001))
    entropy = partial(sw.renyi_entropy, p, 1, threads=1)
    yield race("entropy, n = 1,000,000", entropy, "`stats.entropy`", lambda: stats.entropy(p))
    x, y = np.random.default_rng(0).normal(0, 3, (2, 30, 50_000))

    def from_logits():
        log_p, log_q = special.log_softmax(x, -1), special.log_softmax(y, -1)
        return (np.exp(log_p) * (log_p - log_q)).sum(-1)

    call = ours(x, y, 1.0, log_input=True)
    yield race("30 rows of 50,000 logits, order 1", call, "`log_softmax` formula", from_logits)


def bench_complexity():
    """Each step multiplies √n or k by 10, so the time should grow about tenfold."""
    for small, large in [((10**9, 2), (10**11, 2)), ((10**9, 10**5), (10**9, 10**6))]:
        calls = [partial(sw.mdl.multinomial_complexity, *size) for size in (small, large)]
        work, peer = (f"complexity, n = {n:.0e}, k = {k:,}" for n, k in (small, large))
        yield race(work, calls[0], peer, calls[1], check=None)
