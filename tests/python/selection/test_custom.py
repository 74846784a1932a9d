import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import switchrs as sw
from switchrs.models import Histogram, Polynomial, Refit
from switchrs.selection import METHODS

Y = np.random.default_rng(0).beta(2, 5, 60)


class Fixed:
    def __init__(self, mean):
        self.mean = mean

    def log_predictive(self, y, x=None):
        return stats.norm.logpdf(y, self.mean, 0.2)


class Wrapped:
    """A built-in model, as a user would write one."""

    exchangeable = True

    def __init__(self, model):
        self.log_predictive, self.fit = model.log_predictive, model.fit


def normal(y, x):
    return np.mean(np.asarray(y)), np.std(np.asarray(y))


def normal_score(fitted, y, x, start):
    return stats.norm.logpdf(np.asarray(y)[start:], *fitted)


def test_log_predictive_is_all_that_switch_and_bayes_need():
    models = [Fixed(0.0), Fixed(0.3), Fixed(1.0)]
    scores = np.column_stack([model.log_predictive(Y) for model in models])
    choices = sw.compare(Y, models)
    assert list(choices) == ["switch", "bayes"]
    assert choices["switch"].best is models[1]
    assert choices["switch"].bits == pytest.approx(sw.Switch().run(scores).bits)
    assert choices["bayes"].bits == pytest.approx(sw.Bayes().run(scores).bits)
    assert "Fixed [1]" in repr(choices)


@pytest.mark.parametrize("method", [name for name in METHODS if name != "nml"])
def test_a_users_model_counts_as_a_built_in_one_does(method):
    models = [Histogram(bins, (0, 1)) for bins in (1, 2, 4, 9)]
    mixed = [models[0], Wrapped(models[1]), models[2], Wrapped(models[3])]
    own, expected = (
        sw.select(Y, each, None, method, prior=[1, 2, 3, 4], shuffles=2) for each in (mixed, models)
    )
    assert_allclose(own.posterior, expected.posterior)
    assert_allclose(own.model_bits, expected.model_bits)
    assert_allclose(own.log_density([0.2, 0.8]), expected.log_density([0.2, 0.8]))


@pytest.mark.parametrize(
    ("method", "advice"),
    [("aic", r"fit\(y, x=None\), which Fixed lacks"), ("fast_switch", "exchangeable = True")],
)
def test_a_method_says_what_to_add(method, advice):
    with pytest.raises(TypeError, match=advice):
        sw.select(Y, [Fixed(0)], method=method)


def test_bad_scores_are_named_by_model_and_row():
    model = Fixed(np.nan)
    model.exchangeable = True
    with pytest.raises(ValueError, match=r"log_predictive of Fixed is nan at row \d+"):
        sw.select(Y, [model])
    with pytest.raises(ValueError, match=r"must have the shape \(60,\)"):
        sw.select(Y, [Fixed(np.zeros((2, 1)))])


def test_refit_scores_each_row_by_a_fit_to_earlier_ones():
    y, sizes = np.random.default_rng(0).normal(size=100_000), []
    model = Refit(
        lambda y, x: sizes.append(len(y)) or normal(y, x), normal_score, exchangeable=True
    )
    scores = model.log_predictive(y)
    assert sizes == [20, *sorted({int(1.1**i) for i in range(32, 121)})]
    assert not scores[:20].any()
    for row in (20, 21, 22, 5000, 99_999):
        seen = max(size for size in sizes if size <= row)
        assert scores[row] == pytest.approx(stats.norm.logpdf(y[row], *normal(y[:seen], None)))


@pytest.mark.parametrize("library", [pd, pl])
def test_refit_gets_the_users_frames_in_one_canonical_shuffle(library):
    seen = []

    def fit(y, x):
        seen.append(x)
        assert_allclose(x["copy"], y)
        return normal(y, x)

    def bits(y):
        x = library.DataFrame({"copy": y, "text": ["a"] * len(y)})
        return sw.select(library.Series(y), [Refit(fit, normal_score, exchangeable=True)], x).bits

    assert bits(Y) == bits(np.sort(Y))
    assert [len(x) for x in seen].count(20) == 2
    assert isinstance(seen[0], library.DataFrame)


def test_refit_shares_its_warm_up_and_continues_a_series():
    walk = Refit(
        lambda y, x: None,
        lambda _, y, x, start: stats.norm.logpdf(np.diff(y)[start - 1 :]),
        exchangeable=False,
    )
    choice = sw.select(Y, [Polynomial(0), walk])
    assert not choice.scores[:20].any()
    assert choice.scores[20].all()
    assert_allclose(walk.fit(Y).log_density([2.0, 2.5]), stats.norm.logpdf([2 - Y[-1], 0.5]))


def test_a_learners_own_error_comes_through_with_advice():
    with pytest.raises(ZeroDivisionError, match="raise warm_up"):
        sw.select(Y, [Refit(lambda y, x: 1 / 0, normal_score, exchangeable=False)])


class Narrow:
    """Impossible for the largest value, and far behind everywhere else."""

    exchangeable = True

    def __init__(self, slope):
        self.slope = slope

    def log_predictive(self, y, x=None):
        return self.log_density(y)

    def fit(self, y, x=None):
        return self

    def log_density(self, y, x=None):
        return np.where(y == Y.max(), -np.inf, -1e4 * self.slope * y)


def test_the_slow_switch_is_the_scheme_with_first_rounds_even_far_apart():
    models, copies = [Narrow(1), Narrow(2)], len(Y) + 1
    choice = sw.select(Y, models, method="slow_switch", order="given", prior=[1, 3])
    run = sw.Switch(
        [1, 3] * (copies + 1),
        transient=range(2, 2 * copies + 2),
        final=[0, 1],
        first_round=np.repeat([0, *range(copies)], 2),
    ).run(np.tile(choice.scores, copies + 1))
    assert_allclose(choice.log_predictive, run.log_predictive, rtol=1e-12)
    assert_allclose(choice.posterior, run.next_weights[:2] / run.next_weights[:2].sum())
