"""What every scheme in the catalogue must do."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from catalogue import MAKERS, MARKOV, make, scores
from oracle import chain_of
from switchrs._core import simd

every_scheme = pytest.mark.parametrize("name", MAKERS)
every_markov_scheme = pytest.mark.parametrize("name", MARKOV)
seeds = st.integers(0, 2**32)
counts = st.sampled_from([1, 2, 3, 4, 5, 8, 9, 19])
few = settings(max_examples=8)


def part(awake, rows):
    return None if awake is None else awake[rows]


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-11, atol=1e-9, equal_nan=False)


def affordable_rounds(name):
    """The oracle's matrices have a row for each rate and state."""
    return 10 if name.endswith(("default", "alpha", "online")) else 36


@every_scheme
@few
@given(seeds, counts)
def test_a_run_follows_the_definition(name, seed, experts):
    scheme, (loglik, awake) = (
        make(name, seed, experts),
        scores(seed, affordable_rounds(name), experts),
    )
    log_predictive, log_weights = chain_of(scheme, experts).forward(loglik, awake)
    run = scheme.run(loglik, awake)
    close(run.log_predictive, log_predictive)
    close(run.log_weights, log_weights[:-1])
    close(run.weights, np.exp(log_weights[:-1]))
    with np.errstate(invalid="ignore"):
        evidence = loglik - log_predictive[:, None]
    teaches = np.isfinite(log_predictive) & (log_predictive != 0)
    counts = teaches[:, None] & np.isfinite(log_weights[:-1])
    close(run.filtered, np.exp(log_weights[:-1] + np.where(counts, evidence, 0)))
    close(run.next_weights, np.exp(log_weights[-1]))
    close(run.log_likelihood, log_predictive.sum())
    close(scheme.log_likelihood(loglik, awake), log_predictive.sum())


@every_markov_scheme
@few
@given(seeds, counts)
def test_hindsight_follows_the_definition(name, seed, experts):
    scheme, (loglik, awake) = (
        make(name, seed, experts),
        scores(seed, affordable_rounds(name), experts),
    )
    chain = chain_of(scheme, experts)
    impossible = np.flatnonzero(np.isinf(chain.forward(loglik, awake)[0]))
    if len(impossible):
        for call in (scheme.smooth, scheme.viterbi):
            with pytest.raises(ValueError, match=f"round {impossible[0]} is impossible"):
                call(loglik, awake)
        return
    expected = chain.smooth()
    close(scheme.smooth(loglik, awake), expected.experts)
    close(scheme.smooth(loglik, awake, states=True), expected.states)
    close(scheme.switch_probability(loglik, awake), expected.switches)
    states = scheme.viterbi(loglik, awake, states=True)
    if not name.endswith("online"):  # Its refinements are steps of their own on the path.
        close(chain.best_score(states), chain.best_score())
    with np.errstate(divide="ignore"):
        given_state = np.log(chain.production[states]) + chain.filled
    chosen = given_state[np.arange(len(states)), scheme.viterbi(loglik, awake)]
    close(chosen, given_state.max(axis=1))


@every_markov_scheme
@few
@given(seeds, st.integers(1, 3))
def test_tiny_cases_equal_the_sum_over_all_paths(name, seed, experts):
    scheme = make(name, seed, experts)
    chain = chain_of(scheme, experts)
    rounds = 2 if len(chain.initial) > 12 else 3 if name.endswith(("online", "method")) else 4
    loglik = np.random.default_rng(seed).normal(size=(rounds, experts)) * 3
    close(scheme.log_likelihood(loglik), chain.enumerate(loglik))


@every_scheme
@few
@given(seeds, counts, st.integers(0, 299))
def test_weights_sum_to_one_and_never_see_the_future(name, seed, experts, cut):
    scheme, (loglik, awake) = make(name, seed, experts), scores(seed, 300, experts)
    weights = scheme.run(loglik, awake).weights
    assert (weights >= 0).all()
    close(weights.sum(axis=1), 1)
    loglik[cut:] = np.random.default_rng(seed).normal(size=loglik[cut:].shape)
    close(scheme.run(loglik, awake).weights[: cut + 1], weights[: cut + 1])


