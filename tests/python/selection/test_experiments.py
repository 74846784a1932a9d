import math

import numpy as np
import pytest
from scipy.special import logsumexp

import switchrs as sw
from selection import oracles
from switchrs import experiments
from switchrs.experiments import _histogram_selection, _polynomial_selection
from switchrs.models import Histogram, Polynomial


def test_the_single_switch_code_is_the_mixture_over_switch_points():
    text = "the cat sat on the mat. " * 8
    first, second = (oracles.markov(text, order, len(set(text))) for order in (1, 2))
    terms = [
        first[:s].sum() + second[s:].sum() - math.log(s * (s + 1)) for s in range(1, len(text))
    ]
    expected = logsumexp([*terms, first.sum() - math.log(len(text))]) / -math.log(2)
    result = experiments.single_switch(text)
    assert result.bits["single switch"][-1] == pytest.approx(expected)
    assert 0 < expected - result.hindsight_bits <= 2 * math.log2(result.switch_point + 1)
    assert len(result.plot().axes[0].lines) == 6


def test_a_single_switch_saves_thousands_of_bits_on_the_default_text():
    bits = {name: own[-1] for name, own in experiments.single_switch().bits.items()}
    assert bits["bayes"] - bits["single switch"] > 1000
    assert bits["bayes"] - bits["switch"] > 1000


def test_figure_2_3_has_the_findings_of_the_thesis():
    result = experiments.polynomial_selection(slow_rounds=0)
    cubic, step = result.curves["cubic"], result.curves["step"]
    assert abs(cubic["switch"].selected[-1] - 3) < 0.1
    assert cubic["aic"].selected[-1] > 3.3
    for method in ("switch", "fast_switch"):
        assert step[method].risk[-1] < min(step["bayes"].risk[-1], step["bic"].risk[-1]) - 5
    assert len(result.plot().axes) == 6


def test_the_figures_information_criteria_are_those_of_select():
    setting = _polynomial_selection.SETTINGS["cubic"]
    y, x = setting.sample(0, 0)
    run = _polynomial_selection.one_run(setting, y, x, 80)
    assert len(run["slow_switch"][0]) == 80
    for method in ("aic", "bic"):
        for n in (30, 300, 999):
            choice = sw.select(y[:n], [Polynomial(k, 1) for k in range(7)], x[:n], method)
            truth = -((y[n] - setting.truth(x[n])) ** 2 + math.log(2 * math.pi)) / 2
            assert run[method][0][n - 1] == choice.index
            assert run[method][1][n] == pytest.approx(truth - choice.log_density(y[n], x[n])[0])


def test_switch_has_the_virtues_of_bayes_and_leave_one_out_on_histograms():
    smooth, uniform = experiments.histogram_selection(4000, 40, 20).curves.values()
    assert smooth["bayes"].selected[-1] < smooth["switch"].selected[-1]
    assert smooth["bayes"].risk[-1] > max(smooth["switch"].risk[-1], smooth["loo"].risk[-1])
    assert uniform["switch"].selected[2000:].mean() < 1.05 < uniform["loo"].selected[2000:].mean()


def test_the_running_leave_one_out_criterion_is_that_of_select():
    y, models = np.random.default_rng(0).power(3, 90), [Histogram(k, (0, 1)) for k in range(1, 9)]
    running = _histogram_selection._leave_one_out(sw.select(y, models, order="given").scores)
    np.testing.assert_allclose(
        -2 * running[59], sw.select(y[:60], models, method="loo").criterion, atol=1e-9
    )
