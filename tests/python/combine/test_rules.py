"""MLpol and BOA against opera and against their formulas."""

import json
import pickle

import numpy as np
import pytest

import switchrs as sw
from combine.cases import RULES, history


def opera_rule(case):
    if case["rule"] in ("EWA", "FS"):
        scheme = sw.Bayes() if case["rule"] == "EWA" else sw.FixedShare(case["rate"])
        return sw.rules.Exponential(scheme, case["eta"], case["gradient"])
    return getattr(sw.rules, case["rule"])(gradient=case["gradient"])


def test_all_runs_of_opera_are_reproduced(shared, simd_level):
    reference = json.loads((shared / "reference" / "opera.json").read_text())
    assert len(reference["cases"]) == 40
    for case in reference["cases"]:
        awake = np.array(reference["awake"].get(case["awake"], 1), bool)
        forecasts = np.where(awake, reference["forecasts"], np.nan)
        out = sw.combine(
            reference["y"], forecasts, case["loss"], case["quantile"], opera_rule(case)
        )
        np.testing.assert_allclose(out.weights, case["weights"], rtol=0, atol=1e-9)
        np.testing.assert_allclose(out.prediction, case["prediction"], rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "block", "mlpol"),
    [
        ("electric_load", 1, 1457.48),
        ("regional_load_covid", 1, 1056.95),
        ("epf_de_price", 24, 5.885),
    ],
)
def test_auto_beats_operas_default_on_real_data(shared, name, block, mlpol):
    import pandas as pd

    frame = pd.read_csv(shared / "data" / "forecasts" / f"{name}.csv")
    errors = [
        (sw.combine(frame["y"], frame.iloc[:, 2:], rule=rule, block=block).prediction - frame["y"])
        for rule in (sw.rules.MLpol(), None)
    ]
    theirs, ours = np.sqrt(np.mean(np.square(errors), axis=1))
    assert theirs == pytest.approx(mlpol, rel=1e-4)
    assert ours < theirs


def by_formula(name, y, forecasts, block=1, delay=0):
    regret, variance, penalised = np.zeros((3, forecasts.shape[1]))
    bound, learned, rows = 0.0, 0, []

    def weights(x):
        if name == "MLpol":
            found = np.maximum(regret, 0) / (variance + bound + 1e-300) * (x == x)
            found = found if found.any() else 1.0 * (x == x)
        else:
            found, known = np.ones(len(x)), variance > 0
            rate = 1 / np.sqrt(2.2 * variance[known])
            found[known] = rate * np.exp(rate * penalised[known])
            found[known] *= known.sum() / max(found[known].sum(), 1e-300)
            found *= x == x
        return found / max(found.sum(), 1e-300)

    for now in range(len(y)):
        while (learned // block + 1) * block + delay <= now:
            x = forecasts[learned]
            f = weights(x) @ np.nan_to_num(x)
            r = np.nan_to_num(2 * (f - y[learned]) * (f - x))
            regret, variance, bound = regret + r, variance + r * r, max(bound, max(r * r))
            penalised = penalised + r - r * r / np.sqrt(2.2 * variance + 1e-300)
            learned += 1
        rows.append(weights(forecasts[now]))
    return np.array(rows)


@pytest.mark.parametrize("name", ["MLpol", "BOA"])
@pytest.mark.parametrize("experts", [4, 5, 8, 9, 33])
@pytest.mark.parametrize("timing", [{}, {"block": 4, "delay": 3}])
def test_rules_follow_their_formulas_with_gaps_and_late_outcomes(name, experts, timing, simd_level):
    y, x = history(60, experts, gaps=0.1)
    x[:20, 0] = y[[10, 11, 40]] = np.nan
    out = sw.combine(y, x, rule=getattr(sw.rules, name)(), **timing)
    np.testing.assert_allclose(out.weights, by_formula(name, y, x, **timing), atol=1e-9)


def test_boa_still_predicts_when_only_a_hopeless_expert_is_present():
    rounds = 1_500_000
    x = np.tile([0.0, 5.0], (rounds, 1)) + np.random.default_rng(0).normal(size=(rounds, 1)) / 100
    x[-1, 0] = np.nan
    out = sw.combine(np.zeros(rounds), x, rule=sw.rules.BOA(gradient=False))
    assert out.weights[-1].tolist() == [0, 1]


@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_rules_are_values(rule):
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_rules_refuse_flags_that_are_not_booleans():
    with pytest.raises(TypeError, match="gradient must be True or False"):
        sw.rules.MLpol("no")
