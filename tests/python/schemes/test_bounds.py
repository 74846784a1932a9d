"""The thesis's theorems, on random data and on data built to be hard."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import switchrs as sw
from catalogue import ehmm
from oracle import logsumexp

seeds = st.integers(0, 2**32)


def cross_entropy(switches, chances, rate):
    return -switches * math.log(rate) - (chances - switches) * math.log1p(-rate)


def following(best, experts, rng, lead=3.0):
    """Noisy log-likelihoods in which expert best[t] leads."""
    return rng.normal(size=(len(best), experts)) + lead * np.eye(experts)[best]


def switching(rng, rounds, experts, rate):
    jumps = (rng.random(rounds) < rate) * rng.integers(1, experts, rounds)
    return np.cumsum(jumps) % experts


def best_constant_rate(loglik, **options):
    """The log-likelihood of the best rate, by a search over its log odds that zooms in."""
    odds = np.linspace(-22, 22, 45)
    for _ in range(5):
        totals = [
            sw.FixedShare(1 / (1 + math.exp(-x)), **options).log_likelihood(loglik) for x in odds
        ]
        odds = odds[np.argmax(totals)] + np.linspace(-1, 1, 9) * (odds[1] - odds[0])
    return max(totals)


@given(seeds, st.integers(1, 12))
def test_bayes_loses_at_most_the_log_of_an_experts_prior(seed, experts):
    rng = np.random.default_rng(seed)
    loglik, prior = rng.normal(size=(200, experts)) * 20, rng.dirichlet(np.ones(experts))
    total = sw.Bayes(prior).log_likelihood(loglik)
    assert (
        (loglik.sum(axis=0) + np.log(prior)).max() - 1e-9
        <= total
        <= loglik.sum(axis=0).max() + 1e-9
    )


@given(seeds, st.integers(2, 12), st.floats(1e-6, 0.99), st.booleans())
def test_fixed_share_loses_at_most_the_code_length_of_a_sequence(seed, experts, rate, self_switch):
    rng = np.random.default_rng(seed)
    best = switching(rng, 200, experts, rng.random() ** 3)
    loglik, switches = following(best, experts, rng, 30), np.count_nonzero(np.diff(best))
    choices = math.log(experts) + switches * math.log(experts - (not self_switch))
    bound = loglik[np.arange(200), best].sum() - choices - cross_entropy(switches, 199, rate)
    assert sw.FixedShare(rate, self_switch=self_switch).log_likelihood(loglik) >= bound - 1e-9


@given(seeds)
def test_switching_costs_at_most_one_bit_more_than_bayes(seed):
    loglik = np.random.default_rng(seed).normal(size=(300, 4))
    assert sw.Switch().run(loglik).bits <= sw.Bayes().run(loglik).bits + 1 + 1e-9


@given(seeds, st.integers(1, 4), st.floats(0.01, 0.99), st.sampled_from([sw.Freezing, sw.Sleeping]))
def test_freezing_and_sleeping_are_mixtures_over_segmentations(seed, experts, rate, kind):
    """Theorems 4.1 and 4.2."""
    rng, rounds = np.random.default_rng(seed), 6
    expert, loglik = ehmm(rng, np.arange(experts)), rng.normal(size=(rounds, experts)) * 3

    def segment(start, end):
        slept = np.zeros((start if kind is sw.Sleeping else 0, experts))
        return expert.log_likelihood(np.vstack([slept, loglik[start:end]]))

    terms = [
        sum(itertools.starmap(segment, itertools.pairwise([0, *cuts, rounds])))
        - cross_entropy(switches, rounds - 1, rate)
        for switches in range(rounds)
        for cuts in itertools.combinations(range(1, rounds), switches)
    ]
    total = kind(expert, rate).log_likelihood(loglik)
    assert total == pytest.approx(logsumexp(terms), abs=1e-10)
    assert total >= max(terms) - 1e-10


@given(seeds, st.sampled_from([sw.Freezing, sw.Sleeping]))
def test_a_mixture_loses_at_most_each_segments_choice_of_part(seed, kind):
    rng = np.random.default_rng(seed)
    parts, prior = [ehmm(rng, np.arange(3)) for _ in range(3)], rng.dirichlet(np.ones(3))
    loglik, cuts = rng.normal(size=(90, 3)) * 4, [0, 30, 55, 90]
    bound = -cross_entropy(2, 89, 0.05)
    for start, end in itertools.pairwise(cuts):
        seen = np.vstack([np.zeros((start if kind is sw.Sleeping else 0, 3)), loglik[start:end]])
        bound += max(np.log(prior) + [part.log_likelihood(seen) for part in parts])
    assert kind(sw.EHMM.mixture(parts, prior), 0.05).log_likelihood(loglik) >= bound - 1e-9


HARD = {
    "random": lambda rng, rounds: switching(rng, rounds, 3, 0.05),
    "no switches": lambda rng, rounds: np.zeros(rounds, int),
    "a switch every round": lambda rng, rounds: np.arange(rounds) % 3,
    "bursts": lambda rng, rounds: np.cumsum(np.arange(rounds) % 400 < 25) % 3,
    "late burst": lambda rng, rounds: np.cumsum(np.arange(rounds) > 0.8 * rounds) % 3,
}


@pytest.mark.parametrize("self_switch", [True, False])
@pytest.mark.parametrize("rounds", [3, 50, 3000])
@pytest.mark.parametrize("pattern", HARD)
def test_learned_rates_keep_their_regret_bounds(pattern, rounds, self_switch):
    """Theorem 3.1, and the default grid's bound."""
    rng = np.random.default_rng(rounds)
    for lead in (2.0, 50.0):
        loglik = following(HARD[pattern](rng, rounds), 3, rng, lead)
        best, half_log = (
            best_constant_rate(loglik, self_switch=self_switch),
            math.log(rounds - 1) / 2,
        )
        regret = {
            sw.rates.LearnAlpha(rounds): half_log + 2.8,
            sw.rates.RefineOnline(): math.log2(3) * (half_log + math.log(math.log(rounds))) + 23.1,
            sw.rates.SwitchingMethod(): half_log + math.log(2),
        }
        for rate, bound in regret.items():
            assert (
                best - sw.FixedShare(rate, self_switch=self_switch).log_likelihood(loglik) <= bound
            )


def test_the_default_grid_codes_any_number_of_switches_within_its_bound():
    """Its regret to any rate is at most its worst regret over the counts of switches."""
    rates = sw.FixedShare().start(2).rates
    for chances in (1, 2, 10, 1000, 10**6, 10**9, 10**12):
        for switches in {
            0,
            chances,
            *np.geomspace(1, chances, 300).astype(int).tolist(),
            *np.linspace(0, chances, 99).astype(int).tolist(),
        }:
            ideal = (
                cross_entropy(switches, chances, switches / chances)
                if 0 < switches < chances
                else 0
            )
            code = math.log(40) + min(cross_entropy(switches, chances, rate) for rate in rates)
            assert code - ideal <= 0.06 * switches + math.log(40) + chances * 2.0**-29


@pytest.mark.parametrize("rate", [1e-5, 1e-4, 1e-3, 0.01, 0.1, 0.4, 0.9])
def test_the_default_is_close_to_the_best_rate_in_hindsight(rate):
    rng = np.random.default_rng(7)
    best = switching(rng, 10**5, 4, rate)
    loglik = following(best, 4, rng)
    regret = best_constant_rate(loglik) - sw.FixedShare().log_likelihood(loglik)
    assert regret <= 0.1 * np.count_nonzero(np.diff(best)) + 6
