"""``combine --state``: a daily job predicts what one run over the whole history does."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import facts, printed, refusal

import switchrs as sw


@pytest.fixture(params=[1, 2], ids=["one series", "two series"])
def history(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(1), 8 * request.param
    y = rng.normal(size=rows)
    days = [datetime.date(2024, 1, 1 + row // request.param) for row in range(rows)]
    table = pl.DataFrame({"ds": days, "y": y, "a": y + rng.normal(size=rows), "b": y + 1})
    return table.with_columns(unique_id=np.arange(rows) % 2) if request.param == 2 else table


def whole(history):
    by = "unique_id" if "unique_id" in history.columns else None
    return sw.combine("y", ["a", "b"], data=history, by=by, time="ds").prediction.to_list()


def feed(table, *options):
    table.write_csv("today.csv")
    return facts("combine", "today.csv", "--state", "job.state", *options)


@pytest.mark.parametrize("days_kept", [1, 100], ids=["yesterday and today", "growing file"])
def test_tomorrows_row_comes_back_filled_in(history, days_kept):
    day, predictions = pl.col("ds").dt.day(), []
    for today in range(1, 9):
        known = history.filter(day.is_between(today - days_kept, today))
        found = feed(known.with_columns(y=pl.when(day < today).then("y")))
        predictions += [row["prediction"] for row in found["without_outcome"]]
    assert predictions == pytest.approx(whole(history), rel=1e-12)


def test_rows_fed_twice_are_not_learned_twice(history):
    first = feed(history)
    saved = Path("job.state").read_bytes()
    again = feed(history)
    assert (again["repeated"], again["next_weights"]) == (len(history), first["next_weights"])
    assert Path("job.state").read_bytes() == saved
    assert "not predicted again" in printed("combine", "today.csv", "--state", "job.state")


def test_respelled_and_reordered_columns_are_the_same_experts(history):
    feed(history.head(6))
    feed(history[6:].select(history.columns[::-1]).rename({"a": " A"}), "-o", "out.csv")
    assert pl.read_csv("out.csv")["prediction"].to_list() == pytest.approx(whole(history)[6:])


def test_a_failed_run_leaves_the_state(history):
    feed(history.head(6))
    saved, again = Path("job.state").read_bytes(), ["combine", "today.csv", "--state", "job.state"]
    history[6:].write_csv("today.csv")
    assert "--state file has other settings" in refusal(*again, "--loss", "absolute")
    assert "--time" in refusal(*again, "--keep-order")
    history[6:].with_columns(a=pl.lit("down")).write_csv("today.csv")
    assert "column 'a' is 'down'" in refusal(*again)
    assert Path("job.state").read_bytes() == saved
