"""What the detector finds, and what it leaves alone."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import switchrs as sw
from changepoint_cases import CHANGING, UNCHANGING, covering, f1, scored_series


def locations(y, **options):
    return sw.changepoints(y, **options).locations.tolist()


def two_steps(seed=0):
    return np.random.default_rng(seed).normal(size=300) + np.repeat([0, 7, -3], 100)


@pytest.mark.parametrize("rows", [30, 300, 2000])
@pytest.mark.parametrize(
    "noise", ["normal", "Student's t, 3 degrees", "rounded", "AR(1), 0.5", "AR(1), 0.9"]
)
def test_at_most_one_in_twenty_series_of_noise_reports_a_change(noise, rows):
    rng = np.random.default_rng(rows)
    assert sum(bool(locations(UNCHANGING[noise](rng, rows))) for _ in range(200)) <= 10


@pytest.mark.parametrize("noise", ["walk with t steps, 3 degrees", "mostly zeros, like rain"])
def test_routine_jumps_and_runs_of_zeros_are_no_changes(noise):
    rng = np.random.default_rng(10)
    assert sum(bool(locations(UNCHANGING[noise](rng, 1000))) for _ in range(200)) <= 10


def test_a_rare_jump_in_a_walk_and_a_wetter_season_are_changes():
    rng, late = np.random.default_rng(11), np.arange(1000) >= 600
    assert locations(rng.normal(size=1000).cumsum() + 15 * late) == [600]
    rain = rng.gamma(2, size=1000) * (rng.random(1000) < np.where(late, 0.7, 0.15))
    assert locations(rain) == [pytest.approx(600, abs=15)]


def test_an_early_change_is_about_as_hard_to_find_as_a_late_one():
    series = np.random.default_rng(12).normal(size=(200, 2000)) + 1.2 * (np.arange(2000) < 20)
    early, late = (sum(bool(locations(y)) for y in own) for own in (series, series[:, ::-1]))
    assert 20 < late < 180
    assert early == pytest.approx(late, abs=40)


@pytest.mark.parametrize("size", [6, 50, 1e6, -1e300])
@pytest.mark.parametrize("row", [0, 1, 2, 60, 118, 119])
def test_one_outlier_is_no_change_and_does_not_move_the_fit(row, size):
    y = np.random.default_rng(1).normal(size=120)
    y[row] = size
    (segment,) = sw.changepoints(y).segments
    assert (segment.kind, segment.value) == ("level", pytest.approx(0, abs=0.2))


@pytest.mark.parametrize("rows", [3, 10, 1000, 300_000])
def test_a_straight_line_is_one_trend(rows):
    (segment,) = sw.changepoints(7 - 0.1 * np.arange(rows)).segments
    assert segment.kind == "trend"
    assert (segment.value, segment.slope) == pytest.approx((7, -0.1))


def test_a_staircase_gives_its_199_changes(simd_level):
    y = np.repeat(5.0 * np.arange(200), 100) + np.random.default_rng(0).normal(size=20_000)
    found = sw.changepoints(y)
    np.testing.assert_allclose(found.locations, np.arange(100, 20_000, 100), atol=2)
    assert found.probability.sum() == pytest.approx(199, abs=3)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([0] * 5 + [1] * 5, [5]),
        (([0] * 10 + [1] * 10) * 3, [10, 20, 30, 40, 50]),
        ([*range(30), *range(30)], [30]),
        ([3] * 20 + [9] + [3] * 20, []),
    ],
)
def test_series_without_noise(y, expected):
    assert locations(y) == expected


@pytest.mark.parametrize("y", [[], [1], [1, 1e9], [np.nan] * 9, [4] * 500, [np.nan, 1, np.nan, 9]])
def test_constant_and_tiny_series_have_no_changes(y):
    found = sw.changepoints(y)
    assert found.locations.tolist() == []
    assert found.probability.tolist() == [0] * len(y)
    assert len(found.segments) == min(len(y), 1)
    assert repr(found).startswith("No change")


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-300, 0), (1e300, 0), (-3.7, 11), (1, 1e9), (1e-6, -400)]
)
def test_units_and_offsets_do_not_matter(unit, offset):
    plain, moved = sw.changepoints(two_steps()), sw.changepoints(two_steps() * unit + offset)
    assert plain.locations.tolist() == moved.locations.tolist() == [100, 200]
    np.testing.assert_allclose(moved.probability, plain.probability, atol=1e-6)
    np.testing.assert_allclose((moved.fitted - offset) / unit, plain.fitted, atol=1e-5)


def test_segments_choose_their_kind_and_their_noise():
    mean = np.concatenate([np.zeros(400), 10 + 0.2 * np.arange(200)])
    noise = np.repeat([0.5, 3, 1], 200)
    found = sw.changepoints(mean + noise * np.random.default_rng(2).normal(size=600))
    np.testing.assert_allclose(found.locations, [200, 400], atol=3)
    assert [own.kind for own in found.segments] == ["level", "level", "trend"]
    assert [own.noise for own in found.segments] == pytest.approx([0.5, 3, 1], rel=0.15)
    np.testing.assert_allclose(found.fitted[410:], mean[410:], atol=0.5)


def test_probability_uses_later_rows():
    y = two_steps()
    assert sw.changepoints(y[:101]).probability[100] < 0.1
    assert sw.changepoints(y).probability[100] > 0.99


def test_a_faint_change_is_found_after_a_very_long_segment():
    y = np.random.default_rng(3).normal(size=400_000) + 0.2 * (np.arange(400_000) >= 300_000)
    found = sw.changepoints(y)
    assert found.locations.tolist() == [pytest.approx(300_000, abs=300)]
    assert found.probability.max() < 0.5 < 0.99 < found.confidence[0]


def test_gaps_hold_no_change_and_lines_run_on_through_them():
    y = two_steps() + 0.5 * np.arange(300)
    y[[0, 1, 299]] = y[30:60] = y[195:205] = np.nan
    found = sw.changepoints(y)
    assert found.locations.tolist() == [100, 205]
    assert not found.probability[np.isnan(y)].any()
    assert found.fitted[45] == pytest.approx(22.5, abs=0.5)


@pytest.mark.parametrize("rates", [(0.05, 0.5), (3, 6), (1e9, 1.0001e9)])
def test_counts_change_their_rate(rates):
    y = np.random.default_rng(4).poisson(np.repeat(rates, 400))
    found = sw.changepoints(y, family="counts")
    assert found.locations.tolist() == [pytest.approx(400, abs=15)]
    first = slice(found.locations[0])
    assert found.fitted[first].mean() == pytest.approx(y[first].mean())


@pytest.mark.parametrize(("mean", "shape"), [(0.05, 1e6), (2, 1e6), (1, 0.5), (30, 2), (1e5, 50)])
def test_extra_spread_in_counts_is_no_change(mean, shape):
    rng = np.random.default_rng(5)
    series = rng.poisson(rng.gamma(shape, mean / shape, (100, 400)))
    assert sum(bool(locations(y, family="counts")) for y in series) <= 5


def test_categories_change_their_frequencies():
    rng = np.random.default_rng(6)
    y = np.concatenate(
        [rng.choice(list("abc"), 200, p=p) for p in ([0.7, 0.2, 0.1], [0.1, 0.2, 0.7])]
    )
    found = sw.changepoints(y)
    assert found.locations.tolist() == [pytest.approx(200, abs=5)]
    assert [own.value for own in found.segments] == ["a", "c"]


@pytest.mark.parametrize("count", [2, 5, 300])
def test_steady_categories_have_no_change(count):
    zipf = 1 / np.arange(1, count + 1)
    series = np.random.default_rng(7).choice(count, (100, 500), p=zipf / zipf.sum())
    assert sum(bool(locations(y, family="categories")) for y in series) <= 5


@pytest.mark.parametrize("columns", [2, 400])
def test_columns_share_changes_but_a_wild_row_is_none(columns):
    rng = np.random.default_rng(8)
    y = rng.normal(size=(200, columns)) + 4 * (np.arange(200) >= 120)[:, None]
    y[50] = 100
    y[rng.random(y.shape) < 0.05] = np.nan
    assert locations(y) == locations(y[:, ::-1]) == [120]


@pytest.mark.parametrize(
    ("starts", "least_f1", "most_moved"), [(None, 0.92, 0.3), (16, 0.95, 0.15)]
)
def test_merging_starts_stays_close_to_the_exact_recursion(starts, least_f1, most_moved):
    rng = np.random.default_rng(9)
    series = [make(rng)[0] for make in CHANGING.values() for _ in range(4)]
    pairs = [(sw.changepoints(y, starts=starts), sw.changepoints(y, starts=len(y))) for y in series]
    assert np.mean([f1([exact.locations], own.locations) for own, exact in pairs]) > least_f1
    moved = sum(np.abs(own.probability - exact.probability).sum() for own, exact in pairs)
    assert moved < most_moved * sum(exact.probability.sum() for _, exact in pairs)


def test_short_series_get_the_exact_recursion():
    y = two_steps()[84:116]
    assert (
        sw.changepoints(y).probability.tolist()
        == sw.changepoints(y, starts=99).probability.tolist()
    )


@given(st.lists(st.floats(allow_infinity=False) | st.sampled_from([0.0, 1.0]), max_size=60))
def test_any_finite_series_gives_probabilities_and_a_partition(y):
    found = sw.changepoints(y)
    assert np.all((found.probability >= 0) & (found.probability <= 1))
    assert [row for own in found.segments for row in range(own.start, own.end)] == [*range(len(y))]
    assert all(own.kind == "missing" or not np.isnan(own.value) for own in found.segments)
    online = sw.ChangeDetector().extend(y).probability
    assert np.all((online >= 0) & (online <= 1))


def test_the_scores_give_the_published_figures_for_no_changes(shared):
    series = scored_series(json.loads((shared / "data/changepoints/tcpd.json").read_text()))
    scores = [(f1(marks, []), covering(marks, [], len(y))) for y, marks in series]
    assert np.mean(scores, axis=0) == pytest.approx([0.565, 0.489], abs=1e-3)


def test_real_series_score_above_the_best_published_defaults(shared):
    series = scored_series(json.loads((shared / "data/changepoints/tcpd.json").read_text()))
    scores = [
        (f1(marks, locations(y)), covering(marks, locations(y), len(y))) for y, marks in series
    ]
    assert np.all(np.mean(scores, axis=0) > [0.645, 0.657])
