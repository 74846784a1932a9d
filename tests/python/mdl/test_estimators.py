import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import switchrs as sw
from switchrs import mdl


def test_lambda_moves_the_choice_to_a_simpler_member():
    table = pd.DataFrame({"plain": [-3, -3], "fancy": [-1, -1.5]})
    estimate = mdl.two_part(table, [1, 3])
    assert (estimate.best, estimate.length, estimate.regret) == ("fancy", 5.5, 3)
    assert mdl.two_part(table, [1, 3], lam=2).best == "plain"
    assert "selects fancy" in repr(estimate)
    assert "member 1" in estimate.plot().axes[0].get_legend_handles_labels()[1]


def test_ties_go_to_the_shorter_code_and_then_the_lower_index():
    assert mdl.two_part([-1, -2, -2, -np.inf], [3, 2, 2, 1]).index == 1


@pytest.mark.parametrize("lam", [1, 2, 30])
def test_the_search_of_a_countable_model_finds_the_minimum(lam):
    data = np.random.default_rng(0).poisson(37, 20)
    loglik = stats.poisson.logpmf(data[:, None], np.arange(3000)).sum(axis=0)
    bound = stats.poisson.logpmf(data, data.mean()).sum()
    found = mdl.two_part_countable(loglik.__getitem__, bound, lam=lam)
    assert found.index == np.argmin(lam * mdl.integer_code_length(np.arange(1, 3001)) - loglik)
    assert len(found.criterion) < 100


def test_resolvability_trades_complexity_against_divergence():
    model, lengths = sw.divergence.Normal([0, 0.9, 1]), [1, 2, 10]
    found = [mdl.resolvability(sw.divergence.Normal(1), model, n, lengths) for n in (1, 100, 10**4)]
    assert [each.index for each in found] == [0, 1, 2]
    assert [each.value for each in found] == pytest.approx([1.5, 0.025, 0.001])
    assert "member 1" in found[1].plot().axes[0].get_legend_handles_labels()[1]


def test_kraft_and_light_tails():
    assert mdl.kraft(np.full(1000, math.log(1000)))
    assert not mdl.kraft(np.log([2, 2, 1e9]))
    uniform = mdl.light_tails(np.full(100, math.log(100)), 2, bound=5)
    assert (uniform.value, uniform.holds) == (pytest.approx(10), False)


@pytest.mark.parametrize("n", [1, 5, 30])
def test_condition_5_1_follows_its_definition_and_lemma_5_1(n):
    rng = np.random.default_rng(n)
    model, prior = rng.dirichlet(np.ones(3), 15), rng.dirichlet(np.ones(15))
    least = 0
    for reference, own in zip(model, prior, strict=True):
        low, high = sw.renyi_divergence(model, reference, [0.5, 2])
        extra = np.log(own / prior) / n
        misleads = (low / 2 < extra) & (extra < 2 * high)
        for epsilon in low[low > 0]:
            least = max(least, prior[misleads & (low >= epsilon)].sum() * np.exp(n * epsilon / 4))
    found = mdl.condition_5_1(model, n, -np.log(prior))
    assert found.value == pytest.approx(least)
    assert 0 < found.value <= mdl.light_tails(-np.log(prior), 2).value
    assert mdl.condition_5_1(model, n, bound=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mdl.two_part([[0, 0], [0, np.nan]]), r"loglik\[1, 1\] is nan"),
        (lambda: mdl.two_part([0, 0], [1, -1]), r"code_lengths\[1\] is -1"),
        (lambda: mdl.two_part([0, 0], [1]), "1 entries, for 2 members"),
        (lambda: mdl.two_part([0, 0], lam=0.5), "lam must be"),
        (lambda: mdl.two_part([-np.inf]), "impossible"),
        (lambda: mdl.two_part_countable(lambda _: -99.0, 0, limit=9), "first 9"),
        (lambda: mdl.two_part_countable(lambda _: 1.0, 0), "max_log_likelihood"),
        (lambda: mdl.two_part_countable(lambda _: -9.0, 0, lambda i: 5 - i), r"code_length\(1\)"),
        (lambda: mdl.condition_5_1([[1, 1]], 5, beta=1), "beta must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
