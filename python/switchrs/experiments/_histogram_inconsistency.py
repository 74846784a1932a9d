"""Section 5.2.2: MDL is misled by a prior that depends on the sample size."""

import math
from collections.abc import Iterable

import numpy as np

from .. import mdl
from .._arrays import Bools, Floats, as_count
from ._by_size import BySize, measured

_LOG_2 = math.log(2)


def histogram_inconsistency(
    sizes: Iterable[int] = range(2, 13), lam: float = 2.0, trials: int = 400, seed: int = 0
) -> BySize:
    """Section 5.2.2: standard MDL errs with probability above ``1 − e^(−½)`` at every size.

    The truth is uniform on [0, 1], with prior ¼. Its rivals have density 2 on half of k equal
    bins, and ``2^n`` random ones with many bins get an extra prior of ``2^(−n−1)``. The errors of
    both estimators are counted on ``trials`` samples.
    """
    generator, trials = np.random.default_rng(seed), as_count(trials, "trials", least=1)

    def errors(n: int) -> dict[str, float]:
        favoured = _favoured(n, generator)
        samples = (_candidates(generator.random(n), favoured) for _ in range(trials))
        choices = [[mdl.two_part(*found, lam=each).index for each in (1, lam)] for found in samples]
        standard, penalised = np.not_equal(choices, 0).mean(axis=0)
        return {"MDL": standard, "λ-MDL": penalised, "lower bound for MDL": -math.expm1(-0.5)}

    title = f"Section 5.2.2, with λ = {lam:g}"
    return BySize(title, "frequency of a wrong choice", *measured(sizes, 16, errors), "linear")


def _favoured(n: int, generator: np.random.Generator) -> Bools:
    """Which bins (rows) each favoured histogram covers, with ``(1 − n/half)^n ≥ ½``."""
    half = math.ceil(n / (1 - 0.5 ** (1 / n)))
    covered = np.repeat([[True], [False]], half, axis=0).repeat(2**n, axis=1)
    return generator.permuted(covered, axis=0)


def _candidates(sample: Floats, favoured: Bools) -> tuple[list[float], list[float]]:
    """The log-likelihoods and code lengths of the truth and the rivals that could beat it."""
    n, fine = len(sample), len(favoured)
    lengths = [
        _base_length(bins)
        for bins in range(2, 2 * n + 1, 2)
        if len(np.unique(np.floor(sample * bins))) <= bins // 2
    ]
    if favoured[(sample * fine).astype(int)].all(axis=0).any():
        lengths.append(-np.logaddexp(-_base_length(fine), -(n + 1) * _LOG_2))
    return [0.0] + [n * _LOG_2] * len(lengths), [2 * _LOG_2, *lengths]


def _base_length(bins: int) -> float:
    """The histograms with this many bins share a prior of ``2^(−bins/2)/4``."""
    return (2 + bins // 2) * _LOG_2 + math.log(math.comb(bins, bins // 2))
