"""Values that were computed elsewhere: from the definitions, and by hmmlearn."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw

RATES = {
    "decreasing": sw.rates.Decreasing,
    "grid": sw.rates.Grid,
    "learn_alpha": sw.rates.LearnAlpha,
    "refine_online": sw.rates.RefineOnline,
    "switching_method": sw.rates.SwitchingMethod,
}
SCHEMES = {
    "bayes": sw.Bayes,
    "fixed_share": sw.FixedShare,
    "switch": sw.Switch,
    "ehmm": lambda ehmm: ehmm,
    "freezing": sw.Freezing,
    "sleeping": sw.Sleeping,
}


def build(kinds, kind, **arguments):
    if isinstance(arguments.get("rate"), dict):
        arguments["rate"] = build(RATES, **arguments["rate"])
    if "initial" in arguments:
        parts = (arguments.pop(name, None) for name in ("initial", "transition", "production"))
        arguments["ehmm"] = sw.EHMM(*parts)
    return kinds[kind](**arguments)


def numbers(values):
    return np.array(values, dtype=object).astype(float)


@pytest.mark.parametrize("group", ["core", "ehmm", "rates"])
def test_every_reference_case(shared, simd_level, group):
    cases = json.loads((shared / "reference/schemes.json").read_text())
    cases = [case for case in cases if case["group"] == group]
    assert cases
    for case in cases:
        scheme, loglik = build(SCHEMES, **case["scheme"]), numbers(case["loglik"])
        run, state = scheme.run(loglik), scheme.start(loglik.shape[1])
        streamed = np.array([state.update(row) for row in loglik])
        for field, actual in [
            ("log_likelihood", run.log_likelihood),
            ("log_likelihood", scheme.log_likelihood(loglik)),
            ("log_likelihood", state.log_likelihood),
            ("log_predictive", run.log_predictive[case["rounds"]]),
            ("log_predictive", streamed[case["rounds"]]),
            ("weights", run.weights[case["rounds"]]),
            ("next_weights", run.next_weights),
            ("next_weights", state.weights),
        ]:
            place = f"{case['name']}: {field}"
            assert_allclose(actual, numbers(case[field]), rtol=1e-11, atol=1e-9, err_msg=place)


def test_dense_chains_agree_with_hmmlearn(shared, simd_level):
    for case in json.loads((shared / "reference/hmmlearn.json").read_text()):
        ehmm, loglik = sw.EHMM(case["initial"], case["transition"]), numbers(case["loglik"])
        run = ehmm.run(loglik)
        assert_allclose(run.log_likelihood, case["log_likelihood"], rtol=0, atol=1e-9)
        assert_allclose(run.filtered, case["filtered"], rtol=0, atol=1e-9)
        assert_allclose(ehmm.smooth(loglik), case["smoothed"], rtol=0, atol=1e-9)
        assert_array_equal(ehmm.viterbi(loglik), case["viterbi"])
