import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad
from scipy.special import gammaln

import switchrs as sw
from switchrs.models import Histogram

BINS = [Histogram(bins) for bins in range(1, 101)]


@given(st.integers(1, 900), st.integers(1, 60))
def test_scores_sum_to_the_dirichlet_marginal(rows, bins):
    y = 3 * np.random.default_rng(rows).beta(2, 5, rows)
    counts = np.histogram(y, bins, (0, 3))[0]
    marginal = gammaln(counts + 1).sum() + gammaln(bins) - gammaln(rows + bins)
    total = Histogram(bins, (0, 3)).log_predictive(y).sum()
    assert total == pytest.approx(marginal + rows * np.log(bins / 3))


def test_criteria_follow_from_the_counts(simd_level):
    y, model = np.array([0.1, 0.2, 0.3, 0.9]), Histogram(2, (0, 1))
    choices = sw.compare(y, [model], methods=["aic", "loo", "bayes"])
    refits = [model.fit(np.delete(y, row)).log_density(y[row])[0] for row in range(4)]
    assert choices["loo"].criterion[0] == pytest.approx(-2 * sum(refits))
    assert choices["aic"].criterion[0] == pytest.approx(2 - 2 * np.log(1.5**3 * 0.5))
    assert 2 ** -choices["bayes"].bits == pytest.approx(2**4 * 6 / 120)


def test_nml_divides_by_the_shtarkov_sum():
    choice = sw.select([0.1, 0.2, 0.9], [Histogram(2, (0, 1))], method="nml")
    assert 2**-choice.bits == pytest.approx(2**3 * (4 / 27) / (2 + 6 * 4 / 27))


def test_the_density_has_mass_one_with_its_tails():
    y = np.random.default_rng(0).normal(size=199)
    choice = sw.select(y, BINS[:12])
    grid = np.linspace(y.min(), y.max(), 27_720 * 2 + 1)[1::2]
    assert choice.density(grid).mean() * np.ptp(y) == pytest.approx(1 - 2 / 200)
    tail = quad(lambda value: choice.density(value)[0], y.max(), np.inf)[0]
    assert tail == pytest.approx(1 / 200)
    assert Histogram(3, (-9, 9)).fit(y).log_density([10])[0] == -np.inf


def test_ages_in_whole_years_get_few_bins():
    ages = sm.datasets.anes96.load_pandas().data["age"]
    assert 3 < sw.select(ages, BINS).best.bins < 20
    assert 3 < sw.select(np.append(ages, [33.5, 40.01]), BINS).best.bins < 20
    assert 3 < sw.select(np.log(ages), BINS).best.bins < 20


@pytest.mark.parametrize("limits", [None, (0, 10), (-1, 9), (-0.5, 9.5)])
def test_uniform_digits_get_one_bin(limits):
    digits = np.random.default_rng(0).integers(0, 10, 3000)
    assert sw.select(digits, [Histogram(bins, limits) for bins in range(1, 41)]).index == 0


def test_equal_values_get_one_bin():
    choice = sw.select(np.full(50, 7.0), BINS)
    assert choice.index == 0
    assert np.isfinite(choice.log_density([7, 100])).all()


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_order_and_units_change_nothing(decimals):
    y = np.random.default_rng(0).gamma(3, 4, 500).round(decimals)
    expected = sw.select(y, BINS[:40]).posterior
    for changed in (np.sort(y), y[::-1], y * 2.54, y * 1e-9, y + 1e6):
        assert_allclose(sw.select(changed, BINS[:40]).posterior, expected, atol=1e-9)


def test_a_value_outside_the_range_is_named():
    with pytest.raises(ValueError, match=r"y is 2.0 at row 1, outside"):
        sw.select([0.5, 2, 0.1], [Histogram(2, (0, 1))])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_that_arithmetic_has_blurred_are_still_ties(dtype):
    high, low = np.random.default_rng(0).normal(100, 3, (2, 3000)).round()
    blurred = sw.select((high / 10).astype(dtype) - (low / 10).astype(dtype), BINS, method="bic")
    assert blurred.best == sw.select(high - low, BINS, method="bic").best
    assert blurred.best.bins < 25


def test_an_uneven_grid_gets_about_as_many_bins_as_unrounded_values():
    random = np.random.default_rng(0)
    inches, amounts = random.normal(68, 3, 3000), random.lognormal(2, 0.4, 3000)
    two_digits = [float(f"{amount:.2g}") for amount in amounts]
    for exact, rounded in [(inches, (inches.round() * 2.54).round()), (amounts, two_digits)]:
        assert sw.select(rounded, BINS).best.bins < 1.5 * sw.select(exact, BINS).best.bins


def test_more_bins_than_tabulated_logs_score_by_laplaces_rule():
    scores = Histogram(10**5, (0, 1)).log_predictive([0.25, 0.75])
    assert_allclose(scores, [0, np.log(10**5 / (10**5 + 1))], atol=1e-14)


def test_a_fitted_histogram_draws_its_density():
    fit = Histogram(4).fit([0.1, 0.2, 0.3, 0.9])
    assert_allclose(fit.plot().axes[0].patches[0].get_data().values, fit.heights)


def test_the_sign_of_a_rounded_zero_changes_nothing():
    y = np.random.default_rng(0).normal(size=300).round(1)
    assert np.signbit(y[y == 0]).any()
    assert_allclose(sw.select(y, BINS).posterior, sw.select(y[::-1] + 0.0, BINS).posterior)
