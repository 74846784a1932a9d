"""Jobs that go on from saved combiners."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from combine.cases import stream
from combine.tables import LONG, NAMES, day, predictions, ragged, series, windows


def test_each_series_goes_on_live():
    table = ragged()
    live = sw.combine("y", NAMES, data=table[table.ds < day(30)], **LONG).combiner()
    assert list(live) == ["x", "y", "z"]
    later = (table.id == "z") & (table.ds >= day(30))
    found = stream(live["z"], table.y[later], table[NAMES][later].to_numpy())
    assert_array_equal(found, predictions(table)[later])


@pytest.mark.parametrize(
    ("table", "settings"),
    [(ragged(), {}), (ragged(), {"block": 4, "delay": 1}), (windows(5), {}), (windows(12), {})],
)
def test_a_daily_job_equals_one_run_on_what_is_known_that_day(table, settings, tmp_path):
    state = None
    for today in map(day, [0, 3, 3, 4, 20, 21, 47, 90]):
        known = table[table.get("cutoff", table.ds - np.timedelta64(2, "D")) <= today]
        known = known.assign(y=known.y.where(known.ds <= today))
        out = sw.combine("y", NAMES, data=known, **LONG, **settings, resume=state)
        fresh = sw.combine("y", NAMES, data=known, **LONG, **settings)
        assert out.repeated.any() == (state is not None and any(c.rounds for c in state.values()))
        assert_array_equal(out.prediction, fresh.prediction.mask(out.repeated))
        assert_array_equal(out.next_weights["z"], fresh.next_weights["z"])
        out.combiner().save(tmp_path / "state")
        state = sw.Combiners.load(tmp_path / "state")


def test_an_outcome_that_comes_back_late_is_learned_once():
    table, rule = series("x", 30, 0), sw.rules.MLpol()
    settings = {"time": "ds", "rule": rule}
    live = sw.combine("y", NAMES, data=table.assign(y=table.y.drop(10)), **settings).combiner()
    for _ in range(2):
        live = sw.combine("y", NAMES, data=table, **settings, resume=live).combiner()
    moved = pd.concat([table.drop(10), table.loc[[10]]])
    assert_allclose(live.weights, sw.combine(moved.y, moved[NAMES], rule=rule).next_weights)


def test_series_and_experts_come_and_go_between_runs():
    table = ragged()
    early = table.ds < day(30)
    table.loc[early, "d"] = table.loc[~early, "a"] = np.nan
    state = sw.combine("y", ["a", "b", "c"], data=table[early], **LONG).combiner()
    later = pd.concat([table[~early], series("new", 5, 9)])
    out = sw.combine("y", ["d", "c", "b"], data=later, **LONG, resume=state)
    assert_allclose(out.prediction[:-5], predictions(table)[~early])
    assert set(out.combiner()) == {"x", "y", "z", "new"}
    assert state["x"].rounds == 30
