"""A combiner in production: names, keys, limits and checkpoints."""

import datetime
import pickle
import uuid
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import switchrs as sw
from combine.cases import RULES, history, stream

NAMES = ["a", "b", "c", "d"]
CHECKPOINTS = Path(__file__).parents[1] / "checkpoints"
OPEN_RULES = [sw.rules.Auto(), sw.rules.MLpol(), sw.rules.BOA(), *RULES[-2:]]


def trained(rule=None, **settings):
    live = sw.Combiner(NAMES, rule=rule, **settings)
    stream(live, *history(300))
    return live


def test_every_form_of_a_round_gives_the_same_prediction():
    live, row = trained(), {"d": 22.0, "a": 19.0, "b": 20.0}
    ordered = [19.0, 20.0, np.nan, 22.0]
    forms = [row, row | {"c": None}, ordered, (19, 20, None, 22), np.array(ordered), pd.Series(row)]
    forms += [pd.DataFrame([row]), np.ma.array([19, 20, 0, 22], mask=[0, 0, 1, 0])]
    forms += [np.float32(ordered), np.repeat(ordered, 2)[::2], pd.Series(ordered)]
    assert len({live.predict(form) for form in forms}) == 1
    assert live.experts == tuple(NAMES)


def test_a_what_if_changes_nothing():
    live = trained(block=7)
    before, row = live.to_bytes(), {"a": 19, "b": 21, "new": 25}
    asked = live.predict(row, record=False)
    assert live.to_bytes() == before
    assert live.predict(row) == asked


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_outcomes_that_really_come_in_blocks_need_no_setting(rule):
    y, x = history()
    live, predictions = sw.Combiner(4, rule=rule), []
    for start in range(0, len(y), 24):
        predictions += [live.predict(row) for row in x[start : start + 24]]
        for outcome in y[start : start + 24]:
            live.update(outcome)
    assert_allclose(predictions, sw.combine(y, x, rule=rule, block=24).prediction, rtol=1e-12)


def test_keys_pair_outcomes_in_any_order_across_a_checkpoint():
    day = datetime.datetime(2024, 1, 1)
    asked = [1, "1", (2, "x"), day, day.date(), uuid.UUID(int=5), 2.5]
    answered = [np.int64(1), np.str_("1"), (2.0, "x"), pd.Timestamp(day), *asked[4:]]
    y, x = history(len(asked))
    live = sw.Combiner(4, rule=sw.rules.MLpol())
    for key, row in zip(asked, x, strict=True):
        live.predict(row, key)
    live, order = pickle.loads(pickle.dumps(live)), [3, 0, 6, 2, 1, 4]
    for index in order:
        live.update(y[index], answered[index])
    assert live.pending == 1
    assert_allclose(
        live.weights, sw.combine(y[order], x[order], rule=sw.rules.MLpol()).next_weights
    )


def test_unanswered_predictions_take_bounded_memory():
    live = sw.Combiner(2, max_pending=10)
    for key in range(2000):
        live.predict([1.0, 2.0], key)
    assert (live.pending, live.forgotten) == (10, 1990)
    assert len(live.to_bytes()) < 10_000
    with pytest.raises(ValueError, match="forgotten beyond max_pending"):
        live.update(1.0, 0)


def test_forgetting_never_pairs_an_outcome_with_the_wrong_prediction():
    y, x = history(5)
    live = sw.Combiner(4, rule=sw.rules.MLpol(), max_pending=2)
    for row in x:
        live.predict(row)
    for outcome in y:
        live.update(outcome)
    assert_allclose(live.weights, sw.combine(y[3:], x[3:], rule=sw.rules.MLpol()).next_weights)


@pytest.mark.parametrize("rule", OPEN_RULES, ids=repr)
def test_a_newcomer_earns_its_weight(rule):
    live, (y, x) = trained(rule), history(400, seed=1)
    shares = []
    for outcome, row in zip(y, x, strict=True):
        live.predict(dict(zip(NAMES, row, strict=True)) | {"new": outcome + 0.01})
        live.update(outcome)
        shares.append(live.weights[-1])
    assert live.experts == (*NAMES, "new")
    assert shares[0] < 0.5 < shares[-1]


@pytest.mark.parametrize("rule", OPEN_RULES[:2], ids=repr)
@pytest.mark.parametrize("experts", [4, 9, 15])
def test_joining_equals_having_been_absent(rule, experts):
    y, x = history(experts=experts)
    x[:50, -1] = np.nan
    rows = [{k: value for k, value in enumerate(row) if value == value} for row in x]
    live = sw.Combiner(range(experts - 1), rule=rule, delay=3)
    assert_allclose(stream(live, y, rows), sw.combine(y, x, rule=rule, delay=3).prediction)


