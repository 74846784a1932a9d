"""No prediction on statsforecast's cross-validation knows an outcome from after its cutoff."""

import numpy as np
import pandas as pd
import pytest
from statsforecast import StatsForecast
from statsforecast.models import Naive, RandomWalkWithDrift, SeasonalNaive

import switchrs as sw
from command import facts

MODELS = ["Naive", "RWD", "SeasonalNaive"]


@pytest.fixture(scope="module", params=[12, 3], ids=["apart", "overlapping"])
def backtest(request):
    rng, months = np.random.default_rng(0), pd.date_range("2010-01-01", periods=120, freq="MS")
    season = 5 * np.sin(np.arange(120) * np.pi / 6)
    series = pd.concat(
        pd.DataFrame({"unique_id": name, "ds": months, "y": season + rng.normal(size=120).cumsum()})
        for name in "ab"
    )
    forecaster = StatsForecast([Naive(), RandomWalkWithDrift(), SeasonalNaive(12)], freq="MS")
    return forecaster.cross_validation(12, series, 6, request.param, level=[90])


def predictions(table):
    return sw.combine("y", MODELS, data=table, by="unique_id", time="ds").prediction


def through_a_file(table, folder, *options):
    table.to_csv(folder / "cv.csv")
    found = facts("combine", folder / "cv.csv", "-o", folder / "out.parquet", *options)
    return found, pd.read_parquet(folder / "out.parquet").filter(like="prediction")


def test_changing_an_outcome_changes_no_prediction_whose_cutoff_is_before_it(backtest):
    before = predictions(backtest)
    for time in backtest.ds.unique():
        changed = (backtest.ds == time) & (backtest.unique_id == "a")
        moved = predictions(backtest.assign(y=backtest.y + 30 * changed)) != before
        informed = (backtest.cutoff >= time) & (backtest.unique_id == "a")
        assert not moved[~informed].any()
        assert moved[informed].any() == informed.any()


def test_the_command_needs_no_options_and_leaves_intervals_out(backtest, tmp_path):
    found, written = through_a_file(backtest, tmp_path)
    roles = {"series": ["unique_id"], "time": "ds", "cutoff": "cutoff"}
    assert found["columns"] == {"target": "y", "forecasts": MODELS} | roles
    np.testing.assert_array_equal(written.prediction, predictions(backtest))


def test_pinball_loss_combines_the_intervals(backtest, tmp_path):
    ends = {name: {0.05: f"{name}-lo-90", 0.95: f"{name}-hi-90"} for name in MODELS}
    out = sw.combine("y", ends, "pinball", data=backtest, by="unique_id", time="ds")
    _, written = through_a_file(backtest, tmp_path, "--loss", "pinball")
    assert list(written) == ["prediction_0.05", "prediction_0.95"]
    np.testing.assert_array_equal(written, out.prediction)
