"""Many series in one table."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import switchrs as sw

RNG = np.random.default_rng(0)
SERIES = {
    "b": RNG.normal(size=90) + np.repeat([0, 9, 0], 30),
    "a": RNG.normal(size=1),
    "d": 1000 * RNG.normal(size=60),
    "c": 1e-3 * (RNG.normal(size=50) + np.repeat([0, 9], 25)),
}
TABLE = pd.concat(
    pd.DataFrame({"id": key, "ds": pd.date_range("2024-01-01", periods=len(y)), "y": y})
    for key, y in SERIES.items()
).reset_index(drop=True)
SHUFFLED = TABLE.sample(frac=1, random_state=0)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("table", [TABLE, SHUFFLED, pl.DataFrame(SHUFFLED.to_dict("list"))])
def test_each_series_is_as_if_alone_and_rows_keep_their_order(table, threads):
    found = sw.changepoints("y", data=table, by="id", time="ds", threads=threads)
    assert set(found) == set(SERIES)
    for key, y in SERIES.items():
        alone, rows = sw.changepoints(y), np.flatnonzero(table["id"].to_numpy() == key)
        rows = rows[table["ds"].to_numpy()[rows].argsort()]
        np.testing.assert_array_equal(found[key].locations, alone.locations)
        np.testing.assert_array_equal(found[key].probability, alone.probability)
        np.testing.assert_array_equal(found.probability.to_numpy()[rows], alone.probability)
        np.testing.assert_array_equal(found.fitted.to_numpy()[rows], alone.fitted)
    changes = found.changes
    assert list(changes.columns) == ["id", "ds", "location", "confidence"]
    listed = sorted(zip(changes["id"], changes["location"], changes["ds"], strict=True))
    day = TABLE["ds"]
    assert listed == [("b", 30, day[30]), ("b", 60, day[60]), ("c", 25, day[25])]
    assert min(changes["confidence"]) > 0.99


def test_results_name_series_times_and_rows():
    found = sw.changepoints("y", data=SHUFFLED, by="id", time="ds")
    assert found.probability.index.equals(SHUFFLED.index)
    assert sorted(SHUFFLED.index[found.rows]) == [30, 60, 176]
    assert found["c"].probability.idxmax() == 176
    assert found["c"].segments[1].first == pd.Timestamp("2024-01-26")
    assert repr(found).startswith("3 changes in 4 series")
    assert "2024-01-31, 2024-03-01" in repr(found)
    assert found.plot().axes[0].get_title() == "b"


def test_one_series_is_put_in_time_order():
    table = SHUFFLED[SHUFFLED["id"] == "c"]
    found = sw.changepoints("y", data=table, time="ds")
    assert found.locations.tolist() == [25]
    assert found.probability.index.equals(table.index)
    assert table.loc[found.probability.idxmax(), "ds"] == found.times[0]


def test_several_keys_and_several_columns():
    table = TABLE.assign(site=1, z=-TABLE["y"])
    found = sw.changepoints(["y", "z"], data=table, by=["site", "id"])
    assert found[1, "b"].locations.tolist() == [30, 60]
    assert list(found.fitted.columns) == ["y", "z"]


def test_an_empty_table_has_no_series():
    found = sw.changepoints("y", data=TABLE[:0], by="id", time="ds")
    assert (len(found), len(found.changes), len(found.probability)) == (0, 0, 0)


def test_mistakes_name_the_tables_own_row():
    table = SHUFFLED.copy()
    table.iloc[17, 2] = np.inf
    with pytest.raises(ValueError, match="inf at row 17"):
        sw.changepoints("y", data=table, by="id", time="ds")
    with pytest.raises(ValueError, match="pass by="):
        sw.changepoints("y", data=TABLE, time="ds")
    with pytest.raises(ValueError, match="'sales'"):
        sw.changepoints("sales", data=TABLE, by="id")
