"""Which columns a command uses, and how it names them."""

import numpy as np
import polars as pl
import pytest

from command import facts


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y, a, b = np.random.default_rng(0).normal(size=(3, 40))
    return pl.DataFrame({"y": y, "gam": y + a / 10, "gbm": y + b})


def saved(table):
    table.write_csv("in.csv")
    return "in.csv"


@pytest.mark.parametrize(
    "names",
    [
        *(["gam_LCL", "gam_UCL"], ["conf.low", "conf.high"], ["0.1", "0.9"], ["10%", "97.5 %"]),
        *(["gam_ci_l", "gam_ci_u"], ["gam_0.05", "gam_0.95"], ["LCL 95%", "U95M"], ["ymin"]),
    ],
)
def test_the_ends_of_intervals_are_no_forecasts(table, names):
    found = facts("combine", saved(table.with_columns(**dict.fromkeys(names, "gam"))))
    assert found["ignored"] == dict.fromkeys(names, "an interval")


@pytest.mark.parametrize("name", ["Time Series Model", "TimeGPT", "ridge_0.1", "0.5", "50%"])
def test_a_forecast_may_have_such_a_name(table, name):
    found = facts("combine", saved(table.with_columns(**{name: "gam", "time_ms": "gbm"})))
    assert found["columns"]["forecasts"] == ["gam", "gbm", name]
