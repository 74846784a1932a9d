"""Rényi divergence of every order, its relatives and its closed forms, to twelve digits.

Distributions are probabilities, counts or logs, and are normalised exactly. Results are in nats
unless ``base`` says otherwise.
"""

from ._curve import Curve, curve
from ._families import Beta, Dirichlet, Exponential, Gamma, Laplace, Normal, Poisson
from ._matrices import MarkovChain, MultivariateNormal
from ._relatives import (
    Chernoff,
    bhattacharyya,
    chernoff_information,
    chi_squared,
    kullback_leibler,
    squared_hellinger,
    tilted,
    total_variation,
)
from ._renyi import pairwise, renyi_divergence, renyi_entropy

__all__ = [
    "Beta",
    "Chernoff",
    "Curve",
    "Dirichlet",
    "Exponential",
    "Gamma",
    "Laplace",
    "MarkovChain",
    "MultivariateNormal",
    "Normal",
    "Poisson",
    "bhattacharyya",
    "chernoff_information",
    "chi_squared",
    "curve",
    "kullback_leibler",
    "pairwise",
    "renyi_divergence",
    "renyi_entropy",
    "squared_hellinger",
    "tilted",
    "total_variation",
]
