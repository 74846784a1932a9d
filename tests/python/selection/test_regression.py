import pickle
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

import switchrs as sw
from selection import oracles
from switchrs._core import models as core
from switchrs.models import AR, Linear, Polynomial


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4))
    return 3 + x[:, 0] - x[:, 0] ** 2 + 0.5 * x[:, 2] + random.normal(size=rows), x


def cases(y, x, sigma):
    yield Polynomial(3, sigma), x[:, 0], oracles.powers(x[:, 0], 3)
    yield Linear([2, 0], sigma), x, sm.add_constant(x[:, [2, 0]])
    yield AR(5, sigma), None, oracles.lags(y, 5)


@given(st.integers(20, 700), st.sampled_from([None, 0.7]), st.integers(0, 99))
def test_scores_sum_to_the_ratio_of_marginal_likelihoods(rows, sigma, seed):
    y, x = sample(rows, seed)
    for model, own_x, design in cases(y, x, sigma):
        warm_up = design.shape[1] + 1
        # The first rounds can be so nearly singular that the closed form loses digits.
        start = warm_up + 2
        scores = model.log_predictive(y, own_x)
        ratio = oracles.log_marginal(design, y, sigma) - oracles.log_marginal(
            design[:start], y[:start], sigma
        )
        assert not scores[:warm_up].any()
        assert scores[start:].sum() == pytest.approx(ratio, abs=1e-8)


@pytest.mark.parametrize("sigma", [None, 2.0])
def test_each_score_is_that_of_a_refit(sigma, simd_level):
    y, x = sample(300)
    for model, own_x, design in cases(y, x, sigma):
        rounds = [7, 8, 20, 38, 39, 255, 256, 299]
        refits = [
            oracles.predictive(design[:t], y[:t], design[[t]], sigma).logpdf(y[t])[0]
            for t in rounds
        ]
        assert_allclose(model.log_predictive(y, own_x)[rounds], refits, rtol=1e-10)


def test_subsets_score_together_as_they_do_alone():
    y, x = sample(400)
    models = [
        Linear([k for k in range(4) if bits >> k & 1], sigma)
        for bits in range(16)
        for sigma in (None, 1)
    ]
    together = sw.select(y, models, x, order="given").scores
    alone = np.column_stack([model.log_predictive(y, x) for model in models])
    assert not together[:6].any()
    assert_allclose(together[6:], alone[6:], rtol=1e-9)


def test_degree_35_agrees_with_mpmath():
    random = np.random.default_rng(1)
    x = random.uniform(-1, 1, 600)
    y = np.where(abs(x) < 0.5, 2, -2) + random.normal(size=600)

    def log_marginal(rows):
        points = list(map(mpmath.mpf, x[:rows]))
        column, moments, crossed = [mpmath.mpf(1)] * rows, [], []
        for _ in range(71):
            moments.append(mpmath.fsum(column))
            crossed.append(mpmath.fdot(column, y[:rows].tolist()))
            column = [value * point for value, point in zip(column, points, strict=True)]
        gram = mpmath.matrix([moments[i : i + 36] for i in range(36)])
        root, whitened = mpmath.cholesky(gram), []
        for i in range(36):
            whitened.append((crossed[i] - mpmath.fdot(root[i, :i], whitened)) / root[i, i])
        squares = mpmath.fdot(y[:rows].tolist(), y[:rows].tolist()) - mpmath.fdot(
            whitened, whitened
        )
        half, volume = mpmath.mpf(rows - 36) / 2, sum(mpmath.log(root[i, i]) for i in range(36))
        return float(mpmath.loggamma(half) - volume - half * mpmath.log(mpmath.pi * squares))

    scores = Polynomial(35).log_predictive(y, x)
    with mpmath.workdps(120):
        whole = log_marginal(600)
        assert scores[37:].sum() == pytest.approx(whole - log_marginal(37), abs=1e-5)
        assert scores[100:].sum() == pytest.approx(whole - log_marginal(100), abs=1e-9)


def test_criteria_and_coefficients_agree_with_statsmodels():
    y, x = sample(80)
    x = 10 + x[:, 0]
    references = [sm.OLS(y, oracles.powers(x, degree)).fit() for degree in range(4)]
    choices = sw.compare(y, map(Polynomial, range(4)), x)
    assert_allclose(choices["aic"].criterion, [fit.aic for fit in references], rtol=1e-10)
    assert_allclose(choices["bic"].criterion, [fit.bic for fit in references], rtol=1e-10)
    corrected = [
        fit.info_criteria("aic") + 2 * k * (k + 1) / (79 - k) for k, fit in enumerate(references, 2)
    ]
    assert_allclose(choices["aicc"].criterion, corrected, rtol=1e-10)
    fit, reference, new = Polynomial(2).fit(y, x), references[2], np.array([7.0, 10.5])
    assert list(fit.parameters) == ["(intercept)", "x", "x^2"]
    assert_allclose(
        [fit.coefficients, fit.standard_errors], [reference.params, reference.bse], 1e-8
    )
    band = reference.get_prediction(oracles.powers(new, 2)).conf_int(obs=True, alpha=0.1)
    assert_allclose(fit.interval(new, 0.9), band.T, rtol=1e-8)


