"""The theorems of chapter 6, on random distributions with and without zeros."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import switchrs as sw
from renyi_truth import ORDERS
from switchrs import divergence

weights = st.one_of(st.floats(1e-6, 1), st.integers(0, 3))
distributions = (
    st.lists(weights, min_size=4, max_size=4).filter(any).map(lambda w: np.divide(w, sum(w)))
)
inner_orders = st.integers(1, 1023).map(lambda step: step / 1024)
pairs = given(distributions, distributions)


def close(expected, rel=1e-11):
    # The tests' own arithmetic rounds the inputs.
    return pytest.approx(expected, rel=rel, abs=1e-14)


def at_most(low, high, slack=1e-14):
    return np.all(low <= high * (1 + 1e-11) + slack)


def at_all_orders(p, q):
    return sw.renyi_divergence(p, q, ORDERS)


@pairs
def test_divergence_rises_and_entropy_falls_with_the_order(p, q):
    values, entropies = at_all_orders(p, q), sw.renyi_entropy(p, ORDERS)
    assert at_most(values[:-1], values[1:], slack=0)
    assert at_most(entropies[1:], entropies[:-1], slack=0)


@given(distributions, distributions, inner_orders)
def test_skew_symmetry(p, q, order):
    mirrored = order / (1 - order) * sw.renyi_divergence(q, p, 1 - order)
    assert sw.renyi_divergence(p, q, order) == pytest.approx(mirrored, rel=2e-12, abs=0)


@given(distributions, distributions, st.lists(distributions, min_size=4, max_size=4))
def test_data_processing(p, q, channel):
    assert at_most(at_all_orders(p @ channel, q @ channel), at_all_orders(p, q))


@given(distributions, distributions, distributions, distributions)
def test_additivity(p, q, r, s):
    assert at_all_orders(np.kron(p, r), np.kron(q, s)) == close(
        at_all_orders(p, q) + at_all_orders(r, s)
    )


@given(distributions, distributions, distributions, distributions, inner_orders)
def test_convexity(p, q, r, s, share):
    def mix(first, second):
        return share * first + (1 - share) * second

    assert at_most(at_all_orders(p, mix(q, s)), mix(at_all_orders(p, q), at_all_orders(p, s)))
    mixed, ends = at_all_orders(mix(p, r), mix(q, s)), (at_all_orders(p, q), at_all_orders(r, s))
    jointly = np.less_equal(ORDERS, 1)
    assert at_most(mixed[jointly], mix(*ends)[jointly])
    assert at_most(mixed, np.maximum(*ends))


@given(distributions, distributions, inner_orders | st.just(1))
def test_pinskers_inequality(p, q, order):
    variation = divergence.total_variation(p, q)
    assert at_most(order / 2 * variation**2, sw.renyi_divergence(p, q, order), slack=0)


@pairs
def test_the_limits_at_zero_one_and_infinity(p, q):
    with np.errstate(divide="ignore"):
        log_ratios = np.log(p[p > 0] / q[p > 0])
        limits = [-np.log(q[p > 0].sum()), p[p > 0] @ log_ratios, log_ratios.max()]
    assert sw.renyi_divergence(p, q, [0, 1, np.inf]) == close(limits)
    assert sw.renyi_divergence(p, q, [1e-20, 1e18]) == close(limits[::2])
    if np.isfinite(limits[1]):
        assert sw.renyi_divergence(p, q, [1 - 1e-14, 1 + 1e-14]) == close([limits[1]] * 2)


@given(distributions, distributions, inner_orders)
def test_the_tilted_distribution_attains_the_variational_form(p, q, order):
    assume((p * q).any())
    to_p, to_q = divergence.kullback_leibler(divergence.tilted(p, q, order), [p, q])
    assert order * to_p + (1 - order) * to_q == close(
        (1 - order) * sw.renyi_divergence(p, q, order)
    )


@pairs
def test_chernoff_information_is_the_supremum_and_is_symmetric(p, q):
    value, order = sw.chernoff_information(p, q)
    grid = np.arange(1, 64) / 64
    assert at_most((1 - grid) * sw.renyi_divergence(p, q, grid), value, slack=0)
    assert sw.chernoff_information(q, p).value == close(value)
    if 0 < order < 1 and (p * q).any():
        tilted = divergence.tilted(p, q, order)
        assert divergence.kullback_leibler(tilted, [p, q]) == close([value] * 2, rel=1e-9)
