"""Expert HMMs, forward and in hindsight."""

from functools import partial

import jax
import numpy as np
from dynamax import hidden_markov_model as dynamax
from hmmlearn import _hmmc

import loops
import switchrs as sw
from bench_schemes import RATE, mild
from harness import Row, best_times, race, same

jax.config.update("jax_enable_x64", True)
SIZES = (2, 8, 32, 256, 1000)


def dense(states):
    rng = np.random.default_rng(states)
    transition = 0.5 * np.eye(states) + 0.5 * rng.dirichlet(np.ones(states), states)
    return (
        np.full(states, 1 / states),
        transition,
        mild(states, min(10**6, 2**28 // (states + 8) ** 2)),
    )


def hmmlearn_smooth(initial, transition, loglik):
    likelihoods = np.exp(loglik)
    _, forward, scaling = _hmmc.forward_scaling(initial, transition, likelihoods)
    forward *= _hmmc.backward_scaling(initial, transition, likelihoods, scaling)
    return forward / forward.sum(axis=1, keepdims=True)


def on_device(function, arrays):
    compiled, arrays = jax.jit(function), [jax.device_put(array) for array in arrays]
    return lambda: jax.block_until_ready(compiled(*arrays))


def against_fastest(work, ours, peers, target, check=same):
    answer = ours()
    for peer in peers.values():
        check(answer, peer())
    own, *times = best_times(ours, *peers.values(), budget=0.3)
    return Row(work, list(peers)[np.argmin(times)], own, min(times), target)


def dense_rows(states):
    initial, transition, loglik = arrays = dense(states)
    ehmm = sw.EHMM(initial, transition)

    def filtering(*arrays):
        posterior = dynamax.hmm_filter(*arrays)
        return posterior.marginal_loglik, posterior.filtered_probs

    device_filter = on_device(filtering, arrays)
    jobs = {
        "filtering": (
            lambda: ehmm.run(loglik, threads=1).log_likelihood,
            lambda: _hmmc.forward_scaling(initial, transition, np.exp(loglik))[0],
            lambda: device_filter()[0],
            loops.dense_forward,
        ),
        "smoothing": (
            lambda: ehmm.smooth(loglik, threads=1),
            partial(hmmlearn_smooth, *arrays),
            on_device(lambda *arrays: dynamax.hmm_smoother(*arrays).smoothed_probs, arrays),
            loops.dense_smooth,
        ),
        "Viterbi": (
            lambda: ehmm.viterbi(loglik, threads=1),
            lambda: _hmmc.viterbi(*arrays)[1],
            on_device(dynamax.hmm_posterior_mode, arrays),
            loops.dense_viterbi,
        ),
    }
    for name, (ours, by_hmmlearn, by_dynamax, loop) in jobs.items():
        work = f"dense {name}, {states} states"
        yield against_fastest(work, ours, {"hmmlearn": by_hmmlearn, "dynamax": by_dynamax}, 2)
        by_numba = lambda loop=loop: loop(loglik, initial, transition, np.empty_like(loglik))  # noqa: E731
        yield race(work, ours, "numba", by_numba, 1, budget=0.3)


def bench_dense():
    for states in SIZES:
        yield from dense_rows(states)


def bench_drifting():
    chain, loglik = sw.EHMM.drifting_mean(0.3, 1000), mild(1000, 500)
    arrays = chain.initial, chain.transition, loglik
    peers = {
        "hmmlearn": lambda: _hmmc.forward_scaling(*arrays[:2], np.exp(loglik))[0],
        "dynamax": on_device(lambda *arrays: dynamax.hmm_filter(*arrays).marginal_loglik, arrays),
    }
    work, ours = "`drifting_mean`, 1000 states", partial(chain.log_likelihood, loglik, threads=1)
    yield against_fastest(work, ours, peers, 50)
    yield race(work, ours, "numba", partial(loops.drifting_mean, loglik, 0.3), 2)


def bench_restarts():
    chains = [
        (f"{states} dense states", sw.EHMM(*dense(states)[:2]), dense(states)[2])
        for states in SIZES
    ]
    for name, chain, loglik in [
        *chains,
        ("`drifting_mean`", sw.EHMM.drifting_mean(0.3, 1000), mild(1000, 4000)),
    ]:
        for kind, slowdown in [(sw.Freezing, 1.3), (sw.Sleeping, 2.3)]:
            sides = [
                partial(scheme.run, loglik, threads=1) for scheme in (kind(chain, RATE), chain)
            ]
            yield race(
                f"{kind.__name__} run, {name}",
                sides[0],
                "plain EHMM",
                sides[1],
                1 / slowdown,
                check=None,
                budget=0.2,
            )


def bench_smooth():
    for experts in SIZES:
        loglik = mild(experts, min(10**6, 2**23 // experts))
        for scheme in (sw.FixedShare(RATE), sw.Switch()):
            sides = [partial(call, loglik, threads=1) for call in (scheme.smooth, scheme.run)]
            yield race(
                f"{type(scheme).__name__} `smooth`, K = {experts}",
                sides[0],
                "`run`",
                sides[1],
                1 / 3,
                check=None,
                budget=0.2,
            )
