"""Learned switching rates."""

import itertools
from functools import partial

import numpy as np

import loops
import switchrs as sw
from bench_schemes import RATE, mild
from harness import race

ROUNDS = 10**5


def learn_alpha(loglik):
    rates = sw.rates.discretisation(sw.rates.LearnAlpha(len(loglik)).level)
    weights = np.full((loglik.shape[1], len(rates)), 1 / (loglik.shape[1] * len(rates)))
    return loops.share_over_rates(loglik, weights, rates)


def refined(weights):
    """Splits each rate's weights evenly over its neighbours on the next level."""
    points = weights.shape[1]
    point = np.arange(points)
    first, last = np.maximum(2 * point - 1, 2), np.minimum(2 * point + 1, 2 * points - 4)
    first[[0, -1]], last[[0, -1]] = (0, 2 * points - 3), (1, 2 * points - 2)
    finer = np.zeros((len(weights), 2 * points - 1))
    for step in range(3):
        used = first + step <= last
        finer[:, (first + step)[used]] += (weights / (last - first + 1))[:, used]
    return finer


def refine_online(loglik):
    t = np.arange(1, len(loglik) + 1)
    levels = (0.5 * np.log2(t) + np.log2(np.log2(t + 1))).astype(int) + 1
    weights, total = np.full((loglik.shape[1], 3), 1 / (3 * loglik.shape[1])), 0.0
    for start, end in itertools.pairwise([0, *np.flatnonzero(np.diff(levels)) + 1, len(loglik)]):
        total += loops.share_over_rates(
            loglik[start:end], weights, sw.rates.discretisation(levels[start])
        )
        weights = refined(weights)
    return total


def bench_grids():
    for experts in (2, 8, 32):
        loglik = mild(experts, ROUNDS)
        for rate, loop in [
            (sw.rates.LearnAlpha(ROUNDS), learn_alpha),
            (sw.rates.RefineOnline(), refine_online),
        ]:
            for threads, target in [(1, 3), (2, 5)]:
                ours = partial(sw.FixedShare(rate).log_likelihood, loglik, threads=threads)
                work = (
                    f"{type(rate).__name__}, K = {experts}, {threads} thread{'s' * (threads > 1)}"
                )
                yield race(work, ours, "numba loop", partial(loop, loglik), target, budget=0)


def bench_default():
    loglik = mild(8)
    for call in ("log_likelihood", "run"):
        sides = [
            partial(getattr(sw.FixedShare(rate), call), loglik, threads=1) for rate in (None, RATE)
        ]
        yield race(
            f"default rate, `{call}`, K = 8", sides[0], "constant rate", sides[1], 1 / 6, check=None
        )


def bench_growth():
    """Each target is the ratio of the counts of rounds × rates, less a third for noise."""
    short, long = mild(2, 10**4), mild(2, 10**6)
    for name, rate in [
        ("default", lambda _: None),
        ("LearnAlpha", sw.rates.LearnAlpha),
        ("RefineOnline", lambda _: sw.rates.RefineOnline()),
    ]:
        schemes = [sw.FixedShare(rate(len(loglik))) for loglik in (long, short)]
        sides = [
            partial(scheme.log_likelihood, loglik, threads=1)
            for scheme, loglik in zip(schemes, (long, short), strict=True)
        ]
        work = [
            slot_rounds(scheme, len(loglik))
            for scheme, loglik in zip(schemes, (long, short), strict=True)
        ]
        yield race(
            f"{name}, T = 10⁶",
            sides[0],
            "T = 10⁴",
            sides[1],
            work[1] / work[0] / 1.5,
            check=None,
            budget=0,
        )


def slot_rounds(scheme, rounds):
    if isinstance(scheme.rate, sw.rates.RefineOnline):
        return 100 * sum(2 ** scheme.rate.level(round_) + 1 for round_ in range(50, rounds, 100))
    return rounds * len(scheme.start(2).rates)
