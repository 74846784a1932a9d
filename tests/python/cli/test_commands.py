"""Each command gives what the Python call gives."""

import json
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import switchrs as sw
from command import facts, printed, refusal, run
from switchrs import experiments


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    y = 10.0 * (np.arange(60) >= 25) + rng.normal(size=60)
    noisy = {"a": y + rng.normal(size=60), "b": y + 3 * rng.normal(size=60)}
    table = pl.DataFrame({"t": np.arange(60), "y": y} | noisy)
    table.write_csv("in.csv")
    table.reverse().write_csv("newest_first.csv")
    return table


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_combine_adds_the_prediction_and_the_weights(table, suffix):
    printed("combine", "newest_first.csv", "--rule", "boa", "--delay", 2, "-o", f"out.{suffix}")
    separator = {"csv": ",", "tsv": "\t"}.get(suffix)
    name = f"out.{suffix}"
    found = pl.read_csv(name, separator=separator) if separator else pl.read_parquet(name)
    out = sw.combine(table["y"], table["a", "b"], rule=sw.rules.BOA(), delay=2)
    assert found[table.columns].equals(table.reverse())
    np.testing.assert_array_equal(found["prediction"].reverse(), out.prediction)
    np.testing.assert_array_equal(found["weight_a", "weight_b"].reverse(), out.weights)


def test_combine_keeps_a_forecast_called_prediction_apart_from_its_own(table):
    table.rename({"a": "prediction"}).write_csv("named.csv")
    first = facts("combine", "named.csv", "-o", "once.csv")
    assert facts("combine", "once.csv", "-o", "twice.csv")["losses"] == first["losses"]
    assert pl.read_csv("twice.csv").equals(pl.read_csv("once.csv"))
    assert pl.read_csv("once.csv")["prediction"].equals(table["a"], check_names=False)


def test_changepoints_of_one_series_and_of_many(table):
    found = facts("changepoints", "newest_first.csv", "-o", "out.csv")
    assert found["locations"] == found["times"] == [25]
    written = pl.read_csv("out.csv").reverse()
    assert written.filter(change=1)["t"].to_list() == [25]
    np.testing.assert_array_equal(written["probability"], sw.changepoints(table["y"]).probability)
    pl.concat(table.with_columns(shop=pl.lit(name)) for name in ("NA", "007")).write_csv("long.csv")
    found = facts("changepoints", "long.csv", "--by", "shop", "--target", "y,a", "-o", "out.csv")
    assert {key: own["times"] for key, own in found["series"].items()} == {"NA": [25], "007": [25]}
    assert pl.read_csv("out.csv").columns[-2:] == ["fitted_y", "fitted_a"]


def test_changepoints_of_categories_and_dates(tmp_path):
    rows = [f"{1901 + k}-06-01,{'wet' if k < 30 else 'dry'}\n" for k in range(60)]
    (tmp_path / "rain.csv").write_text("date,sky\n" + "".join(rows))
    found = facts("changepoints", "rain.csv", "--target", "sky", "-o", "out.csv")
    assert found["times"] == ["1931-06-01"]
    assert pl.read_csv("out.csv")["fitted"][[0, 59]].to_list() == ["wet", "dry"]


@pytest.mark.parametrize(
    ("family", "models", "x"),
    [
        ("polynomial", [sw.models.Polynomial(k) for k in range(3)], ["a"]),
        ("linear", [sw.models.Linear(list(own)) for own in ("", "a", "b", "ab")], ["a", "b"]),
        ("histogram", [sw.models.Histogram(k) for k in (1, 2)], []),
        ("ar", [sw.models.AR(k) for k in range(3)], []),
    ],
)
def test_select(table, family, models, x):
    inputs = ["--x", ",".join(x)] if x else []
    found = facts("select", "newest_first.csv", "--family", family, "--max", 2, *inputs)
    choice = sw.select(table["y"], models, table[x] if x else None)
    assert [own["posterior"] for own in found["models"]] == pytest.approx(choice.posterior)
    assert found["best"] == repr(choice.best)


def test_select_reads_a_text_as_bytes(tmp_path):
    (tmp_path / "book.txt").write_bytes(text := "déjà vu\r\n".encode() * 50)
    found = facts("select", "book.txt", "--family", "markov", "--max", 2)
    assert found["bits"] == sw.select(text, [sw.models.Markov(k) for k in range(3)]).bits
    assert "bic" in facts("select", "book.txt", "--family", "markov", "--method", "all")["best"]


def test_select_reads_a_table_as_its_symbols(tmp_path):
    (tmp_path / "sky.csv").write_text("sky\n" + "wet\nwet\ndry\n" * 20)
    choice = sw.select(["wet", "wet", "dry"] * 20, [sw.models.Markov(k) for k in range(3)])
    assert facts("select", "sky.csv", "--family", "markov", "--max", 2)["bits"] == choice.bits


