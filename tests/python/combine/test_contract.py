"""What holds under every rule, loss, block and delay."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from combine.cases import LOSSES, RULES, TIMINGS, history, problem, stream

every_rule = pytest.mark.parametrize("rule", RULES, ids=repr)
every_loss = pytest.mark.parametrize("loss", LOSSES)


@every_rule
@every_loss
def test_an_outcome_changes_no_prediction_made_before_it_arrived(rule, loss):
    y, x, settings = problem(loss, rounds=60, gaps=0.05)
    for timing in TIMINGS:
        block, delay = timing.get("block", 1), timing.get("delay", 0)
        before = sw.combine(y, x, rule=rule, **settings, **timing).prediction
        moved = False
        for changed, wild in (0, 1e4), (2, -1e4), (23, 1e4), (41, -1e4):
            other = y.copy()
            other[changed] = wild if y.max() > 2 else y[changed] == 0
            after = sw.combine(other, x, rule=rule, **settings, **timing).prediction
            arrival = (changed // block + 1) * block + delay
            assert_array_equal(after[:arrival], before[:arrival])
            moved |= not np.array_equal(after, before, equal_nan=True)
        assert moved


@every_rule
@every_loss
def test_a_continued_backtest_equals_one_long_run(rule, loss):
    y, x, settings = problem(loss, rounds=70, gaps=0.1)
    y[[5, 37, 38]] = np.nan
    for timing in TIMINGS:
        whole = sw.combine(y, x, rule=rule, **settings, **timing)
        for cut in 0, 39:
            live = sw.combine(y[:cut], x[:cut], rule=rule, **settings, **timing).combiner()
            rest = sw.combine(y[cut:], x[cut:], rule=rule, **settings, **timing, resume=live)
            assert_allclose(rest.prediction, whole.prediction[cut:], rtol=1e-12)
            live = pickle.loads(pickle.dumps(live))
            assert_allclose(stream(live, y[cut:], x[cut:]), whole.prediction[cut:], rtol=1e-12)
            assert_allclose(live.weights, whole.next_weights, atol=1e-12)


@every_rule
@pytest.mark.parametrize(
    "loss", ["square", "absolute", "percentage", "pinball", "hellinger", "log"]
)
@pytest.mark.parametrize("experts", [1, 3, 7, 20])
def test_weights_and_offset_explain_each_prediction(rule, loss, experts):
    y, x, settings = problem(loss, experts=experts, gaps=0.2)
    x[50] = np.nan
    out = sw.combine(y, x, rule=rule, **settings)
    empty = np.isnan(x).all(axis=1)
    assert_array_equal(np.isnan(out.prediction), empty)
    assert not out.weights[np.isnan(x)].any()
    assert_allclose(out.weights.sum(axis=1), ~empty, atol=1e-12)
    explained = np.nansum(out.weights * x, axis=1) + out.offset
    assert_allclose(explained[~empty], out.prediction[~empty], rtol=1e-10)
    if rule != sw.rules.Auto() or loss in ("hellinger", "log"):
        assert out.weights.min() >= 0
        assert not out.offset.any()


@every_rule
def test_a_missing_outcome_teaches_nothing(rule):
    y, x = history()
    kept = np.arange(len(y)) % 7 != 3
    out = sw.combine(np.where(kept, y, np.nan), x, rule=rule)
    assert np.isfinite(out.prediction).all()
    assert_allclose(out.prediction[kept], sw.combine(y[kept], x[kept], rule=rule).prediction)


@every_rule
def test_quantiles_never_cross_in_whatever_order_they_are_given(rule):
    y, x = history()
    crossing = np.stack([x + 1, x - 1, x], axis=1)
    out = sw.combine(y, crossing, "pinball", [0.1, 0.9, 0.5], rule)
    assert out.weights.shape == (len(y), 3, 4)
    assert (np.diff(out.prediction[:, [0, 2, 1]]) >= 0).all()


@every_rule
def test_two_classes_are_the_probability_of_one(rule):
    y, x, _ = problem("log", gaps=0.1)
    both = sw.combine(y, np.stack([1 - x, x], axis=1), "log", rule=rule)
    assert_allclose(both.prediction[:, 1], sw.combine(y, x, "log", rule=rule).prediction, atol=1e-9)
    assert_allclose(both.prediction.sum(axis=1), 1)
    assert both.weights.shape == x.shape


EXTREMES = st.sampled_from([0, 1, -1, 3, np.nan, 1e-300, 1e-59, 1e-9, 1e9, 1e60, -1e60])
CHANCES = st.sampled_from([0, 1, 0.5, np.nan, 1e-300, 1 - 1e-16])


@given(
    st.data(), st.sampled_from(["square", "absolute", "percentage", "pinball", "log", "hellinger"])
)
def test_extreme_values_give_finite_results_and_valid_checkpoints(data, loss):
    chance = loss in ("log", "hellinger")
    cells = data.draw(arrays(float, (60, 4), elements=CHANCES if chance else EXTREMES))
    y, x = cells[:, 0].round() if chance else cells[:, 0], cells[:, 1:]
    y = np.where(abs(y) < 1e-60, np.nan, y) if loss == "percentage" else y
    for rule in RULES:
        out = sw.combine(y, x, loss, 0.9 if loss == "pinball" else None, rule)
        assert_array_equal(np.isfinite(out.prediction), ~np.isnan(x).all(axis=1))
        assert np.isfinite(out.weights).all()
        assert np.isfinite(pickle.loads(pickle.dumps(out.combiner())).weights).all()
    assert repr(out)


@every_rule
@pytest.mark.parametrize("experts", [1, 3, 7, 8, 9, 70])
def test_a_batch_equals_a_stream_for_any_number_of_experts(rule, experts):
    y, x = history(300, experts, gaps=0.1)
    y[::17] = x[50] = np.nan
    out, streamed = sw.combine(y, x, rule=rule), stream(sw.Combiner(experts, rule=rule), y, x)
    assert_allclose(out.prediction, streamed, rtol=1e-12)
    assert_array_equal(out.weights, sw.combine(y, x.tolist(), rule=rule).weights)
    assert repr(pickle.loads(pickle.dumps(out))) == repr(out)


def test_every_memory_layout_gives_the_same_answer():
    y, x = (values.astype(np.float32).astype(float) for values in history(700, gaps=0.1))
    expected = sw.combine(y, x).prediction
    strided = np.repeat(x, 2, axis=1)[:, ::2]
    masked = np.ma.array(np.nan_to_num(x, nan=1e9), mask=np.isnan(x))
    by_name = dict(enumerate(x.T))
    for same in x.tolist(), np.asfortranarray(x), strided, x.astype(">f4"), masked, by_name:
        assert_array_equal(sw.combine(y[:, None], same).prediction, expected)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"y": [1, np.inf]}, ValueError, "y is inf at row 1"),
        ({"y": [1]}, ValueError, r"must have the shape \(1, experts\)"),
        ({"y": "y"}, TypeError, "data= must give"),
        ({"y": ["a", "b"]}, TypeError, "real numbers"),
        ({"forecasts": {"a": [1, 1], "b": [1, -np.inf]}}, ValueError, "'b' is -inf at row 1"),
        ({"forecasts": np.zeros((2, 0))}, ValueError, "at least one expert"),
        ({"forecasts": np.zeros((2, 3, 2))}, ValueError, "square loss takes one"),
        ({"forecasts": np.full((2, 3, 2), 0.5), "loss": "log"}, ValueError, "sum to 1.5 at row 0"),
        ({"loss": "mse"}, ValueError, "loss must be 'square'"),
        ({"loss": "pinball"}, ValueError, "needs quantile"),
        ({"loss": "pinball", "quantile": 90}, ValueError, "strictly between"),
        ({"quantile": 0.5}, ValueError, "need loss='pinball'"),
        ({"loss": "percentage"}, ValueError, "y is 0.0 at row 0.*divides"),
        ({"loss": "log", "y": [0, 0.5]}, ValueError, "0 or 1"),
        ({"loss": "hellinger", "y": [0, 2]}, ValueError, "from 0.0 to 1.0"),
        ({"rule": "MLpol"}, TypeError, "one of sw.rules"),
        ({"block": 0}, ValueError, "block must be at least 1"),
        ({"delay": 1.5}, TypeError, "delay must be an integer"),
        ({"delay": 2**62}, ValueError, "at most"),
        ({"by": "id"}, TypeError, "data= must give"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, error, message):
    with pytest.raises(error, match=message):
        sw.combine(**{"y": [0, 1], "forecasts": [[0, 1], [1, 0]]} | change)


def test_a_long_run_reports_progress_and_can_be_stopped():
    def stop(done, total):
        seen.append((done, total))
        raise KeyboardInterrupt

    seen, rounds = [], 5_000_000
    with pytest.raises(KeyboardInterrupt):
        sw.combine(np.ones(rounds), np.broadcast_to([0.0, 3.0], (rounds, 2)), progress=stop)
    assert 0 < seen[0][0] < seen[0][1] == rounds
