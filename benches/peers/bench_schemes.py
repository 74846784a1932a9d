"""Bayes, Fixed-Share and the switch distribution."""

import subprocess
import sys

import numpy as np
from hmmlearn import _hmmc

import loops
import switchrs as sw
from harness import Row, race

RATE = 0.01
SCHEMES = {
    "Bayes": (sw.Bayes(), loops.bayes),
    "FixedShare": (sw.FixedShare(RATE), lambda loglik: loops.fixed_share(loglik, RATE)),
    "Switch": (sw.Switch(), loops.switch),
}


def mild(experts, rounds=None):
    rounds = rounds or min(10**6, 2**25 // experts)
    return np.random.default_rng(experts).standard_normal((rounds, experts)) - 2


def far_apart(experts):
    """Each expert in turn leads by 10⁴ nats and more."""
    loglik = mild(experts)
    for turn, rows in enumerate(np.array_split(loglik, 8)):
        rows[:, turn % experts] += 1
    return loglik


def size(loglik):
    return f"T = {len(loglik):,}, K = {loglik.shape[1]}"


def bench_total():
    sizes = [(2, None), (8, None), (32, None), (256, None), (1000, None), (3, 10**7)]
    for experts, rounds in sizes:
        loglik = mild(experts, rounds)
        for name, (scheme, loop) in SCHEMES.items():
            work, ours = (
                f"{name} total, {size(loglik)}",
                lambda s=scheme, x=loglik: s.log_likelihood(x, threads=1),
            )
            if name == "Bayes":
                yield race(
                    work,
                    ours,
                    "`loglik.sum()`",
                    loglik.sum,
                    None if rounds else 1 / 1.5,
                    check=None,
                    budget=0.2,
                )
                continue
            target = None if rounds else 2 if experts == 2 else 3
            yield race(work, ours, "numba loop", lambda f=loop, x=loglik: f(x), target, budget=0.3)
            if experts >= 32 and not rounds:
                yield race(
                    work, ours, "`numpy.exp`", exp_floor(loglik), 1 / 1.5, check=None, budget=0.3
                )


def exp_floor(loglik):
    """One vector exp for each cell, into a buffer that stays in the cache."""
    blocks = np.array_split(loglik.ravel(), loglik.size // 2**14)
    room = np.empty(len(blocks[0]))

    def exponentiate():
        for block in blocks:
            np.exp(block, out=room[: len(block)])

    return exponentiate


def bench_run():
    for experts, target in [(2, 2), (8, 4), (32, 10), (256, 100)]:
        loglik = mild(experts, min(10**6, 2**29 // experts**2))
        prior = np.full(experts, 1 / experts)
        transition = (1 - RATE) * np.eye(experts) + RATE / experts

        def scaled(loglik=loglik, prior=prior, transition=transition):
            return _hmmc.forward_scaling(prior, transition, np.exp(loglik))[0]

        for name, (scheme, _) in SCHEMES.items():
            check = {} if name == "FixedShare" else {"check": None}
            ours = lambda s=scheme, x=loglik: s.run(x, threads=1).log_likelihood  # noqa: E731
            yield race(
                f"{name} run, {size(loglik)}", ours, "hmmlearn", scaled, target, budget=0.3, **check
            )


def bench_far_apart():
    for experts in (2, 8, 32):
        near, far = mild(experts), far_apart(experts)
        for name, (scheme, _) in SCHEMES.items():
            for call in (scheme.log_likelihood, scheme.run):
                work = f"{name} `{call.__name__}`, far apart, K = {experts}"
                sides = [lambda c=call, x=x: c(x, threads=1) for x in (far, near)]
                yield race(work, sides[0], "mild data", sides[1], 1 / 1.5, check=None, budget=0.2)


def bench_stream():
    row, weights = mild(8, 1)[0], np.full(8, 1 / 8)
    for name, (scheme, _) in SCHEMES.items():
        state = scheme.start(8)
        yield race(
            f"{name} `update`, K = 8",
            lambda s=state: s.update(row),
            "`numpy.exp` and `dot`",
            lambda: np.dot(weights, np.exp(row)),
            2,
            check=None,
            budget=0.3,
        )


def bench_threads():
    batch = mild(8, 2 * 10**6).reshape(200, -1, 8)
    for name, (scheme, _) in SCHEMES.items():
        for call in (scheme.log_likelihood, scheme.run):
            sides = [lambda c=call, n=threads: c(batch, threads=n) for threads in (2, 1)]
            yield race(
                f"{name} `{call.__name__}`, 200 series on 2 threads",
                sides[0],
                "1 thread",
                sides[1],
                1.8,
                check=None,
                budget=0.5,
            )


def bench_import():
    script = "import numpy, timeit; print(timeit.timeit('import switchrs', number=1))"
    added = min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))
    yield Row("`import switchrs`, after NumPy", "the limit", added, 0.030, 1)
