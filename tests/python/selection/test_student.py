"""Quantiles of mixtures of Student's t distributions, against SciPy's distribution functions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from switchrs._core.models import mixture_quantile

FREEDOM = [1, 2, 3, 7, 30, 99, 100, 1000, 10**6, 4e9, np.inf]
MASSES = [1e-12, 1e-4, 0.025, 0.05, 0.3, 0.499]


@pytest.mark.parametrize("freedom", FREEDOM)
def test_one_part_has_students_quantiles(freedom):
    for mass in MASSES:
        (point,) = mixture_quantile(mass, [1.0], [freedom], np.zeros((1, 1)), np.ones((1, 1)))
        assert special.stdtr(freedom, point) == pytest.approx(mass, rel=2e-8)


@given(st.integers(0, 2**32), st.sampled_from(MASSES[1:]), st.sampled_from([1e-9, 1, 1e9]))
def test_a_mixture_has_the_mass_below_its_quantile(seed, mass, unit):
    rng = np.random.default_rng(seed)
    weights, freedom = rng.dirichlet(np.full(4, 0.3)), rng.choice(FREEDOM, 4)
    centres, scales = unit * rng.normal(0, 30, (4, 20)), unit * rng.lognormal(0, 2, (4, 20))
    points = mixture_quantile(mass, weights.tolist(), freedom.tolist(), centres, scales)
    below = weights @ special.stdtr(freedom[:, None], (points - centres) / scales)
    assert below == pytest.approx(mass, rel=1e-7)
