import math

import numpy as np
import pytest

from switchrs import experiments


def series_of(experiment):
    result = experiment()
    assert len(result.plot().axes[0].lines) == len(result.series)
    assert all(name in repr(result) for name in result.series)
    return result.series.values()


def test_the_bernoulli_two_part_code_is_within_a_constant_of_nml():
    two_part, laplace, jeffreys, nml, asymptote = series_of(experiments.bernoulli_regret)
    assert np.all((nml < jeffreys) & (jeffreys < two_part) & (two_part < nml + 1))
    assert laplace[-1] == pytest.approx(math.log(10_001))
    assert nml[-1] == pytest.approx(asymptote[-1], abs=0.01)


def test_the_normal_two_part_code_costs_the_constant_of_example_1_5():
    two_part, bound, nml = series_of(experiments.normal_location_regret)
    assert np.all(two_part <= bound + 1e-9)
    assert two_part[-1] - nml[-1] == pytest.approx((1 + math.log(math.pi / 2)) / 2)


def test_a_partition_always_misleads_mdl_but_not_lambda_mdl():
    standard, penalised = series_of(experiments.partition_inconsistency)
    assert standard == pytest.approx(1)
    assert penalised[3] == pytest.approx(70 / 256)
    assert not penalised[4:].any()


def test_a_prior_that_depends_on_n_misleads_mdl_but_not_lambda_mdl():
    standard, penalised, bound = series_of(experiments.histogram_inconsistency)
    assert np.all(standard > bound)
    assert penalised[-1] < 0.01


def test_the_risk_stays_below_the_bounds_of_theorem_1_4():
    risk, theorem, resolvability = series_of(experiments.mdl_convergence)
    assert np.all((risk < theorem) & (theorem <= resolvability + 1e-12))
    assert risk[-1] < risk[0] / 100
