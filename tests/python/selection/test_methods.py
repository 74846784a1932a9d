import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import logsumexp, softmax

import switchrs as sw
from selection import oracles
from switchrs.models import AR, Histogram, Linear, Markov, Polynomial

ROWS, WARM_UP = 40, 4
X = np.random.default_rng(0).uniform(-1, 1, ROWS)
Y = X + 0.4 * np.random.default_rng(1).normal(size=ROWS)
MODELS = [Polynomial(degree) for degree in range(3)]
THAWS = {int(1.1**i) - 1 for i in range(60)}


def scores_after(seen, y=Y, x=X):
    """Rows × models, by the models fitted to the first rows."""
    fits = [
        oracles.predictive(oracles.powers(X[:seen], k), Y[:seen], oracles.powers(x, k))
        for k in range(3)
    ]
    return np.column_stack([fit.logpdf(y) for fit in fits])


def frozen_at(t):
    return max(WARM_UP, *(seen for seen in THAWS if seen <= t))


@pytest.fixture(scope="module")
def table():
    """[seen, round, model], with the warm-up's rounds at 0."""
    scores = np.array([scores_after(max(seen, WARM_UP)) for seen in range(ROWS + 1)])
    scores[:, :WARM_UP] = 0
    return scores


def live(table):
    return table[np.arange(ROWS), np.arange(ROWS)]


def fast(table):
    return oracles.switch(live(table), np.array([table[frozen_at(t), t] for t in range(ROWS)]))


def criterion(weights):
    return weights[1:, :3] / weights[1:, :3].sum(axis=1, keepdims=True)


def assert_matches(choice, log_predictive, path):
    assert_allclose(choice.log_predictive, log_predictive, atol=1e-9)
    assert_allclose(choice.path, path, atol=1e-9)
    assert choice.bits == pytest.approx(-log_predictive.sum() / math.log(2))


def test_switch_is_criterion_2_14_averaged_over_the_last_quarter(table):
    log_predictive, weights = oracles.switch(live(table), live(table))
    choice, path = sw.select(Y, MODELS, X, order="given"), weights[1:, :3] + weights[1:, 3:]
    assert_matches(choice, log_predictive, path)
    assert_allclose(choice.posterior, path[30:].mean(axis=0))
    assert_allclose(choice.model_bits, -live(table).sum(axis=0) / math.log(2))


def test_bayes_is_the_posterior(table):
    choice = sw.select(Y, MODELS, X, "bayes", "given", prior=[1, 2, 5])
    assert_allclose(choice.posterior, softmax(live(table).sum(axis=0) + np.log([1, 2, 5])))


def test_fast_switch_moves_between_frozen_copies(table):
    log_predictive, weights = fast(table)
    choice = sw.select(Y, MODELS, X, "fast_switch", "given")
    assert_matches(choice, log_predictive, criterion(weights))
    assert_allclose(choice.posterior, choice.path[-1])
    new = np.array([0.3]), np.array([0.5])
    parts = np.r_[scores_after(ROWS, *new)[0], scores_after(frozen_at(ROWS), *new)[0]]
    assert_allclose(choice.log_density(*new), logsumexp(parts, b=weights[-1]))


def test_slow_switch_has_a_copy_for_every_round(table):
    copies = table.transpose(1, 0, 2).reshape(ROWS, -1)
    log_predictive, weights = oracles.switch(live(table), copies, lambda t: 3 * (t + 1))
    assert_matches(
        sw.select(Y, MODELS, X, "slow_switch", "given"), log_predictive, criterion(weights)
    )


def test_averaged_switch_is_the_mean_of_all_past_predictions(table):
    weights = fast(table)[1]

    def density(last, scores):
        parts = [
            weights[i] @ np.exp(np.r_[scores(i), scores(frozen_at(i))])
            for i in range(WARM_UP, last + 1)
        ]
        return np.log(np.mean(parts))

    log_predictive = [density(t, table[:, t].__getitem__) for t in range(WARM_UP, ROWS)]
    path = np.cumsum(criterion(weights), axis=0) / np.arange(1, ROWS + 1)[:, None]
    choice = sw.select(Y, MODELS, X, "averaged_switch", "given")
    assert_matches(choice, np.r_[np.zeros(WARM_UP), log_predictive], path)
    new = np.array([0.3]), np.array([0.5])
    assert_allclose(
        choice.log_density(*new), density(ROWS, lambda seen: scores_after(seen, *new)[0])
    )


