"""Summaries against enumeration and general solvers, and plots."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import switchrs as sw
from combine.cases import FORMULAS, LOSSES, history, problem, rmse


@pytest.mark.parametrize("loss", FORMULAS)
def test_the_comparison_matches_its_definitions(loss):
    y, x, settings = problem(loss, rounds=150, experts=5)
    out = sw.combine(y, x, **settings)
    found = out.compare()

    def score(forecasts):
        return FORMULAS[loss](forecasts, y).mean() ** (0.5 if loss == "square" else 1)

    def mix(roots):
        return score(x @ (roots**2 / (roots @ roots)))

    assert found.combined == pytest.approx(score(out.prediction))
    assert found.mean == pytest.approx(score(x.mean(axis=1)))
    assert list(found.experts.values()) == pytest.approx(list(map(score, x.T)))
    assert found.best_single == pytest.approx(min(map(score, x.T)))
    best = optimize.minimize(mix, np.ones(5), method="Nelder-Mead", options={"fatol": 1e-9}).fun
    assert found.best_convex == pytest.approx(best, rel=5e-4)


@pytest.mark.parametrize("switches", [0, 1, 3, 10**15])
def test_the_best_sequence_is_the_best_of_all_that_are_enumerated(switches):
    y, x = history(7, 3)
    paths = np.array(list(itertools.product(range(3), repeat=7)))
    allowed = paths[np.count_nonzero(np.diff(paths), axis=1) <= switches]
    best = min(rmse(y, x[np.arange(7), path]) for path in allowed)
    assert sw.combine(y, x).compare(switches).best_sequence == pytest.approx(best)


def test_the_best_mix_of_many_collinear_experts_and_a_wild_one():
    y, x = history(40, 65)
    x[:, 1], x[:, 2] = x[:, 0], x[:, 2] + 1e6
    errors = np.vstack([x - y[:, None], np.full(65, 1e4)])
    weights = optimize.nnls(errors, np.append(np.zeros(40), 1e4))[0]
    best = rmse(y, x @ weights / weights.sum())
    assert sw.combine(y, x).compare().best_convex == pytest.approx(best, rel=1e-5)


def test_an_expert_is_compared_on_the_rounds_in_which_it_was_present():
    y, x = history()
    x[:70, 0] = x[:, 3] = y[-1] = np.nan
    out = sw.combine(y, x)
    found, rounds = out.compare(), slice(70, -1)
    assert found.present == {0: 49, 1: 119, 2: 119, 3: 0}
    ratio = rmse(y[rounds], x[rounds, 0]) / rmse(y[rounds], out.prediction[rounds])
    assert found.ratios[0] == pytest.approx(ratio)


def test_each_series_may_have_its_own_best_sequence():
    table = pd.DataFrame({"id": list("xyxy"), "y": [0, 1, 0, 1], "a": 0, "b": 1})
    found = sw.combine("y", ["a", "b"], data=table, by="id").compare(switches=0)
    assert (found.best_sequence, found.best_convex) == (0, pytest.approx(0.5))


@pytest.mark.parametrize("loss", ["square", "absolute"])
def test_a_long_shuffled_table_is_compared_as_its_series_are(loss):
    y, x = history(9000, 20, gaps=0.05)
    y[3000:7000] = np.nan
    table = pd.DataFrame(x).assign(y=y, ds=range(9000), id=np.arange(9000) ** 0.25 // 1)

    def compared(rows):
        return sw.combine("y", range(20), loss, data=rows, by="id", time="ds").compare(2)

    whole = compared(table.sample(frac=1, random_state=0))
    parts = [part for _, rows in table.groupby("id") if (part := compared(rows)).rounds]
    power = 2 if loss == "square" else 1
    for figure in "combined", "mean", "best_sequence":
        total = sum(getattr(part, figure) ** power * part.rounds for part in parts)
        assert getattr(whole, figure) ** power * 5000 == pytest.approx(total)
    assert whole.best_convex < whole.best_single


def test_a_long_plot_keeps_the_extreme_weights_and_the_final_losses():
    y, x = history(50_001, 3)
    out = sw.combine(y, x)
    weights, losses = (panel.lines[0].get_ydata() for panel in out.plot().axes)
    assert len(weights) < 5000
    assert (weights.min(), weights.max()) == (out.weights[:, 0].min(), out.weights[:, 0].max())
    assert losses[-1] == pytest.approx(np.sum((x[:, 0] - y) ** 2 - (out.prediction - y) ** 2))


def test_the_summary_gives_the_coverage_reached():
    y, x, settings = problem("quantiles")
    out = sw.combine(y, x, **settings)
    assert f"quantile 0.9: {np.mean(y <= out.prediction[:, 2]):.1%}" in repr(out)


@pytest.mark.parametrize("loss", [LOSSES[0], "quantiles", "classes"])
def test_plots_name_a_few_of_65_experts(loss):
    y, x, settings = problem(loss, experts=65, gaps=0.1)
    figure = sw.combine(y, x, **settings).plot()
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert len(labels) == 8
    assert {"59 others", "plain mean"} < set(labels)


def test_names_stay_text():
    y, x = history(20, 2)
    out = sw.combine(y, {"<b>": x[:, 0], r"_$\bad$": x[:, 1]})
    assert "<b>" not in out._repr_html_() + out.combiner()._repr_html_()
    out.plot().savefig(io.BytesIO())
