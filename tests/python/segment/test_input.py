"""Series as people have them, refusals, summaries and plots."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import switchrs as sw

Y = np.round(4 * np.random.default_rng(0).normal(size=80)) + np.repeat([50, 90], 40)
DAYS = pd.date_range("2024-01-01", periods=80, name="day")


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pd.Series,
        pl.Series,
        lambda y: y.astype(np.float32),
        lambda y: y.astype(">i4"),
        lambda y: y.astype(object),
        lambda y: y.repeat(2)[::2],
        lambda y: y[:, None],
        lambda y: pl.Series(y).cast(pl.Int16),
        lambda y: pd.DataFrame({"a": y}, dtype="Int64"),
        lambda y: pl.DataFrame({"a": y}),
    ],
)
def test_every_container_gives_the_same_answer(convert):
    found = sw.changepoints(convert(Y))
    assert found.locations.tolist() == [40]
    np.testing.assert_array_equal(found.probability, sw.changepoints(Y).probability)


def test_every_spelling_of_a_gap_is_a_gap():
    hidden = np.arange(80) == 7
    holed = [None if gap else value for gap, value in zip(hidden, Y, strict=True)]
    expected = sw.changepoints(np.where(hidden, np.nan, Y)).probability
    masked = np.ma.array(np.where(hidden, np.inf, Y), mask=hidden)
    for y in (holed, masked, pd.Series(holed, dtype="Float64"), pl.Series(holed)):
        np.testing.assert_array_equal(sw.changepoints(y).probability, expected)


@pytest.mark.parametrize(
    "y",
    [
        ["up"] * 30 + [np.nan] + ["down"] * 30,
        pd.Series(["up"] * 30 + [None] + ["down"] * 30, dtype="string"),
        pd.Series([7] * 30 + [None] + [2] * 30, dtype="category"),
        pd.Series([True] * 30 + [None] + [False] * 30, dtype="boolean"),
        pl.Series(["up"] * 30 + [None] + ["down"] * 30, dtype=pl.Categorical),
        pl.Series([True] * 30 + [None] + [False] * 30),
    ],
)
def test_text_truth_values_and_coded_columns_are_categories(y):
    found = sw.changepoints(y)
    assert found.locations.tolist() == [31]
    assert [(own.kind, own.value) for own in found.segments] == [
        ("categories", y[0]),
        ("categories", y[60]),
    ]
    assert list(found.fitted) == [y[0]] * 31 + [y[60]] * 30


def test_the_index_carries_through():
    found = sw.changepoints(pd.Series(Y, index=DAYS, name="sales"))
    assert found.probability.idxmax() == found.times[0] == found.segments[1].first == DAYS[40]
    assert found.segments[0].last == DAYS[39]
    assert found.fitted.index.equals(DAYS)
    assert "2024-02-10" in repr(found)
    assert repr(pickle.loads(pickle.dumps(sw.changepoints(Y)))) == repr(sw.changepoints(Y))


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_have_their_own_families(library):
    frame = library.DataFrame({"a": Y, "n": Y // 10, "k": ["x"] * 40 + ["y"] * 40})
    found = sw.changepoints(frame, family={"n": "counts"})
    assert found.segments[1].kind == ("level", "level", "categories")
    assert list(found.fitted.columns) == ["a", "n", "k"]
    assert found.fitted["k"][79] == "y"
    assert found.fitted["a"][0] == pytest.approx(Y[:40].mean())


@pytest.mark.parametrize(
    ("y", "options", "error", "message"),
    [
        ([1, 2, np.inf], {}, ValueError, "y is inf at row 2"),
        (pd.DataFrame({"a": [1, 2], "b": [1, -np.inf]}), {}, ValueError, "'b' is -inf at row 1"),
        ([1, 2.5], {"family": "counts"}, ValueError, "2.5 at row 1, but counts are whole"),
        ([1, -1], {"family": "counts"}, ValueError, "at row 1"),
        ([1.0, 2.0, "n/a", 3.0], {}, TypeError, "row 2 is the text 'n/a'"),
        (["1.5", "2.5", "1.5"], {}, TypeError, "looks like numbers"),
        (pd.DataFrame({"d": DAYS, "y": Y}), {}, TypeError, "column 'd' holds dates"),
        (pd.DataFrame({"d": DAYS.astype(str)}), {}, TypeError, "'d' is text that hardly ever"),
        ([1j, 2], {}, TypeError, "real numbers"),
        (3, {}, TypeError, "must be a series"),
        (np.zeros((2, 2, 2)), {}, ValueError, r"shape \(2, 2, 2\)"),
        (np.zeros((5, 0)), {}, ValueError, "at least one column"),
        (np.zeros((1, 10_001)), {}, ValueError, "Time runs down the rows"),
        (np.zeros(10**5), {"starts": 32_768}, ValueError, "past the limit"),
        (Y, {"starts": 10**6}, ValueError, "starts must be from 1"),
        (Y, {"family": "poisson"}, ValueError, "family must be"),
        (Y, {"family": ["real"] * 2}, ValueError, "2 entries"),
        (Y, {"family": {"z": "real"}}, ValueError, "'z'"),
        ("sales", {}, TypeError, "data="),
    ],
)
def test_bad_input_is_named(y, options, error, message):
    with pytest.raises(error, match=message):
        sw.changepoints(y, **options)


def test_progress_reaches_the_total_and_can_stop_the_call():
    seen = []
    sw.changepoints(Y, progress=lambda *counts: seen.append(counts))
    assert seen[-1] == (80, 80)

    def stop(done, total):
        assert done < total
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sw.changepoints(np.arange(20_000), starts=4000, progress=stop)


def test_the_plot_shows_data_fit_and_probability_under_literal_names():
    found = sw.changepoints(pd.Series(Y, index=DAYS.tz_localize("CET"), name="$a_$ <b>"))
    figure = found.plot()
    figure.canvas.draw()
    above, below = figure.axes
    assert [text.get_text() for text in above.get_legend().get_texts()] == [
        "data",
        "fitted",
        "change",
    ]
    assert (above.get_ylabel(), below.get_xlabel()) == (r"\$a_\$ <b>", "day")
    np.testing.assert_array_equal(below.lines[0].get_ydata(), found.probability)
    assert "<b>" not in found._repr_html_()


def test_a_long_plot_shows_every_category_and_bridges_no_gap():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"y": rng.normal(size=30_000), "k": rng.choice(list("abc"), 30_000)})
    frame.loc[10_000:12_000, "y"] = np.nan
    numbers, labels = (own.lines[0].get_ydata() for own in sw.changepoints(frame).plot().axes[:2])
    assert np.isnan(numbers).sum() == 1
    assert np.bincount(labels.round().astype(int)) == pytest.approx([500] * 3, abs=60)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_many_categories_with_many_starts_are_refused_under_a_memory_cap():
    script = """
import resource, numpy as np, switchrs as sw
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
sw.changepoints(np.arange(12_000)[:, None].repeat(3, 1), family="categories", starts=12_000)
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert "more memory than is available" in ended.stderr
