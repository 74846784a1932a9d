"""The definitions in mpmath, and random inputs of the kinds that break floating point."""

import functools
import math

import mpmath as mp
import numpy as np

ORDERS = [0, 1e-300, 1e-9, 0.01, 0.3, 0.5, 0.75, 0.9, 1 - 1e-9, 1 - 2**-53, 1]
ORDERS += [1 + 2**-52, 1 + 1e-6, 1.2, 2, 3.5, 40, 1e3, 1e7, 1e18, 1e305, math.inf]
KINDS = ["ordinary", "close", "zeros", "counts", "wide", "tail", "scaled", "peaked"]


def precisely(function):
    @functools.wraps(function)
    def at_700_digits(*arguments):
        with mp.workdps(700):
            return function(*arguments)

    return at_700_digits


def log_sum(logs):
    top = max(logs)
    return top + mp.log(mp.fsum(mp.exp(log - top) for log in logs if log - top > -3000))


def log_probabilities(values, logs):
    values = [mp.mpf(float(value)) if logs else mp.log(float(value)) for value in values]
    total = log_sum(values)
    return [value - total for value in values]


@precisely
def divergences(p, q, orders, logs=False):
    pairs = zip(log_probabilities(p, logs), log_probabilities(q, logs), strict=True)
    possible = [(a, b) for a, b in pairs if a > -mp.inf]
    shared = [(a, b) for a, b in possible if b > -mp.inf]

    def at(order):
        if not shared or (order >= 1 and len(shared) < len(possible)):
            return mp.inf
        if order == mp.inf:
            return max(a - b for a, b in shared)
        if order == 1:
            return mp.fsum(mp.exp(a) * (a - b) for a, b in shared if a > -3000)
        return log_sum([order * a + (1 - order) * b for a, b in shared]) / (order - 1)

    return [float(at(mp.mpf(order))) for order in orders]


@precisely
def entropies(p, orders, logs=False):
    possible = [a for a in log_probabilities(p, logs) if a > -mp.inf]

    def at(order):
        if order == mp.inf:
            return -max(possible)
        if order == 1:
            return -mp.fsum(mp.exp(a) * a for a in possible if a > -3000)
        return log_sum([order * a for a in possible]) / (1 - order)

    return [float(at(mp.mpf(order))) for order in orders]


def hard_pair(kind, rng, n):
    p, q = rng.dirichlet(np.ones(n), 2)
    nearby = p * (1 + 10 ** rng.uniform(-16, -1) * rng.normal(size=n))
    match kind:
        case "close":
            q = nearby * rng.choice([1, 3, 1e-7])
        case "zeros":
            q = [q, nearby][rng.integers(2)]
            p[1:] *= rng.random(n - 1) < 0.8
            q[:-1] *= rng.random(n - 1) < 0.8
        case "counts":
            p = np.ceil(p * 10 ** rng.uniform(1, 15))
            q = p * rng.integers(1, 4) + rng.integers(0, 2, n)
        case "wide":
            p, q = 10 ** rng.uniform(-323, 308, (2, n))
        case "tail":
            p = np.ceil(p * 1000)
            q = 3 * p
            p[0], q[0] = 10 ** rng.uniform(-300, -20, 2)
        case "scaled":
            p, q = p / p.max() * 1.7e308, [q, nearby][rng.integers(2)] * 1e-310
        case "peaked":
            p, q = 10 ** rng.uniform(-40, -5, (2, n))
            p[0] = q[0] = 1
    return p, q


def as_logits(values, rng):
    """Logs with any offset, and zeros written as people mask them."""
    with np.errstate(divide="ignore"):
        logs = np.log(values) * rng.choice([1, 1, 1, 1e3]) + rng.choice([0, 0, 5, -1e6])
    return np.where(values > 0, logs, rng.choice([-np.inf, -1e30, np.finfo(float).min]))


def assert_twelve_digits(found, truth, **context):
    np.testing.assert_allclose(found, truth, rtol=1e-12, atol=1e-318, err_msg=str(context))
    assert not np.signbit(found).any()
