import numpy as np
import pytest
from river import checks, dummy, stats

import switchrs as sw
from switchrs.river import CombiningRegressor

REGRESSORS = [CombiningRegressor(**own) for own in CombiningRegressor._unit_test_params()]


@pytest.mark.parametrize("regressor", REGRESSORS, ids=["forecasts", "models"])
def test_passes_rivers_own_checks(regressor):
    assert not regressor._unit_test_skips()
    checks.check_estimator(regressor)


def test_predicts_what_combine_predicts():
    rng = np.random.default_rng(0)
    y = rng.normal(size=150).cumsum()
    forecasts = y[:, None] + rng.normal(size=(150, 3)) * [0.5, 1, 2]
    forecasts[40:60, 1] = np.nan
    regressor, predictions = CombiningRegressor(), []
    for row, outcome in zip(forecasts, y, strict=True):
        x = {name: own for name, own in zip("abc", row, strict=True) if not np.isnan(own)}
        predictions.append(regressor.predict_one(x))
        regressor.learn_one(x, outcome)
    np.testing.assert_allclose(predictions, sw.combine(y, forecasts).prediction, rtol=1e-9)


def test_models_are_scored_before_they_see_the_outcome():
    y = np.random.default_rng(1).normal(size=50)
    last, mean = (dummy.StatisticRegressor(own) for own in (stats.EWMean(1), stats.Mean()))
    regressor = CombiningRegressor({"last": last, "mean": mean})
    for outcome in y:
        regressor.learn_one({}, outcome)
    honest = np.column_stack([np.r_[0, y[:-1]], np.r_[0, y.cumsum()[:-1] / np.arange(1, 50)]])
    np.testing.assert_allclose(regressor.combiner.weights, sw.combine(y, honest).next_weights)
    assert regressor.clone().models["last"].predict_one({}) == 0


def test_a_refused_outcome_leaves_nothing_pending():
    regressor = CombiningRegressor()
    regressor.learn_one({"a": 1.0, "b": 2.0}, 1.0)
    with pytest.raises(ValueError, match="inf"):
        regressor.learn_one({"a": 1.0, "b": 2.0}, np.inf)
    assert regressor.combiner.pending == 0
