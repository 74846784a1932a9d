import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import switchrs as sw
from switchrs.models import AR, Histogram, Linear, Markov, Polynomial

DEGREES = [Polynomial(degree) for degree in range(9)]
ORDERS = [AR(order) for order in range(13)]
RANDOM = np.random.default_rng(0)
X = RANDOM.integers(0, 60, 150).astype(float)
Y = ((X - 20) ** 2 / 100 + RANDOM.normal(size=150)).round(1)


@pytest.mark.parametrize("method", ["switch", "fast_switch", "bayes", "bic", "loo"])
def test_order_and_units_change_nothing(method):
    expected = sw.select(Y, DEGREES, X, method)
    assert expected.index in (2, 3)
    orders = [np.argsort(X), np.argsort(Y), RANDOM.permutation(150)]
    changes = [(Y[rows], X[rows]) for rows in orders]
    changes += [(Y * 1e-200, X * 1e200), (Y * 2.54, X / 3), (Y + 1e6, X + 1e6), (Y, X + 1960)]
    for y, x in changes:
        assert_allclose(sw.select(y, DEGREES, x, method).posterior, expected.posterior, atol=1e-7)


def test_the_order_of_columns_and_models_changes_nothing():
    x, subsets = np.c_[X, RANDOM.normal(size=(150, 2))], [[0], [0, 1], [1, 2], [0, 1, 2]]
    expected = sw.select(Y.round(), map(Linear, subsets), x).posterior
    mirrored = [Linear([2 - column for column in subset]) for subset in subsets[::-1]]
    assert_allclose(sw.select(Y.round(), mirrored, x[:, ::-1]).posterior[::-1], expected, atol=1e-9)


def test_degrees_that_few_distinct_values_cannot_tell_apart_count_once():
    x = np.repeat([1.0, 2, 4], 30)
    y = x**2 + RANDOM.normal(size=90)
    for choice in sw.compare(y, DEGREES, x).values():
        assert choice.index == 2
        assert not choice.posterior[3:].any()
    assert_allclose(Polynomial(7).fit(y, x).predict([1, 2, 4]), y.reshape(3, 30).mean(axis=1))


def test_constant_and_collinear_columns_add_nothing():
    x = np.c_[X, np.full(150, 0.1), 1e6 + X * 1.8, RANDOM.normal(size=150)]
    models = list(map(Linear, [[0, 1], [2, 0], [0], [2], [1], [], [0, 2, 3]]))
    plain = sw.select(Y, map(Linear, [[0], [], [0, 3]]), x).posterior
    assert_allclose(
        sw.select(Y, models, x).posterior, [0, 0, plain[0], 0, 0, *plain[1:]], atol=1e-8
    )
    assert list(np.isinf(Linear([0, 1, 2]).fit(Y, x).standard_errors)) == [False, False, True, True]


@pytest.mark.parametrize("shift", [0, 1e6])
@pytest.mark.parametrize("degree", [0, 1, 3])
def test_data_with_no_noise_gets_its_own_degree(degree, shift):
    x = np.linspace(-1, 2, 50)
    for choice in sw.compare(shift + 0.1 + x**degree, DEGREES, x).values():
        assert choice.index == degree
        assert choice.fitted.predict([3.0])[0] == pytest.approx(shift + 0.1 + 3**degree, abs=1e-8)


def test_a_series_with_no_noise_gets_its_own_order():
    wave = np.sin(0.7 * np.arange(203) + 1)
    for choice in sw.compare(wave[:200], ORDERS).values():
        assert choice.index == 2
        assert_allclose(choice.fitted.predict(3), wave[200:], atol=1e-9)


@pytest.mark.parametrize("rows", range(2, 9))
def test_fewer_rows_than_parameters_still_predict(rows):
    y, x = Y[:rows], np.arange(rows)
    for models, own_x, new in ((DEGREES, x, [0.5]), (ORDERS, None, 2)):
        for choice in sw.compare(y, models, own_x).values():
            assert choice.index <= max(rows - 3, 0)
            assert choice.posterior.sum() == pytest.approx(1)
            assert np.isfinite([choice.predict(new), *choice.interval(new)]).all()


@pytest.mark.parametrize(
    "method", ["switch", "fast_switch", "slow_switch", "averaged_switch", "bayes"]
)
def test_no_rows_leave_the_prior(method):
    assert_allclose(sw.select([], map(Histogram, [1, 2]), method=method).posterior, [2 / 3, 1 / 3])
    assert sw.select([], DEGREES, [], method).index == 0
    assert sw.select("", map(Markov, [2, 1])).best == Markov(1)


def test_missing_values_are_named_by_their_own_row():
    gap = np.where(np.arange(150) == 41, np.nan, X)
    for y in (gap, np.ma.array(X, mask=np.isnan(gap)), pd.Series(gap, dtype="Float64")):
        for models, x in ((DEGREES, X), (ORDERS, None), ([Histogram(3)], None)):
            with pytest.raises(ValueError, match=r"y is missing \(NaN\) at row 41"):
                sw.select(y, models, x)
    with pytest.raises(ValueError, match=r"column 'b' of x is missing \(NaN\) at row 41"):
        sw.select(Y, [Linear(["a", "b"])], pd.DataFrame({"a": X, "b": gap}))


def test_series_whose_labels_disagree_are_not_paired_by_position():
    with pytest.raises(ValueError, match="different orders"):
        sw.select(pd.Series(Y).sort_values(), DEGREES, pd.Series(X))


def test_sunspots_and_inflation_get_their_known_orders():
    sunspots = sm.datasets.sunspots.load_pandas().data["SUNACTIVITY"]
    inflation = sm.datasets.macrodata.load_pandas().data["infl"]
    for most in (12, 20):
        assert sw.select(sunspots, map(AR, range(most + 1))).best == AR(9)
        assert sw.select(inflation, map(AR, range(most + 1))).best == AR(3)


def test_dates_count_as_calendar_years():
    dates = pd.date_range("1990-01-01", periods=150, freq="100D")
    years = 1990 + np.arange(150) * 100 / 365.2425
    y = 3 * (years - 2000) + Y - Y.mean()
    dated, plain = sw.select(y, DEGREES[:2], dates), sw.select(y, DEGREES[:2], years)
    assert_allclose(dated.posterior, plain.posterior, atol=1e-8)
    assert dated.parameters["x"] == pytest.approx(plain.parameters["x"])
    assert_allclose(dated.predict(dates[-2:]), plain.predict(years[-2:]))
    with pytest.raises(ValueError, match=r"missing \(NaN\) at row 1"):
        sw.select(y[:2], DEGREES, np.array(["1990-01", "NaT"], "datetime64[M]"))


@pytest.mark.parametrize("seed", range(12))
def test_unlikely_large_models_do_not_run_away_with_a_prediction(seed):
    noise = np.random.default_rng(seed).normal(size=16)
    lags = sw.select(100 + noise, ORDERS)
    x = np.arange(12.0)
    line = sw.select(2 * x + noise[:12], DEGREES, x)
    for choice, new in (lags, 12), (line, [5.0, 15.0]):
        lower, upper = choice.interval(new, 0.6)
        assert ((lower < choice.predict(new)) & (choice.predict(new) < upper)).all()
