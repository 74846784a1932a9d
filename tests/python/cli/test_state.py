"""``combine --state``: a daily job predicts what one run over the whole history does."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import switchrs as sw
from command import facts, printed, refusal, run
from switchrs.cli.state import State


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


def learned(grouped):
    """How many outcomes the state has learned."""
    saved = State.load("job.state", grouped).saved
    return sum(own.rounds for own in (saved.values() if grouped else [saved]))


def test_a_row_that_comes_after_later_ones_is_learned_once(history):
    day, series = pl.col("ds").dt.day(), len(history) // 8
    feed(history.filter(day <= 4).with_columns(y=pl.when(day < 4).then("y")))
    feed(history.filter(day.is_between(5, 7)))
    found, again = feed(history), feed(history)
    assert (found["late"], again["late"], learned(series > 1)) == (series, 0, len(history))
    as_they_came = history.with_columns(ds=pl.when(day == 4).then(7.5).otherwise(day))
    Path("job.state").unlink()
    assert found["next_weights"] == again["next_weights"] == feed(as_they_came)["next_weights"]


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_files_each_row_is_learned_once(history, seed):
    rng = np.random.default_rng(seed)
    for _ in range(5):
        part = history[rng.permutation(len(history))[: len(history) // 2]]
        part = part.with_columns(y=pl.when(pl.Series(rng.random(len(part)) < 0.6)).then("y"))
        part.write_csv("today.csv")
        ran = run("combine", "today.csv", "--state", "job.state")
        assert ran.status == 0 or "gets no prediction" in ran.err
    first, again = feed(history), feed(history)
    assert learned(len(history) > 8) == again["repeated"] == len(history)
    assert again["next_weights"] == first["next_weights"]


def test_an_outcome_without_its_forecasts_is_not_used_up(history):
    assert feed(history)["late"] == 0
    later = history.with_columns(pl.col("ds").dt.offset_by("1mo"))
    assert feed(later.with_columns(a=None, b=None))["without_forecast"] == len(later)
    assert feed(later)["late"] == len(later)


def test_rows_older_than_the_state_remembers_are_not_learned_again(history, monkeypatch):
    monkeypatch.setattr("switchrs.cli.state._REMEMBERED", 3)
    day = pl.col("ds").dt.day()
    feed(history.filter(day != 7))
    assert [feed(history)["late"] for _ in range(2)] == [len(history) // 8, 0]


def test_a_row_behind_the_last_cutoff_is_refused_and_not_dropped(history):
    history = history.with_columns(cutoff=pl.col("ds").dt.offset_by("-2d"))
    feed(history.filter(pl.col("ds").dt.day() != 3))
    history.write_csv("today.csv")
    assert "passed its cutoff" in refusal("combine", "today.csv", "--state", "job.state")


def test_a_week_number_cannot_tell_one_years_rows_from_the_next(history):
    history.head(1).select("y", "a", week=52).write_csv("today.csv")
    assert "--time" in refusal("combine", "today.csv", "--state", "job.state")


def test_an_output_that_is_fed_back_keeps_its_predictions(history):
    feed(history.head(6), "-o", "log.csv")
    log = pl.read_csv("log.csv", try_parse_dates=True)
    feed(pl.concat([log, history[6:]], how="diagonal"), "-o", "log.csv")
    assert pl.read_csv("log.csv")["prediction"].to_list() == pytest.approx(whole(history))


def test_a_run_does_not_undo_one_that_overtook_it(history, monkeypatch):
    def overtaken(_):
        Path("job.state").write_bytes(b"theirs")

    monkeypatch.setattr("switchrs.cli.files.writing.make_durable", overtaken)
    history.write_csv("today.csv")
    assert "another run" in refusal("combine", "today.csv", "--state", "job.state")
    assert Path("job.state").read_bytes() == b"theirs"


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


def mistyped(history, day, time):
    return history.with_columns(ds=pl.when(pl.col("ds").dt.day() == day).then(time).otherwise("ds"))


def refused(table):
    table.write_csv("today.csv")
    return refusal("combine", "today.csv", "--state", "job.state")


def test_an_outcome_from_the_future_never_enters_the_state(history):
    day = pl.col("ds").dt.day()
    feed(history.filter(day < 5))
    typo = mistyped(history.filter(day == 5), 5, datetime.date(2204, 1, 5))
    assert "row 2 has an outcome, but its time 2204-01-05" in refused(typo)
    found = feed(history.with_columns(y=pl.when(day < 8).then("y")))["without_outcome"]
    assert [row["prediction"] for row in found] == pytest.approx(whole(history)[-len(found) :])


def test_a_history_may_lie_in_the_future(history):
    history = history.with_columns(pl.col("ds").dt.offset_by("200y"))
    assert feed(history.head(4))["late"] == feed(history)["late"] == 0


@pytest.mark.parametrize("corrected", [False, True])
@pytest.mark.parametrize("forecast", [False, True])
@pytest.mark.parametrize(("time", "waits"), [("2025-01-05", False), ("2024-01-09", True)])
def test_a_state_that_is_ahead_of_new_rows_says_so(history, corrected, forecast, time, waits):
    day, wrong = pl.col("ds").dt.day(), datetime.date.fromisoformat(time)
    first = history.with_columns(pl.when(forecast | (day < 5)).then(pl.col("a", "b")))
    feed(mistyped(first.filter(day <= 5), 5, wrong))
    saved = Path("job.state").read_bytes()
    later = history.with_columns(y=pl.when(day < 8 - waits + 1).then("y"))
    message = refused(later if corrected else mistyped(later, 5, wrong))
    assert f"already reached {time}" in message
    assert "delete the state" in message
    assert Path("job.state").read_bytes() == saved


def test_yesterdays_outcome_may_come_alone_and_late(history):
    day = pl.col("ds").dt.day()
    feed(history.filter(day != 7))
    assert feed(history.filter(day == 7))["late"] == len(history) // 8


def test_a_stored_state_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("job.state").write_bytes(
        (Path(__file__).parents[1] / "checkpoints/command.v1").read_bytes()
    )
    days = pl.date_range(datetime.date(2024, 1, 1), datetime.date(2024, 1, 4), eager=True)
    table = pl.DataFrame({"ds": days, "y": [20.5, 21, 20, None]})
    table = table.with_columns(a=np.array([20, 21.5, 20, 19]), b=np.array([22.0, 23, 21, 22]))
    assert feed(table)["without_outcome"][0]["prediction"] == pytest.approx(whole(table)[-1])
