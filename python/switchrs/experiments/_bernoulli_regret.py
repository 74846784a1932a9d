"""Example 1.4: universal codes for the Bernoulli model."""

import math
from collections.abc import Iterable

import numpy as np

from .. import mdl
from ..divergence import pairwise
from ._by_size import BySize, coins, measured


def bernoulli_regret(sizes: Iterable[int] = (3, 10, 30, 100, 300, 1000, 3000, 10_000)) -> BySize:
    """Example 1.4: a two-part code with O(√n) biases is within a constant of the best regret.

    The biases are evenly spaced in ``arcsin √θ``. The plug-in code with Laplace's smoothing is
    beside it, and pays twice the optimal ``½ log n`` on a constant sequence.
    """
    by_size = measured(sizes, 100_000, _worst_regrets)
    return BySize("Example 1.4, the Bernoulli model", "worst-case regret (nats)", *by_size)


def _worst_regrets(n: int) -> dict[str, float]:
    points = math.ceil(math.pi / 2 * math.sqrt(n))
    grid = np.sin((np.arange(points) + 0.5) * math.pi / 2 / points) ** 2
    misfit = n * pairwise(coins(np.arange(n + 1) / n), coins(grid), 1.0).min(axis=1)
    return {
        "two-part": math.log(points) + misfit.max(),
        # With either smoothing, a constant sequence is the worst case.
        "Laplace plug-in": mdl.plug_in_code(np.zeros(n), 2, smoothing=1).regret,
        "Jeffreys mixture": mdl.bayes_code([n, 0]).regret,
        "NML": mdl.multinomial_complexity(n, 2),
        "NML's asymptote": math.log(n * math.pi / 2) / 2,
    }