@pytest.mark.parametrize("method", ["switch", "fast_switch", "aic"])
def test_mean_and_interval_are_those_of_the_density(method):
    choice = sw.select(Y, MODELS, X, method)
    (lower,), (upper,) = choice.interval([1.5], level=0.8)
    grid = np.linspace(-60, 60, 24_001)
    mean = np.trapezoid(grid * choice.density(grid, np.full(len(grid), 1.5)), grid)
    assert choice.predict([1.5])[0] == pytest.approx(mean, abs=1e-4)
    for ends in ((-np.inf, lower), (upper, np.inf)):
        assert quad(lambda y: choice.density([y], [1.5])[0], *ends)[0] == pytest.approx(0.1)


def test_frozen_histograms_keep_their_counts():
    y, bins = np.random.default_rng(0).beta(2, 4, 700), np.array([1, 3, 8])
    cells = (y[:, None] * bins).astype(int)
    thaws = np.array(sorted({int(1.1**i) - 1 for i in range(80)}))

    def scores(seen):
        return np.log(
            [
                ((cells[:s] == cells[t]).sum(axis=0) + 1) * bins / (s + bins)
                for t, s in enumerate(seen)
            ]
        )

    rounds = np.arange(700)
    expected = oracles.switch(
        scores(rounds), scores(thaws[np.searchsorted(thaws, rounds, "right") - 1])
    )
    models = [Histogram(count, (0, 1)) for count in bins]
    choice = sw.select(y, models, None, "fast_switch", "given", prior=[1, 1, 1])
    assert_matches(choice, expected[0], criterion(expected[1]))


def test_threads_change_nothing_and_progress_adds_up():
    calls = []
    one = sw.select(Y, MODELS, X, threads=1, progress=lambda *call: calls.append(call))
    assert (one.posterior == sw.select(Y, MODELS, X, threads=2).posterior).all()
    assert calls[-1] == (64 * ROWS, 64 * ROWS)


def test_a_choice_keeps_its_own_data_and_pickles():
    y = Y.copy()
    choice, expected = (
        sw.select(y, MODELS, X, order="given"),
        sw.select(Y, MODELS, X, order="given"),
    )
    y[:] = 0
    choice.predict([0.0])
    assert_allclose(pickle.loads(pickle.dumps(choice)).path, expected.path)
    assert_allclose(choice.path, expected.path)


def test_compare_runs_what_applies_and_agrees_with_select():
    choices = sw.compare(Y, MODELS, X)
    assert list(choices) == ["switch", "fast_switch", "bayes", "aic", "aicc", "bic", "loo"]
    assert "log_complexity" in choices.unavailable["nml"]
    for method, choice in choices.items():
        assert_allclose(choice.posterior, sw.select(Y, MODELS, X, method).posterior)
    assert choices.best["switch"] == Polynomial(1)
    assert "fast_switch" not in sw.compare(Y, map(AR, range(3)))


def test_results_print_and_plot_users_names_as_text():
    name = "<b>$a_$"
    choices = sw.compare(Y, [Linear([]), Linear([name])], pd.DataFrame({name: X}))
    forecast = sw.select(Y, map(AR, range(3))).forecast(5)
    assert (forecast.lower < forecast.mean).all()
    for result in (choices, choices["switch"], choices["bic"], forecast):
        assert "<b>" not in result._repr_html_()
        result.plot().canvas.draw()
    assert name in repr(choices["switch"].fitted)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sw.select(Y, MODELS, X, "waic"), "method must be one of"),
        (lambda: sw.select(Y, MODELS, X, order="sorted"), "order must be"),
        (lambda: sw.select(Y, []), "holds none"),
        (lambda: sw.select(Y, MODELS), r"Polynomial\(1\) needs x"),
        (lambda: sw.select(Y, MODELS, X[1:]), "x has 39 rows"),
        (lambda: sw.select(Y, [AR(1)], X), "do not use it"),
        (lambda: sw.select(Y, [AR(1)], shuffles=3), "not exchangeable"),
        (lambda: sw.select(Y, MODELS, X, prior=[1, -1, 1]), "entry 1 is -1"),
        (lambda: sw.select(Y, [Polynomial(10**9)], X), "the limit is 500"),
        (lambda: sw.select(Y, [Histogram(10**12)]), "the limit is"),
        (lambda: sw.select(np.arange(9000.0), [Histogram(2)], method="slow_switch"), "9000²"),
        (lambda: sw.select("abc", [Markov(1)], method="fast_switch"), "exchangeable"),
    ],
)
def test_bad_requests_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_long_path_is_drawn_as_bands_that_include_the_choice():
    choice = sw.select(np.random.default_rng(0).beta(2, 5, 5000), map(Histogram, range(1, 60)))
    bands = choice.plot().axes[1].collections
    assert repr(choice.best) in [band.get_label() for band in bands]
    assert bands[-1].get_label() == "53 others"