def test_autoregressions_agree_with_statsmodels():
    y = sm.datasets.sunspots.load_pandas().data["SUNACTIVITY"].to_numpy()
    choice = sw.select(y, map(AR, range(13)), method="aic")
    reference = ar_select_order(y, 12, ic="aic")
    values = np.array([reference.aic[tuple(range(1, order + 1)) or 0] for order in range(13)])
    assert_allclose(np.diff(choice.criterion), np.diff(values), atol=1e-7)
    fit, refit = choice.fitted, AutoReg(y, choice.best.order).fit()
    assert_allclose(fit.coefficients, refit.params, rtol=1e-9)
    assert fit.max_log_likelihood == pytest.approx(refit.llf)
    assert_allclose(fit.predict(15), refit.forecast(15), rtol=1e-9)
    width = np.diff(refit.get_prediction(len(y), len(y) + 14).conf_int())[:, 0]
    ratio = np.diff(fit.interval(15), axis=0)[0] / width
    assert ((ratio > 1) & (ratio < 1.1)).all()


def test_an_autoregression_scores_new_values_from_those_before():
    y = sample(60)[0]
    design = oracles.lags(y, 3)
    expected = oracles.predictive(design[3:50], y[3:50], design[50:])
    fit = AR(3).fit(y[:50])
    assert_allclose(fit.log_density(y[50:]), expected.logpdf(y[50:]), rtol=1e-10)
    assert_allclose(np.ravel(fit.interval(1)), np.array(expected.interval(0.95))[:, 0], rtol=1e-9)


@pytest.mark.parametrize("sigma", [None, 2.0])
def test_leave_one_out_is_that_of_explicit_refits(sigma):
    y, x = sample(40)
    for model, own_x, design in cases(y, x, sigma):
        first = getattr(model, "order", 0)
        design, own_y = design[first:], y[first:]
        refits = [
            oracles.predictive(
                np.delete(design, t, 0), np.delete(own_y, t), design[[t]], sigma
            ).logpdf(own_y[t])
            for t in range(len(own_y))
        ]
        assert sw.select(y, [model], own_x, "loo").criterion[0] == pytest.approx(
            -2 * np.sum(refits)
        )


def test_an_undetermined_model_predicts_as_the_largest_one_inside_it():
    y, x = sample(400)
    x[:300, 1] = 0
    models = [Linear([0]), Linear([0, 2]), Linear([0, 1, 2]), Linear([1, 3])]
    scores = sw.select(y, models, x, order="given").scores
    assert_allclose(scores[:301, 2], scores[:301, 1])
    assert_allclose(scores[5:301, 3], Linear([]).log_predictive(y)[5:301])
    design = sm.add_constant(x[:, :3])
    ratio = oracles.log_marginal(design, y) - oracles.log_marginal(design[:301], y[:301])
    assert scores[301:, 2].sum() == pytest.approx(ratio)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_columns_are_found_by_name(frame):
    y, x = sample(200)
    table = frame({"note": ["text"] * 200, "a": x[:, 0], "b": x[:, 2]})
    choice = sw.select(y, [Linear("a"), Linear(["a", "b"])], table)
    plain = sw.select(y, [Linear([0]), Linear([0, 2])], x)
    assert_allclose(choice.posterior, plain.posterior)
    assert list(choice.parameters) == ["(intercept)", "a", "b"]
    assert_allclose(choice.predict(frame({"b": x[:3, 2], "a": x[:3, 0]})), plain.predict(x[:3]))
    with pytest.raises(ValueError, match="no column 'b'"):
        choice.predict(frame({"a": [1.0], "c": [2.0]}))


def test_a_saved_fit_opens_and_a_damaged_one_does_not():
    saved = (Path(__file__).parents[1] / "checkpoints/fit.v1").read_bytes()
    assert_allclose(core.Fit(saved).coefficients()[0], [1, 2, 3])
    with pytest.raises(ValueError, match="truncated"):
        core.Fit(saved[:-5])
    y, x = sample(30)
    fit = Linear([1, 3]).fit(y, x)
    assert_allclose(pickle.loads(pickle.dumps(fit)).log_density(y, x), fit.log_density(y, x))
