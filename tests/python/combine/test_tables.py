"""Data frames, long tables and cutoffs."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw
from combine.cases import RULES, history
from combine.tables import LONG, NAMES, day, predictions, ragged, series, windows

libraries = pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.from_pandas], ids=["pandas", "polars"]
)


def test_names_and_index_come_out_of_pandas():
    frame = series("x", 30, 0).set_index("ds")
    out = sw.combine(frame["y"], frame[NAMES])
    assert out.prediction.index.equals(frame.index)
    assert out.weights.index.equals(frame.index)
    assert list(out.weights.columns) == list(out.next_weights.index) == NAMES
    assert out.combiner().experts == tuple(NAMES)
    bands = sw.combine(frame["y"], frame[NAMES], "pinball", [0.1, 0.9]).prediction
    assert list(bands.columns) == [0.1, 0.9]


def test_names_come_out_of_polars_and_nulls_are_absent():
    frame = series("x", 30, 0)
    out = sw.combine(pl.Series(frame["y"]), pl.from_pandas(frame[NAMES]))
    assert out.weights.columns == NAMES
    assert_array_equal(out.prediction, sw.combine(frame["y"], frame[NAMES]).prediction)


def test_indexes_that_differ_are_refused():
    frame = series("x", 30, 0)
    with pytest.raises(ValueError, match="different indexes"):
        sw.combine(frame["y"][::-1], frame[NAMES])


@libraries
@pytest.mark.parametrize("settings", [{}, {"block": 3, "delay": 2}, {"rule": sw.rules.BOA()}])
def test_each_series_learns_on_its_own_in_any_row_order(convert, settings):
    table = ragged()
    alone = [sw.combine(part["y"], part[NAMES], **settings) for _, part in table.groupby("id")]
    expected = pd.concat([out.prediction for out in alone])
    for rows in table, table.sort_values("ds"), table.sample(frac=1, random_state=0):
        out = sw.combine("y", NAMES, data=convert(rows), **LONG, **settings)
        assert_array_equal(out.prediction, expected[rows.index])
        assert_array_equal(out.weights, pd.concat([out.weights for out in alone]).loc[rows.index])
        assert_array_equal(out.next_weights["z"], alone[2].next_weights)


@libraries
@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(ds=t.ds.dt.strftime("%Y-%m-%d")),
        lambda t: t.assign(ds=t.ds.dt.date),
        # As years in microseconds, these would wrap around 2**63.
        lambda t: t.assign(ds=(t.ds.dt.day_of_year + 20_169_050).astype(str)),
        lambda t: t.assign(ds=t.ds.dt.tz_localize("Europe/Paris")),
        lambda t: t.assign(ds=t.ds.dt.day_of_year / 7 - 3),
        lambda t: t.assign(ds=t.ds.dt.day_of_year.astype("int32")),
        lambda t: t.assign(ds=pd.to_datetime(t.ds.dt.day_of_year, unit="ns")),
        lambda t: t.assign(id=t.id.astype("category")),
        lambda t: t.assign(id=(t.id + "é").astype("string[python]")),
        lambda t: t.assign(id=t.id.astype("string[pyarrow]")),
        lambda t: t.assign(ds=t.ds.astype("datetime64[s]")),
        lambda t: t.assign(id=t.id.map({"x": 7, "y": -1, "z": 0})),
        lambda t: t.assign(a=t.a.astype("Float64")),
    ],
)
def test_the_types_of_columns_do_not_matter(convert, change):
    table = ragged().sample(frac=1, random_state=1)
    assert_array_equal(predictions(convert(change(table))), predictions(table))


@libraries
def test_several_columns_can_name_a_series(convert):
    table = ragged().sort_values("ds")
    table = table.assign(shop=table.id == "x", item=np.where(table.id == "y", "u", "v"))
    out = sw.combine("y", NAMES, data=convert(table), by=["shop", "item"], time="ds")
    assert_array_equal(out.prediction, predictions(table))
    saved = sw.Combiners.from_bytes(out.combiner().to_bytes())
    assert set(saved) == {(True, "v"), (False, "u"), (False, "v")}


def test_periods_and_the_levels_of_an_index_serve_as_columns():
    table = windows(5).sample(frac=1, random_state=0)
    quarters = {
        name: pd.PeriodIndex.from_ordinals(table[name].dt.day_of_year, freq="Q")
        for name in ("ds", "cutoff")
    }
    indexed = table.assign(**quarters).set_index(["id", "cutoff"])
    out = sw.combine("y", NAMES, data=indexed, **LONG)
    assert out.prediction.index.equals(indexed.index)
    assert_array_equal(out.prediction, predictions(table))


def test_results_do_not_depend_on_the_number_of_threads():
    y, x = history(40_000)
    table = pd.DataFrame(x, columns=NAMES).assign(y=y, id=np.arange(len(y)) ** 0.5 // 1)
    assert_array_equal(predictions(table, time=None, threads=1), predictions(table, time=None))


@libraries
def test_quantiles_come_from_named_columns(convert):
    table = series("x", 40, 0)
    columns = {"first": {0.95: "b", 0.05: "a"}, "second": {0.05: "c", 0.95: "d"}}
    out = sw.combine("y", columns, data=convert(table), loss="pinball")
    layers = table[["a", "c", "b", "d"]].to_numpy().reshape(-1, 2, 2)
    assert out.quantiles == (0.05, 0.95)
    assert_array_equal(
        out.prediction, sw.combine(table.y, layers, "pinball", out.quantiles).prediction
    )


@pytest.mark.parametrize("step", [12, 5, 1])
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_an_outcome_changes_no_prediction_whose_cutoff_is_before_it(step, rule):
    table = windows(step).sample(frac=1, random_state=0)
    before = predictions(table, rule=rule)
    for when in day(1), day(30), day(36):
        changed = table.assign(y=table.y + 50 * ((table.ds == when) & (table.id == "x")))
        moved = predictions(changed, rule=rule) != before
        informed = (table.cutoff >= when) & (table.id == "x")
        assert not moved[~informed].any()
        assert moved[informed].any()


def test_windows_that_do_not_overlap_are_blocks():
    table = windows(12)
    assert_array_equal(predictions(table), predictions(table, cutoff=False, block=12))


def test_overlapping_windows_are_replayed_by_time_and_then_cutoff():
    table, rule = windows(5).query("id == 'x'"), sw.rules.MLpol()
    out = sw.combine("y", NAMES, data=table, time="ds", rule=rule)
    for cutoff, rows in table.groupby("cutoff"):
        known = table[table.ds <= cutoff].sort_values(["ds", "cutoff"])
        weights = sw.combine(known.y, known[NAMES], rule=rule).next_weights
        assert_allclose(out.prediction[rows.index], rows[NAMES] @ weights)
    known = table.sort_values(["ds", "cutoff"])
    assert_allclose(out.next_weights, sw.combine(known.y, known[NAMES], rule=rule).next_weights)


@libraries
def test_an_empty_table_is_valid(convert):
    out = sw.combine("y", NAMES, data=convert(windows(12)[:0]), **LONG)
    assert (len(out.prediction), out.combiner(), out.compare().rounds) == (0, {}, 0)


def test_a_result_pickles():
    out = sw.combine("y", NAMES, data=ragged(), **LONG)
    copy = pickle.loads(pickle.dumps(out))
    assert repr(copy) == repr(out)
    assert copy.combiner().to_bytes() == out.combiner().to_bytes()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"by": None}, ValueError, r"rows 0 and 60 both have cutoff = 2024-01-01.*pass by="),
        ({"time": None}, ValueError, "time= must name"),
        ({"block": 2}, ValueError, "block and delay must be left out"),
        ({"time": "date"}, ValueError, "time names the column 'date', but data has only 'a'"),
        ({"forecasts": ["a", "y"]}, ValueError, "holds the outcomes"),
        ({"forecasts": ["a", "ds"]}, TypeError, "column 'ds' must hold real numbers"),
        ({"forecasts": ["a", "id"]}, TypeError, "column 'id' must hold real numbers"),
        ({"data": windows(5), "cutoff": False}, ValueError, "once in a series"),
        ({"data": windows(12).assign(cutoff=day(3))}, ValueError, "row 0, 'ds' is not after"),
        ({"data": windows(12).assign(cutoff=3)}, TypeError, "of one kind"),
        ({"data": windows(12).assign(ds="1/2/2024")}, TypeError, "such as 2024-01-31"),
        ({"data": windows(12).assign(ds=lambda t: t.ds.drop(4))}, ValueError, "no time at row 4"),
        ({"data": windows(12).assign(id=lambda t: t.id.drop(4))}, ValueError, "no series at row 4"),
        ({"data": windows(12)[::-1].assign(b=[0, np.inf] + [0] * 118)}, ValueError, "inf at row 1"),
        ({"data": windows(12).assign(id=["x"] * 119 + [pd.NA])}, ValueError, "series at row 119"),
        ({"data": {"y": [1]}}, TypeError, "must be a data frame"),
        ({"resume": sw.Combiner(NAMES)}, TypeError, "a dict of them with by="),
        ({"resume": {"x": sw.Combiner(NAMES, "absolute")}}, ValueError, "other settings"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(change, error, message):
    with pytest.raises(error, match=message):
        sw.combine(**{"y": "y", "forecasts": NAMES, "data": windows(12)} | LONG | change)
