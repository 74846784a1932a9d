"""Section 5.2.1: MDL is misled by the truth's own conditional distributions."""

import math
from collections.abc import Iterable

import numpy as np

from .. import mdl
from ._by_size import BySize, log_binomial, measured


def partition_inconsistency(
    sizes: Iterable[int] = (1, 2, 4, 8, 16, 32, 64, 128, 256), lam: float = 2.0
) -> BySize:
    """Section 5.2.1: standard MDL never selects the truth, and λ-MDL soon always does.

    The truth is a fair coin, with prior ⅓. Its rivals are the same coin given the number of
    ones, and share the rest of the prior in proportion to that number's probability. The
    probabilities of error are exact.
    """

    def errors(n: int) -> dict[str, float]:
        return {"MDL": _error(n, 1.0), "λ-MDL": _error(n, lam)}

    by_size = measured(sizes, 10_000, errors)
    return BySize(f"Section 5.2.1, with λ = {lam:g}", "probability of a wrong choice", *by_size)


def _error(n: int, lam: float) -> float:
    def is_misled(log_cell: float) -> bool:
        # Every other rival gives the data probability 0, and the truth's likelihood cancels.
        lengths = [math.log(3), math.log(3 / 2) - log_cell]
        return mdl.two_part([0, -log_cell], lengths, lam=lam).index != 0

    log_cells = log_binomial(n, 0.5)
    return float(np.average(list(map(is_misled, log_cells)), weights=np.exp(log_cells)))
