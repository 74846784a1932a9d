"""Learned rates: their candidates, their posterior, and long runs."""

import _thread
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from oracle import angles, chain_of, logsumexp, online_level


@pytest.mark.parametrize("level", [1, 2, 5, 12])
def test_the_discretisation_is_even_in_the_angle(level):
    assert_allclose(sw.rates.discretisation(level), np.sin(angles(level)) ** 2, rtol=1e-14)


def test_refine_online_holds_the_rates_of_its_level():
    state = sw.FixedShare(sw.rates.RefineOnline()).start(2)
    for round_ in range(300):
        assert sw.rates.RefineOnline.level(round_) == online_level(round_ + 1)
        assert_array_equal(state.rates, sw.rates.discretisation(online_level(round_ + 1)))
        state = sw.State.from_bytes(state.to_bytes())
        state.update([0.0, -1.0])


@pytest.mark.parametrize("experts", [2, 3, 4, 8, 40])
def test_many_rates_are_the_bayesian_mixture_of_constant_ones(experts):
    """There are enough of them to fill several tiles, on threads."""
    loglik = np.random.default_rng(experts).normal(size=(1200, experts)) * 2
    rates = np.geomspace(1e-7, 0.9, 301)
    scheme, singles = sw.FixedShare(sw.rates.Grid(rates)), [sw.FixedShare(rate) for rate in rates]
    runs = [single.run(loglik) for single in singles]
    scores = np.cumsum([[0, *run.log_predictive] for run in runs], axis=1)
    posterior = np.exp(scores - logsumexp(scores, axis=0))
    run = scheme.run(loglik)
    assert run.log_likelihood == pytest.approx(logsumexp(scores[:, -1]) - np.log(301), abs=1e-9)
    assert_allclose(run.rate_posterior, posterior[:, -1], atol=1e-9)
    assert_allclose(run.mean_rate, rates @ posterior[:, 1:], rtol=1e-8)
    mixed = np.einsum("rt,rtk->tk", posterior[:, :-1], [run.weights for run in runs])
    assert_allclose(run.weights, mixed, atol=1e-9)
    assert_allclose(np.exp(run.log_weights), mixed, atol=1e-9)
    for call in ("smooth", "switch_probability"):
        parts = [getattr(single, call)(loglik) for single in singles]
        assert_allclose(
            getattr(scheme, call)(loglik), np.tensordot(posterior[:, -1], parts, 1), atol=1e-9
        )
        assert_array_equal(getattr(scheme, call)(loglik), getattr(scheme, call)(loglik, threads=1))
    assert_array_equal(scheme.run(loglik, threads=1).weights, run.weights)


def test_a_rate_that_falls_far_behind_still_wins():
    best = np.concatenate([np.zeros(4000, int), np.arange(6000) % 2])
    run = sw.FixedShare(sw.rates.Grid([1e-3, 0.5]), self_switch=False).run(40 * np.eye(2)[best])
    assert run.mean_rate[3999] == pytest.approx(1e-3)
    assert_allclose(run.rate_posterior, [0, 1])


def test_viterbi_follows_a_path_through_refinements():
    scheme = sw.FixedShare(sw.rates.RefineOnline())
    for seed in range(20):
        loglik = np.random.default_rng(seed).normal(size=(12, 3)) * 2
        chain = chain_of(scheme, 3)
        chain.forward(loglik)
        assert chain.best_score(scheme.viterbi(loglik)) == pytest.approx(chain.best_score())


def test_known_rates_report_themselves():
    loglik = np.zeros((4, 2))
    assert_allclose(sw.Switch().run(loglik).mean_rate, [1 / 2, 1 / 3, 1 / 4, 1 / 5])
    run = sw.FixedShare(0.2).run(loglik)
    assert_allclose([*run.mean_rate, *run.rates, *run.rate_posterior], [0.2] * 5 + [1])


def test_progress_ends_at_the_number_of_rounds(capsys):
    loglik, scheme = np.zeros((3, 5000, 2)), sw.FixedShare()
    for call in (
        scheme.run,
        scheme.log_likelihood,
        scheme.smooth,
        scheme.viterbi,
        sw.Bayes().log_likelihood,
    ):
        heard = []
        call(loglik, progress=lambda done, total, heard=heard: heard.append((done, total)))
        assert heard[-1] == (15_000, 15_000)
    scheme.run(loglik, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("call", ["run", "log_likelihood", "smooth", "viterbi"])
def test_ctrl_c_stops_a_long_call(call):
    loglik = np.broadcast_to(np.arange(8.0), (2 * 10**6, 8))
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(sw.FixedShare(sw.rates.LearnAlpha(10**6)), call)(loglik)


def test_an_interrupted_state_is_whole_and_says_how_far_it_came():
    loglik = np.broadcast_to(np.arange(8.0), (10**8, 8))
    scheme = sw.FixedShare(sw.rates.RefineOnline())
    state = scheme.start(8)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        state.extend(loglik)
    assert caught.value.__notes__ == [f"The state took {state.rounds} of {10**8} rounds."]
    assert state.log_likelihood == pytest.approx(
        scheme.log_likelihood(loglik[: state.rounds]), rel=1e-12
    )


@pytest.mark.parametrize("experts", [2, 3, 8, 13])
@pytest.mark.parametrize("spread", [1, 40])
def test_the_total_alone_is_the_total_of_a_run(experts, spread, simd_level):
    loglik = np.random.default_rng(experts).normal(size=(1500, experts)) * spread
    for rate in (None, sw.rates.RefineOnline(), sw.rates.Grid([0, 1e-100, 0.5, 1])):
        scheme = sw.FixedShare(rate)
        assert scheme.log_likelihood(loglik) == scheme.run(loglik).log_likelihood
