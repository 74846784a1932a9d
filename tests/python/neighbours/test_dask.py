"""The same calls on a Dask frame, on a cluster of two worker processes."""

import os

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import switchrs as sw

OPTIONS = {"by": "unique_id", "time": "ds"}


@pytest.fixture(scope="module", autouse=True)
def client():
    sizes = {"n_workers": 2, "threads_per_worker": 1, "processes": True}
    with (
        LocalCluster(**sizes, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def table():
    """Ragged series with a shift, whose rows are interleaved and carry their own index."""
    rng = np.random.default_rng(3)
    lengths = rng.integers(30, 90, 24)
    ds = np.concatenate([np.arange(length) for length in lengths])
    y = 8.0 * (ds > 20) + rng.normal(size=len(ds))
    frame = pd.DataFrame({"unique_id": np.repeat([f"s{k}" for k in range(24)], lengths), "ds": ds})
    frame = frame.assign(y=y, a=y + rng.normal(size=len(y)), b=y + 2 * rng.normal(size=len(y)))
    frame = frame.sort_values("ds", kind="stable")
    return frame.set_axis(pd.Index(rng.integers(0, 500, len(frame)), name="label"))


def spread(frame, partitions=3):
    return dd.from_pandas(frame, npartitions=partitions, sort=False)


def test_series_across_partitions_give_the_result_in_memory(table, client):
    table = table.sample(frac=1, random_state=0).assign(cutoff=lambda own: (own.ds // 6) * 6 - 1)
    local = sw.combine("y", ["a", "b"], data=table, **OPTIONS)
    out = sw.combine("y", ["a", "b"], data=spread(table), **OPTIONS)
    prediction, weights, frame = dask.compute(out.prediction, out.weights, out.frame)
    pd.testing.assert_series_equal(prediction, local.prediction, check_exact=True)
    np.testing.assert_array_equal(weights[["a", "b"]], local.weights)
    pd.testing.assert_frame_equal(frame[table.columns], table, check_dtype=False)
    assert out.frame.npartitions == 3
    assert "3 Dask partitions" in repr(out)
    assert len(set(client.run(os.getpid).values())) == 2


def test_without_times_the_frames_order_is_the_clock(table):
    experts = {"a": {0.1: "a", 0.9: "b"}, "b": {0.1: "b", 0.9: "a"}}
    table = table.assign(half=table.ds % 2, prediction="mine")
    options = {"by": ["unique_id", "half"], "loss": "pinball"}
    out = sw.combine("y", experts, data=spread(table, 4), **options)
    local = sw.combine("y", experts, data=table, **options)
    np.testing.assert_array_equal(out.prediction.compute(), local.prediction)


def test_a_second_run_resumes_the_first(table):
    whole = sw.combine("y", ["a", "b"], data=table, **OPTIONS)
    saved = sw.combine("y", ["a", "b"], data=spread(table[table.ds < 50]), **OPTIONS).combiner()
    later = (table.ds >= 50).to_numpy()
    out = sw.combine("y", ["a", "b"], data=spread(table[later]), resume=saved, **OPTIONS)
    out = out.persist()
    prediction, ends = out.prediction.compute(), out.combiner()
    np.testing.assert_allclose(prediction, whole.prediction[later], rtol=1e-12)
    assert {key: own.rounds for key, own in ends.items()} == dict(table.unique_id.value_counts())


def test_changepoints_are_those_in_memory_even_with_empty_partitions(table):
    table = table[table.unique_id.isin(["s1", "s2"])]
    local = sw.changepoints("y", data=table, **OPTIONS)
    data = spread(table, 5).astype({"unique_id": "category"})
    found = sw.changepoints("y", data=data, **OPTIONS)
    probability, fitted, changes = dask.compute(found.probability, found.fitted, found.changes)
    pd.testing.assert_series_equal(probability, local.probability, check_exact=True)
    pd.testing.assert_series_equal(fitted, local.fitted, check_exact=True)
    assert sorted(zip(changes.unique_id, changes.ds, strict=True)) == [("s1", 21), ("s2", 21)]


def test_bad_arguments_are_refused_at_once_and_bad_rows_by_their_place(table):
    with pytest.raises(ValueError, match="'c'"):
        sw.combine("y", ["a", "c"], data=spread(table), **OPTIONS)
    with pytest.raises(TypeError, match="by="):
        sw.changepoints("y", data=spread(table))
    broken = table.head(90).assign(y=lambda own: own.y.mask(np.arange(90) == 64, np.inf))
    with pytest.raises(ValueError, match="row 4 of partition 2"):
        sw.combine("y", ["a", "b"], data=spread(broken), **OPTIONS).prediction.compute()


def test_an_index_of_times_must_be_in_order(table):
    dated = table.set_axis(pd.to_datetime(table.ds, unit="D").rename(None))
    sw.combine("y", ["a", "b"], data=spread(dated), by="unique_id").prediction.compute()
    with pytest.raises(ValueError, match="back in time"):
        sw.combine("y", ["a", "b"], data=spread(dated[::-1]), by="unique_id").prediction.compute()
