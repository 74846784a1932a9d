"""Theorem 4.3: a scheme's bound for log loss carries over to every mixable loss."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

import switchrs as sw
from combine.cases import FORMULAS, TIMINGS, problem, stream

CHAIN = sw.EHMM([0.5, 0.3, 0.2], 0.7 * np.eye(3) + 0.1)
SCHEMES = [sw.Bayes(), sw.FixedShare(0.05), sw.FixedShare(), sw.Switch(), sw.PastPosteriors(0.1)]
SCHEMES += [CHAIN, sw.Freezing(CHAIN, 0.1), sw.Sleeping(CHAIN)]
GAMES = [("square", (-3, 5), 2 / 64), ("hellinger", (0, 1), 2**0.5), ("log", (0, 1), 1)]
TABLES = arrays(float, (25, 4), elements=st.floats(0, 1))


def game(cells, loss, bounds):
    low, high = bounds
    cells = low + (high - low) * cells
    if loss == "square":
        return cells[:, 0], cells[:, 1:]
    return cells[:, 0].round(), cells[:, 1:].clip(1e-9, 1 - 1e-9) if loss == "log" else cells[:, 1:]


@pytest.mark.parametrize(("loss", "bounds", "eta"), GAMES)
@given(TABLES, st.sampled_from(SCHEMES))
def test_each_rounds_loss_is_at_most_the_schemes_log_loss_over_eta(
    loss, bounds, eta, cells, scheme
):
    y, x = game(cells, loss, bounds)
    out = sw.combine(y, x, loss, rule=sw.rules.Aggregating(scheme, bounds))
    run = scheme.run(-eta * FORMULAS[loss](x, y[:, None]))
    assert_allclose(out.weights, run.weights, atol=1e-6)
    assert (FORMULAS[loss](out.prediction, y) <= -run.log_predictive / eta + 1e-6).all()


@pytest.mark.parametrize(("loss", "bounds", "eta"), GAMES)
@given(TABLES, arrays(int, 25, elements=st.integers(0, 2)))
def test_fixed_shares_bound_holds_against_any_sequence(loss, bounds, eta, cells, path):
    y, x = game(cells, loss, bounds)
    out = sw.combine(y, x, loss, rule=sw.rules.Aggregating(sw.FixedShare(0.1), bounds))
    switches = np.count_nonzero(np.diff(path))
    cost = np.log(3) - switches * np.log(0.1 / 3) - (24 - switches) * np.log(0.9)
    theirs = FORMULAS[loss](x[np.arange(25), path], y).sum()
    assert FORMULAS[loss](out.prediction, y).sum() <= theirs + cost / eta


@pytest.mark.parametrize(("loss", "bounds", "eta"), GAMES[:2])
def test_the_prediction_is_the_midpoint_of_those_that_keep_to_the_mix_loss(loss, bounds, eta):
    x, grid = np.interp([0.1, 0.3, 0.95], [0, 1], bounds), np.linspace(*bounds, 100_001)
    mix = [-np.log(np.exp(-eta * FORMULAS[loss](x, end)).mean()) / eta for end in bounds]
    safe = grid[(FORMULAS[loss](grid[:, None], np.array(bounds)) <= mix).all(axis=1)]
    live = sw.Combiner(3, loss, rule=sw.rules.Aggregating(sw.Bayes(), bounds))
    assert live.predict(x) == pytest.approx((safe[0] + safe[-1]) / 2, abs=1e-4)


@pytest.mark.parametrize("loss", ["square", "hellinger", "log", "classes"])
@pytest.mark.parametrize("timing", TIMINGS)
def test_aggregating_never_looks_ahead_and_goes_on_live(loss, timing):
    y, x, settings = problem(loss, rounds=50, experts=3, gaps=0.3)
    rule = sw.rules.Aggregating(sw.Sleeping(CHAIN), (0, 40 if loss == "square" else 1))
    settings |= timing | {"rule": rule}
    whole = sw.combine(y, x, **settings).prediction
    live = pickle.loads(pickle.dumps(sw.combine(y[:23], x[:23], **settings).combiner()))
    assert_allclose(stream(live, y[23:], x[23:]), whole[23:], rtol=1e-10)
    block = timing.get("block", 1)
    arrival = (30 // block + 1) * block + timing.get("delay", 0)
    y[30] = y[30] == 0
    assert_array_equal(sw.combine(y, x, **settings).prediction[:arrival], whole[:arrival])


def test_an_expert_that_is_a_million_nats_behind_recovers():
    y, x = np.repeat([0.0, 1.0], [1000, 1005]), np.tile([0.0, 1.0], (2005, 1))
    out = sw.combine(y, x, rule=sw.rules.Exponential(sw.Bayes(), 1000))
    behind = np.cumsum(1000 * (x - y[:, None]) ** 2, axis=0)
    assert_allclose(out.weights[1:], softmax(-behind[:-1], axis=1), atol=1e-9)


def test_present_experts_without_prior_weight_still_predict():
    rule = sw.rules.Exponential(sw.Bayes([1, 0, 0]), 1)
    assert sw.combine([0], [[np.nan, 2, 4]], rule=rule).prediction.tolist() == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rule: sw.combine([2], [[0, 1]], rule=rule), "y is 2.0 at row 0.*from 0.0 to 1.0"),
        (lambda rule: sw.Combiner(2, "absolute", rule=rule), "mixable"),
        (lambda rule: sw.rules.Aggregating(rule.scheme, (1, 1)), "finite and rising"),
        (lambda rule: sw.rules.Exponential(rule.scheme, np.nan), "eta must be above 0"),
    ],
)
def test_what_the_theorem_does_not_cover_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(sw.rules.Aggregating(sw.Bayes()))
