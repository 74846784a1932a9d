import math

import pytest

from switchrs import experiments


def test_figure_4_2_has_the_thesis_losses():
    figure = experiments.learning_experts()
    table = {"sleeping": [1_056_350.1, 5_366_812.5, 1139.9], "freezing": [27_751.9, 1117.0, 2185.4]}
    for data, expected in table.items():
        losses = {name: loss[-1] for name, loss in figure.losses[data].items()}
        assert list(losses.values())[:3] == pytest.approx(expected, abs=0.05)
        switches = 9 * math.log(999 / 9) + 990 * math.log(999 / 990)
        assert losses[data.title()] <= losses[data] + switches + 10 * math.log(
            2
        ) + 0.06 * 9 + math.log(40)
    assert "1,139.9" in repr(figure)
    figure.plot().canvas.draw()


def test_measured_regret_stays_below_theorem_3_1():
    result = experiments.rate_regret([10, 100, 1000])
    for name, bound in result.bounds.items():
        assert (result.regret[name] <= bound).all()
    assert "Refine-Online" in repr(result)
    result.plot().canvas.draw()
