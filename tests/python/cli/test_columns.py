"""Which columns a command uses, and how it names them."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import switchrs as sw
from command import facts, printed, refusal
from switchrs.cli.files import Source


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


@pytest.mark.parametrize("name", ["temp_max", "time", "n", "year", "price_index", "p10"])
def test_any_column_of_numbers_may_predict(table, name):
    path = saved(table.rename({"gam": name}).with_columns(id=np.arange(40), sky=pl.lit("wet")))
    found = facts("select", path, "--family", "linear")
    assert (found["columns"]["x"], found["best"]) == ([name, "gbm"], f"Linear([{name!r}])")
    text = printed("select", path, "--family", "linear")
    assert "Not used: id (an index or ID); sky (text)." in text
    assert "--x" in refusal("select", path, "--family", "polynomial")


def test_dates_predict_as_calendar_years(table):
    days = pl.Series("date", [datetime.date(1980 + k, 6, 1) for k in range(40)])
    y = table["y"] + np.arange(40)
    path = saved(pl.DataFrame([days.dt.strftime("%d %b %Y").scatter(39, None), y]))
    found = facts("select", path, "--family", "polynomial", "--x", "date", "--max", 2)
    choice = sw.select(y[:39], [sw.models.Polynomial(k) for k in range(3)], days[:39])
    assert found["parameters"] == pytest.approx(choice.parameters)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_printed_coefficients_reproduce_the_fit(table, degree):
    years = np.arange(1980.0, 2020)
    y = table["y"].to_numpy() + (years - 1990) ** degree
    fit = sw.models.Polynomial(degree).fit(y, years)
    path = saved(pl.DataFrame({"year": years, "y": y}))
    line = printed("select", path, "--family", "polynomial").split("Fitted: ")[1].rstrip(".\n")
    in_summary = [row[1] for row in fit.summary().rows]
    for shown in in_summary, [term.split(" = ")[1] for term in line.split(", ")]:
        again = np.polynomial.polynomial.polyval(years, list(map(float, shown)))
        np.testing.assert_allclose(again, fit.predict(years), atol=5e-4 * np.ptp(y))


@pytest.mark.parametrize("name", ["^a.*$", "*"])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "command",
    [
        ["combine"],
        ["combine", "--target", "?"],
        ["changepoints", "--target", "?"],
        ["select", "--family", "linear"],
        ["track"],
    ],
    ids=" ".join,
)
def test_a_name_is_never_a_pattern(table, name, suffix, command):
    def results(own):
        source, out = f"in.{suffix}", f"out.{suffix}"
        writer = {"xlsx": "csv"}.get(suffix, suffix)
        getattr(table.rename({"gam": own}), f"write_{writer}")(source)
        found = facts(*(own if word == "?" else word for word in command), source, "-o", out)
        return found["columns"], Source(out).read().grid.cells

    (columns, cells), (plain_columns, plain_cells) = results(name), results("gam")
    assert repr(columns) == repr(plain_columns).replace("gam", name)
    assert cells[:, -2:].rows() == plain_cells[:, -2:].rows()


def test_a_name_like_a_pattern_is_written_as_it_came(table):
    printed("combine", saved(table.rename({"gam": "^a.*$"})), "-o", "once.csv")
    printed("combine", "once.csv", "-o", "twice.csv")
    header = "y,^a.*$,gbm,prediction,offset,weight_^a.*$,weight_gbm\n"
    assert Path("twice.csv").read_text().startswith(header)