@pytest.mark.parametrize("rule", OPEN_RULES, ids=repr)
def test_experts_that_come_and_go_take_no_memory(rule):
    live, sizes = trained(rule), []
    for name in range(100, 200):
        live.predict({"a": 20, "b": 21, name: 19})
        live.remove(name)
        live.update(20.2)
        sizes.append(len(live.to_bytes()))
    assert sizes[0] == sizes[-1]
    assert live.weights.sum() == pytest.approx(1)


def test_under_bayes_the_others_keep_their_odds_and_a_newcomer_gets_their_mean():
    live = trained(sw.rules.Exponential(sw.Bayes(), 0.002))
    before = live.weights
    live.remove("b")
    live.add("new")
    staying = np.delete(before, 1) / (1 - before[1])
    assert_allclose(live.weights, [*staying * 0.75, 0.25])


def test_no_expert_can_join_a_scheme_with_its_own_prior():
    live = trained(sw.rules.Exponential(sw.Bayes([1, 2, 3, 4]), 1.0))
    with pytest.raises(ValueError, match="over fixed experts"):
        live.predict({"new": 20})


def test_experts_can_cross_the_size_at_which_the_ridge_changes_form():
    live, (y, x) = trained(), history(20, 304)
    live.add(*range(300))
    stream(live, y, x)
    live.remove(*range(300))
    live = pickle.loads(pickle.dumps(live))
    assert abs(stream(live, y, x[:, :4]) - y).max() < 3


def test_quantiles_and_classes_can_be_given_by_name():
    live = sw.Combiner(["a", "b"], "pinball", [0.1, 0.9], sw.rules.MLpol())
    assert_allclose(live.predict({"a": {0.9: 4, 0.1: 0}, "b": [2, 6]}), [1, 5])
    assert_allclose(live.predict({"a": 1, "b": {0.9: 3}}), [1, 2])
    table = np.array([[0.0, 2], [4, 6]])
    for same in {"b": (2, 6), "a": [0, 4]}, table, np.asfortranarray(table), table.tolist():
        assert_allclose(live.predict(same), [1, 5])
    chances = sw.Combiner(["a", "b"], "log").predict({"a": [1, 0, 0], "b": [0, 0.5, 0.5]})
    assert_allclose(chances, [0.5, 0.25, 0.25])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda live: live.predict([1.0, 2.0]), ValueError, r"shape \(4,\)"),
        (lambda live: live.predict({"new": np.inf}), ValueError, "expert 'new' is inf"),
        (lambda live: live.predict({"a": "1"}), TypeError, "expert 'a'"),
        (lambda live: live.predict({"new": 1}, "open"), ValueError, "'open' still waits"),
        (lambda live: live.predict({"a": 1}, object()), TypeError, "keys must be"),
        (lambda live: live.update(np.inf), ValueError, "y is inf"),
        (lambda live: live.update("3"), TypeError, "real numbers"),
        (lambda live: live.update(1, "other"), ValueError, "no prediction with key 'other'"),
        (lambda live: live.add("a"), ValueError, "two experts are named 'a'"),
        (lambda live: live.remove("z"), ValueError, "no expert named 'z'"),
        (lambda live: live.remove(*NAMES), ValueError, "at least one expert"),
    ],
)
def test_a_refused_call_changes_nothing(call, error, message):
    live = trained()
    live.predict({"a": 20}, "open")
    before = live.to_bytes()
    with pytest.raises(error, match=message):
        call(live)
    assert live.to_bytes() == before


def test_an_update_needs_a_prediction():
    with pytest.raises(ValueError, match="predict before update"):
        sw.Combiner(2).update(1.0)


def test_saved_checkpoints_still_open():
    live = sw.Combiner.load(CHECKPOINTS / "combiner.v1")
    assert (live.experts, live.rounds, live.pending) == (("a", "b"), 21, 1)
    live.update(20.0, "open")
    assert live.predict([20, 20]) == pytest.approx(20, abs=1)
    assert list(sw.Combiners.load(CHECKPOINTS / "combiners.v1")) == ["north", "south", "west"]


@pytest.mark.parametrize("rule", RULES[::2], ids=repr)
def test_a_checkpoint_with_a_valid_checksum_and_altered_contents_never_panics(rule):
    live = trained(rule, delay=1)
    live.predict({"a": 20}, "open")
    data, refused = live.to_bytes(), 0
    for place in range(28, len(data) - 4):
        body = data[:place] + bytes([data[place] ^ 1]) + data[place + 1 : -4]
        try:
            altered = sw.Combiner.from_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
        except ValueError:
            refused += 1
        else:
            altered.update(20.0)
            assert np.isfinite(altered.predict([20, 21, 19, 20]))
    assert refused > 100
