"""Example 1.5: a two-part code for the mean of a normal distribution."""

import math
from collections.abc import Iterable

import numpy as np

from ..divergence import Normal, kullback_leibler
from ..mdl._lengths import as_between
from ._by_size import BySize, measured

_MEANS_PER_BIN = 8


def normal_location_regret(
    sizes: Iterable[int] = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000), width: float = 10.0
) -> BySize:
    """Example 1.5: bins of ``2σ/√n`` cost ``½ + ½ log(π/2)`` nats more than the best code.

    The sample mean is known to lie in an interval of ``width`` standard deviations.
    """
    width = as_between(width, "width", 0, 1000)
    by_size = measured(sizes, 10**6, lambda n: _worst_regrets(n, width))
    return BySize("Example 1.5, the normal location family", "worst-case regret (nats)", *by_size)


def _worst_regrets(n: int, width: float) -> dict[str, float]:
    bins = math.ceil(width * math.sqrt(n) / 2)
    means = np.linspace(0, width, _MEANS_PER_BIN * bins + 1)
    centres = (np.minimum(np.floor(means / width * bins), bins - 1) + 0.5) * width / bins
    misfit = n * kullback_leibler(Normal(means), Normal(centres))
    return {
        "two-part": math.log(bins) + misfit.max(),
        "its bound": math.log(bins) + 0.5,
        "NML": math.log(width * math.sqrt(n / (2 * math.pi))),
    }
