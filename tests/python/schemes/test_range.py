"""No weight is lost, however far behind it falls, and log-likelihoods may have any size."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from catalogue import make
from oracle import chain_of


@pytest.mark.parametrize("experts", [2, 3, 5, 20])
@pytest.mark.parametrize("scheme", [sw.Bayes(), sw.FixedShare(0.0), sw.Switch(theta=0)], ids=repr)
def test_an_expert_recovers_from_a_million_bits_behind_at_the_right_round(
    scheme, experts, simd_level
):
    loglik = np.full((20_001, experts), -1e3)
    loglik[:10_000, :2], loglik[10_000:, :2] = (0, -70), (-70, 0)
    run = scheme.run(loglik)
    assert run.log_weights[10_000, 1] == pytest.approx(-700_000, abs=1e-8)
    assert_allclose(run.weights[19_999:, 1], [math.exp(-70), 0.5], rtol=1e-9)
    assert run.next_weights[1] == pytest.approx(1)
    assert run.log_likelihood == pytest.approx(-700_000 - math.log(experts), abs=1e-8)


@pytest.mark.parametrize("states", [3, 8, 30])
def test_the_only_surviving_path_may_have_been_a_million_nats_behind(states, simd_level):
    loglik = np.zeros((2001, states))
    loglik[1:-1, 0] = -501
    loglik[-1, 1:] = -np.inf
    chain = sw.EHMM.drifting_mean(0.5, states)
    run = chain.run(loglik)
    assert run.log_likelihood == pytest.approx(-501 * 1999 - 2000 * math.log(2), rel=1e-14)
    assert run.filtered[-1, 0] == 1
    assert_allclose(chain.smooth(loglik)[:, 0], 1, rtol=1e-12)
    assert_array_equal(chain.viterbi(loglik), 0)


@pytest.mark.parametrize("huge", [300.0, 1e6, 1e17, 1e308])
@pytest.mark.parametrize("wrap", [lambda chain: chain, sw.Freezing, sw.Sleeping])
def test_unreachable_states_with_huge_likelihoods_change_nothing(huge, wrap):
    loglik = np.random.default_rng(0).normal(size=(1500, 2))
    extended = np.column_stack([loglik, np.full(1500, huge)])
    plain = wrap(sw.EHMM([0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]]))
    padded = wrap(sw.EHMM([0.3, 0.7, 0], [[0.9, 0.1, 0], [0.2, 0.8, 0], [0.3, 0.3, 0.4]]))
    assert_allclose(
        padded.run(extended).log_predictive, plain.run(loglik).log_predictive, atol=1e-12
    )
    assert_allclose(padded.run(extended).filtered[:, :2], plain.run(loglik).filtered, atol=1e-12)
    assert_allclose(padded.smooth(extended)[:, :2], plain.smooth(loglik), atol=1e-12)
    assert_array_equal(padded.viterbi(extended), plain.viterbi(loglik))


@pytest.mark.parametrize("offset", [1e13, -1e13, 1e300, -1e300])
@pytest.mark.parametrize("scheme", [sw.Bayes(), sw.FixedShare(), sw.Switch()], ids=repr)
def test_a_round_of_any_size_only_moves_the_total(scheme, offset):
    loglik = np.random.default_rng(1).normal(size=(40, 3))
    loglik[[7, 39]] = 0
    moved = loglik.copy()
    moved[[7, 39]] = offset
    assert_allclose(scheme.run(moved).weights, scheme.run(loglik).weights, atol=1e-12)
    assert_allclose(scheme.smooth(moved), scheme.smooth(loglik), atol=1e-12)
    assert_array_equal(scheme.viterbi(moved), scheme.viterbi(loglik))
    assert scheme.log_likelihood(moved) == pytest.approx(2 * offset + scheme.log_likelihood(loglik))


def test_minus_1e30_stands_for_zero():
    loglik = np.random.default_rng(2).normal(size=(50, 3))
    runs = [
        sw.Bayes().run(np.where(np.eye(50, 3, -9) * [1, 1, 0], zero, loglik))
        for zero in (-1e30, -np.inf)
    ]
    assert_allclose(runs[0].weights, runs[1].weights, atol=1e-15)


def test_an_impossible_round_scores_minus_infinity_and_the_run_goes_on():
    run = sw.FixedShare(0.5).run([[0, -np.inf], [-np.inf, -np.inf], [0, 0]])
    assert_allclose(run.log_predictive, [math.log(0.5), -np.inf, 0], atol=1e-15)
    assert_allclose(run.weights, [[0.5, 0.5], [0.75, 0.25], [0.625, 0.375]])
    assert_allclose(run.filtered[1], run.weights[1])
    assert run.log_likelihood == -np.inf


def test_the_others_share_is_not_lost_to_subtraction():
    run = sw.FixedShare(1.0, prior=[1, 1e-20], self_switch=False).run(np.zeros((8, 2)))
    assert_allclose(run.weights[1], [1e-20, 1], rtol=1e-13)


def test_a_mask_leaves_an_expert_that_is_far_behind_all_the_weight():
    run = sw.Bayes().run([[0, -1e6, -1e6 - 1], [np.nan, -3, -3]], [[1, 1, 1], [0, 1, 1]])
    assert_allclose(run.weights[1], np.array([0, math.e, 1]) / (math.e + 1), atol=1e-10)
    assert run.log_predictive[1] == pytest.approx(-3)


@pytest.mark.parametrize("spread", [1, 30])
@pytest.mark.parametrize(
    "name",
    [
        "bayes",
        "switch",
        "ehmm",
        "share-grid",
        "others-decreasing",
        "freezing-grid",
        "sleeping-grid",
    ],
)
def test_long_runs_cross_blocks_and_ranges_unharmed(name, spread):
    for seed, experts in enumerate([2, 11]):
        loglik = np.random.default_rng(seed).normal(size=(1100, experts)) * spread
        scheme = make(name, seed, experts)
        chain = chain_of(scheme, experts)
        log_predictive, log_weights = chain.forward(loglik)
        run = scheme.run(loglik)
        assert_allclose(run.log_predictive, log_predictive, atol=1e-9)
        assert_allclose(run.weights, np.exp(log_weights[:-1]), atol=1e-9)
        filtered = log_weights[:-1] + loglik - log_predictive[:, None]
        assert_allclose(run.filtered, np.exp(filtered), atol=1e-9)
        expected = chain.smooth()
        assert_allclose(scheme.smooth(loglik), expected.experts, atol=1e-9)
        assert_allclose(scheme.switch_probability(loglik), expected.switches, atol=1e-9)
        path = scheme.viterbi(loglik, states=True)
        assert chain.best_score(path) == pytest.approx(chain.best_score(), abs=1e-8)


@pytest.mark.parametrize("states", [3, 4, 7, 261])
def test_dense_chains_of_every_size_follow_the_definition(states, simd_level):
    rng = np.random.default_rng(states)
    scheme = sw.EHMM(rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states))
    loglik, chain = rng.normal(size=(21, states)), chain_of(scheme, states)
    assert_allclose(scheme.run(loglik).log_predictive, chain.forward(loglik)[0], atol=1e-12)
    assert_allclose(scheme.smooth(loglik), chain.smooth().experts, atol=1e-12)
    assert chain.best_score(scheme.viterbi(loglik)) == pytest.approx(chain.best_score(), abs=1e-10)


def test_totals_are_compensated():
    loglik = np.broadcast_to([-0.1, -0.1], (10**7, 2))
    for scheme in (sw.Bayes(), sw.FixedShare(0.25), sw.Switch()):
        assert scheme.log_likelihood(loglik) == pytest.approx(-1e6, rel=1e-14)
