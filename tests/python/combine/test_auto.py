"""The default rule is right without tuning, and recovers from bad data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import switchrs as sw
from combine.cases import history, problem, rmse
from switchrs._core import simd

IN_UNITS = ["square", "absolute", "percentage", "pinball", "quantiles"]


def counts(rounds=300):
    """Intermittent demand under naive forecasts, which is full of exact ties."""
    rng = np.random.default_rng(1)
    y = rng.poisson(3, rounds + 7) * (rng.random(rounds + 7) < 0.4) * 1.0
    return y[7:], np.column_stack([y[6:-1], y[:-7], (y[5:-2] + y[6:-1]) / 2, np.ones(rounds)])


@pytest.mark.parametrize("loss", IN_UNITS)
@pytest.mark.parametrize("unit", [1e-9, 0.3, 1e9])
def test_predictions_follow_a_change_of_units(loss, unit):
    y, x, settings = problem(loss, rounds=400, gaps=0.1)
    for outcomes, forecasts in [(y, x)] + [counts()] * (loss != "percentage"):
        scaled = sw.combine(outcomes * unit, forecasts * unit, **settings).prediction
        expected = sw.combine(outcomes, forecasts, **settings).prediction
        assert_allclose(scaled / unit, expected, atol=1e-7)


@pytest.mark.parametrize("loss", [*IN_UNITS, "log", "hellinger", "classes"])
@pytest.mark.parametrize("experts", [3, 12, 140, 300])
def test_column_order_does_not_matter(loss, experts):
    y, x, settings = problem(loss, rounds=60, experts=experts, gaps=0.1)
    x[..., 1] = x[..., 0]
    order = np.random.default_rng(0).permutation(experts)
    out, shuffled = sw.combine(y, x, **settings), sw.combine(y, x[..., order], **settings)
    assert_allclose(shuffled.prediction, out.prediction, rtol=1e-8)
    assert_allclose(shuffled.weights, out.weights[..., order], atol=1e-8)


@pytest.mark.parametrize("experts", [3, 11])
def test_all_simd_levels_agree(experts, simd_level):
    y, x = history(experts=experts, gaps=0.1)
    found = sw.combine(y, x).prediction
    simd.set_level("scalar")
    assert_allclose(found, sw.combine(y, x).prediction, rtol=1e-10)


def test_an_expert_that_never_shows_changes_nothing():
    y, x = history()
    padded = np.column_stack([x, np.full((len(y), 9), np.nan)])
    assert_allclose(sw.combine(y, padded).prediction, sw.combine(y, x).prediction)


def damage(y, x, spoiled_y, spoiled_x, start, loss):
    clean, spoiled = sw.combine(y, x, loss), sw.combine(spoiled_y, spoiled_x, loss)
    return rmse(y[start:], spoiled.prediction[start:]) / rmse(y[start:], clean.prediction[start:])


losses = pytest.mark.parametrize("loss", ["square", "absolute"])


@losses
@pytest.mark.parametrize(("when", "recovery"), [(0, 100), (2, 100), (5, 30), (200, 10)])
@pytest.mark.parametrize("size", [1e3, -1e9])
def test_one_wild_outcome_does_no_lasting_damage(loss, when, recovery, size):
    y, x = history(600)
    spoiled = y.copy()
    spoiled[when] = size
    assert damage(y, x, spoiled, x, when + recovery, loss) < 1.05


@losses
@pytest.mark.parametrize("rounds", [slice(None), slice(0, 1), slice(200, 201), slice(200, None)])
@pytest.mark.parametrize("error", [1e2, 1e6])
@pytest.mark.parametrize("experts", [2, 4])
def test_an_expert_that_is_far_off_does_no_lasting_damage(loss, rounds, error, experts):
    y, x = history(600, experts)
    spoiled, absent = x.copy(), x.copy()
    spoiled[rounds, -1] += error
    absent[rounds, -1] = np.nan
    assert damage(y, absent, y, spoiled, (rounds.start or 0) + 100, loss) < 1.05


@losses
@pytest.mark.parametrize("start", [0, 200])
@pytest.mark.parametrize("memory", [0, 0.7])
def test_a_long_run_of_zeros_does_no_lasting_damage(loss, start, memory):
    y, x = history(600)
    fading = x[start] * memory ** np.arange(1, 5001)[:, None]
    out = sw.combine(np.insert(y, start, np.zeros(5000)), np.insert(x, start, fading, axis=0), loss)
    clean = sw.combine(y, x, loss).prediction
    assert rmse(y[-350:], out.prediction[-350:]) < 1.05 * rmse(y[-350:], clean[-350:])


def test_a_new_level_far_outside_all_past_outcomes_is_followed():
    y, x = history(500)
    y[150:] += 1e5
    x[150:, 0] += 1e5
    assert rmse(y[270:], sw.combine(y, x).prediction[270:]) < 1.5 * rmse(y[270:], x[270:, 0])


@pytest.mark.parametrize("delay", [0, 10])
def test_an_outage_that_experts_foresee_is_followed(delay):
    y, x = (1000 + values for values in history(600))
    y[400:420] = x[400:420, :2] = 0
    auto, mlpol = (sw.combine(y, x, rule=r, delay=delay) for r in (None, sw.rules.MLpol()))
    assert rmse(y, auto.prediction) < 1.2 * rmse(y, mlpol.prediction)


def test_a_huge_sale_that_was_foreseen_once_is_believed_the_next_time():
    y, x = history(600)
    y[[200, 400]] += 1e5
    x[[200, 400], 0] += 1e5
    first, second = sw.combine(y, x).prediction[[200, 400]]
    assert first < 30
    assert second > 3e4


def test_a_feed_that_fails_to_zero_is_believed_only_once():
    y, x = (1000 + values for values in history(600))
    x[100::100, 0] = 0
    assert abs(sw.combine(y, x).prediction - y)[101:].max() < 5


def test_errors_that_shrink_a_thousandfold_are_followed():
    y, x = history(1000)
    y[500:], x[500:] = y[500:] / 1000, x[500:] / 1000
    alone = sw.combine(y[500:], x[500:]).prediction
    assert rmse(y[700:], sw.combine(y, x).prediction[700:]) < 1.1 * rmse(y[700:], alone[200:])


@pytest.mark.parametrize(
    "settings", [{}, {"loss": "pinball", "quantile": [0.05, 0.5]}, {"delay": 3}]
)
def test_demand_gets_no_negative_forecast(settings):
    y, x = counts(1000)
    assert sw.combine(y, x, **settings).prediction.min() >= 0
    x[20:, 0] -= 2
    assert sw.combine(y, x, **settings).prediction.min() >= 0


def test_chances_stay_below_one_under_square_loss():
    y, x, _ = problem("log", rounds=1000)
    assert sw.combine(y, x).prediction.max() <= 1


def test_negative_weights_cancel_correlated_errors():
    rng = np.random.default_rng(0)
    y, shared = rng.normal(size=(2, 500))
    out = sw.combine(y, y[:, None] + shared[:, None] * [1, 2] + rng.normal(size=(500, 2)) / 100)
    assert_allclose(out.weights[-1], [2, -1], atol=0.02)
    assert_allclose(out.next_weights, [2, -1], atol=0.02)


def test_the_offset_removes_a_shared_bias():
    y, x = history(500)
    assert np.mean(sw.combine(y + 10, x).offset[-100:]) == pytest.approx(10, abs=1)


def test_intervals_from_point_forecasts_reach_their_coverage():
    y, x = history(3000)
    coverage = sw.combine(y, x, "pinball", [0.05, 0.5, 0.95]).compare().coverage
    assert_allclose(list(coverage.values()), list(coverage), atol=0.02)


def test_a_perfect_expert_is_followed_for_good():
    y, x = history(3000)
    x[:, 2] = y
    assert abs(sw.combine(y, x).prediction - y)[300:].max() < 1e-3


@pytest.mark.parametrize("chance", [0.02, 0.05, 0.2])
def test_intermittent_demand_is_forecast_in_full(chance):
    rng = np.random.default_rng(0)
    y = rng.poisson(10, 4000) * (rng.random(4000) < chance)
    out = sw.combine(y, np.tile(10 * chance * np.array([0.8, 1, 1.2]), (4000, 1)))
    assert out.prediction[1000:].sum() == pytest.approx(y[1000:].sum(), rel=0.15)


@pytest.mark.parametrize("glitches", [[300, 900], [300, 700, 1100], range(300, 303)])
def test_a_few_glitches_are_not_taken_for_spikes(glitches):
    y, x = history(2000)
    spoiled = y.copy()
    spoiled[glitches] = -999
    assert damage(y, x, spoiled, x, 1300, "square") < 1.05


@pytest.mark.parametrize("seed", range(4))
def test_an_expert_that_rules_a_rare_event_out_never_gets_all_the_weight(seed):
    rng = np.random.default_rng(seed)
    chance = rng.beta(0.3, 20, 1000)
    y = rng.random(1000) < chance
    x = np.column_stack([chance, np.zeros(1000), np.full(1000, 0.015)])
    own, best = (
        -np.log(np.where(y, p, 1 - p)).mean() for p in (sw.combine(y, x, "log").prediction, chance)
    )
    assert own < 1.5 * best


def test_near_twins_that_part_do_little_harm():
    rng = np.random.default_rng(0)
    y = rng.normal(100, 5, 1000)
    good, fair, poor = y + rng.normal(size=(3, 1000)) * [[1], [2], [3]]
    twin = np.where(np.arange(1000) < 700, 0.95 * fair + 0.05 * good, poor + good - y)
    x = np.column_stack([fair, twin, poor])
    auto, mlpol = (sw.combine(y, x, rule=rule).prediction for rule in (None, sw.rules.MLpol()))
    assert rmse(y, auto) < 1.3 * rmse(y, mlpol)