def test_track_takes_an_empty_cell_as_an_absent_model(table):
    scores = table.select("t", -((pl.col("a", "b") - pl.col("y")) ** 2))
    scores = scores.with_columns(b=pl.when(pl.col("t") > 9).then("b"))
    scores.reverse().write_csv("scores.csv")
    loglik = scores["a", "b"].to_numpy()
    expected = sw.Switch().run(loglik, ~np.isnan(loglik))
    assert (
        facts("track", "scores.csv", "--scheme", "switch", "-o", "o.csv")["bits"] == expected.bits
    )
    written = pl.read_csv("o.csv").reverse()
    np.testing.assert_array_equal(written["weight_a", "weight_b"], expected.weights)


def test_divergence_and_its_infinities(tmp_path):
    (tmp_path / "counts.csv").write_text("word,seen,expected\na,1,1\nb,1,3\nc,0,4\n")
    found = facts("divergence", "counts.csv", "--alpha", 1, "--alpha", "inf", "--bits")
    kl = 0.5 * np.log2(4) + 0.5 * np.log2(4 / 3)
    expected = [{"order": 1, "bits": pytest.approx(kl)}, {"order": "inf", "bits": pytest.approx(2)}]
    assert found["divergences"] == expected
    assert facts("divergence", "counts.csv", "--q", "seen")["divergences"][2]["nats"] == "inf"


def test_reproduce_offers_every_experiment_with_its_arguments():
    for name in experiments.__all__:
        assert "--plot" in printed("reproduce", name.replace("_", "-"), "--help")
    found = facts("reproduce", "mdl-convergence", "--sizes", "4,16", "--lam", 3, "-o", "out.csv")
    expected = experiments.mdl_convergence((4, 16), lam=3.0)
    written = pl.read_csv("out.csv")
    assert found["table"] == written.to_dicts()
    for name, values in expected.series.items():
        np.testing.assert_allclose(written[name], values, rtol=1e-3)
    assert "overwrite" in refusal("reproduce", "single-switch", "--text", "in.csv", "-o", "in.csv")


@pytest.mark.parametrize("name", ["changepoints", "track"])
def test_plots_are_saved(tmp_path, name):
    printed(name, "in.csv", "--plot", "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["combine", "missing.csv"], "missing.csv: No such file"),
        (["combine", "in.csv", "--target", "z"], "'z', but the table has 't', 'y', 'a', 'b'"),
        (["combine", "in.csv", "--loss", "pinball"], "--quantile"),
        (["combine", "in.csv", "--block", "0"], "--block"),
        (["combine", "in.csv", "-o", "./in.csv"], "overwrite the input"),
        (["combine", "in.csv", "-o", "link.csv"], "overwrite the input"),
        (["combine", "in.csv", "--state", "in.csv"], "overwrite the input"),
        (["combine", "in.csv", "--state", "x", "-o", "x"], "overwrite --state"),
        (["combine", "in.csv", "--state", "newest_first.csv"], "not written by --state"),
        (["combine", "in.csv", "-o", "no/out.csv"], "folder"),
        (["combine", "in.csv", "-o", "out.xls"], ".xlsx"),
        (["divergence", "in.csv", "--p", "y", "--q", "a"], "row 3 of column 'y'"),
        (["select", "in.csv"], "--family"),
        (["merge"], "No such command"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(tmp_path, arguments, words):
    (tmp_path / "link.csv").symlink_to("in.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert words in refusal(*arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_ctrl_c_is_no_traceback(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("switchrs.cli.commands.combine.combine", interrupt)
    ran = run("combine", "in.csv")
    assert (ran.status, ran.err.strip()) == (130, "switchrs: error: interrupted")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGPIPE")
def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "switchrs", "combine", "in.csv", "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", -signal.SIGPIPE)


def test_python_m_reads_standard_input_without_the_optional_packages(tmp_path):
    optional = ["pandas", "pyarrow", "matplotlib", "dask", "river", "sklearn"]
    program = (
        f"import sys, runpy; sys.modules.update(dict.fromkeys({optional})); import switchrs; "
        "assert not {'click', 'polars'} & set(sys.modules); "
        "runpy.run_module('switchrs', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, "combine", "--json", "-o", "out.xlsx"]
    ran = subprocess.run(command, input=(tmp_path / "in.csv").read_bytes(), capture_output=True)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert json.loads(ran.stdout) == facts("combine", "in.csv")


@pytest.mark.parametrize("name", ["electric_load", "regional_load_covid", "epf_de_price"])
def test_real_files_give_the_python_result(shared, name):
    path = shared / "data" / "forecasts" / f"{name}.csv"
    table = pl.read_csv(path, infer_schema_length=None)
    printed("combine", path, "-o", "out.parquet")
    expected = sw.combine(table["y"], table.drop("t", "y")).prediction
    np.testing.assert_array_equal(pl.read_parquet("out.parquet")["prediction"], expected)