@every_scheme
@few
@given(seeds, counts, st.integers(0, 150))
def test_batch_chunks_stream_and_checkpoint_agree(name, seed, experts, cut):
    scheme, (loglik, awake) = make(name, seed, experts), scores(seed, 150, experts)
    run, streamed, chunked = scheme.run(loglik, awake), scheme.start(experts), scheme.start(experts)
    for t, row in enumerate(loglik):
        if t == cut:
            close(
                streamed.weights if awake is None else streamed.weights_among(awake[t]),
                run.weights[t],
            )
        score = streamed.update(row, part(awake, t))
        assert score == pytest.approx(run.log_predictive[t], rel=1e-11, abs=1e-9)
    chunked.extend(loglik[:cut], part(awake, slice(cut)))
    resumed = sw.State.from_bytes(chunked.to_bytes())
    slack = 1e-12 * np.abs(run.log_predictive[np.isfinite(run.log_predictive)]).sum() + 1e-13
    for state in (chunked, resumed):
        state.extend(loglik[cut:], part(awake, slice(cut, None)))
    for state in (streamed, chunked, resumed):
        assert state.rounds == 150
        assert state.log_likelihood == pytest.approx(run.log_likelihood, rel=0, abs=slack)
        close(state.weights, run.next_weights)
        close(state.rate_posterior, run.rate_posterior)
    assert resumed.to_bytes() == chunked.to_bytes()


@every_scheme
@few
@given(seeds, counts)
def test_permuting_the_columns_permutes_the_weights(name, seed, experts):
    (loglik, awake), order = (
        scores(seed, 60, experts),
        np.random.default_rng(seed).permutation(experts),
    )
    run = make(name, seed, experts).run(loglik, awake)
    permuted = make(name, seed, experts, order).run(loglik[:, order], part(awake, (..., order)))
    close(permuted.weights, run.weights[:, order])
    close(permuted.log_predictive, run.log_predictive)


@every_scheme
@few
@given(seeds, counts)
def test_every_simd_level_agrees(name, seed, experts):
    scheme, (loglik, awake) = make(name, seed, experts), scores(seed, 70, experts)
    results = []
    for level in simd.levels():
        simd.set_level(level)
        run = scheme.run(loglik, awake)
        results.append([run.log_predictive, run.weights, run.log_weights])
        if name in MARKOV and np.isfinite(run.log_likelihood):
            results[-1] += [scheme.smooth(loglik, awake), scheme.viterbi(loglik, awake)]
    for result in results[1:]:
        for actual, expected in zip(result, results[0], strict=True):
            close(actual, expected)


@every_scheme
def test_a_batch_equals_its_series_on_any_number_of_threads(name):
    scheme, batch = make(name, 1, 3), np.random.default_rng(1).normal(size=(5, 40, 3))
    for threads in (1, 2):
        run = scheme.run(batch, threads=threads)
        totals = scheme.log_likelihood(batch, threads=threads)
        for series, loglik in enumerate(batch):
            alone = scheme.run(loglik)
            for field in ("log_likelihood", "weights", "filtered", "next_weights", "mean_rate"):
                assert_array_equal(getattr(run, field)[series], getattr(alone, field))
            assert totals[series] == scheme.log_likelihood(loglik)
    if name in MARKOV:
        for call in (scheme.smooth, scheme.viterbi, scheme.switch_probability):
            assert_array_equal(call(batch), [call(loglik) for loglik in batch])


@every_scheme
def test_zero_rounds_and_one_round_are_valid(name):
    scheme = make(name, 2, 3)
    run = scheme.run(np.empty((0, 3)))
    assert (run.log_likelihood, run.weights.shape, run.filtered.shape) == (0, (0, 3), (0, 3))
    close(run.next_weights, scheme.start(3).weights)
    if name in MARKOV:
        for rounds in (0, 1):
            loglik = np.zeros((rounds, 3))
            close(scheme.smooth(loglik), scheme.run(loglik).filtered)
            assert scheme.viterbi(loglik).shape == (rounds,)
            assert scheme.switch_probability(loglik).shape == (0,)


@every_scheme
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_refused_call_names_the_cell_and_leaves_the_state(name, bad):
    for seed, experts in enumerate([2, 3, 11]):
        scheme, loglik = make(name, seed, experts), np.zeros((50, experts))
        loglik[41, -1] = bad
        state = scheme.start(experts)
        before = state.to_bytes()
        calls = [scheme.run, scheme.log_likelihood, state.extend]
        for call in calls + ([scheme.smooth, scheme.viterbi] if name in MARKOV else []):
            with pytest.raises(ValueError, match=f"loglik is .* at round 41, expert {experts - 1}"):
                call(loglik)
        with pytest.raises(ValueError, match="round 0"):
            state.update(loglik[41])
        assert state.to_bytes() == before


@every_scheme
def test_schemes_are_immutable_values(name):
    scheme = make(name, 3, 4)
    copy = pickle.loads(pickle.dumps(scheme))
    assert copy == scheme == make(name, 3, 4)
    assert (hash(copy), repr(copy)) == (hash(scheme), repr(scheme))
    assert scheme != sw.Bayes([9, 9, 9, 1])
    with pytest.raises(AttributeError, match="immutable"):
        scheme.rate = 0.5
