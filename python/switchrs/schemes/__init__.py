"""Schemes: priors over which expert to trust when, and what comes of running them."""

from .base import Scheme
from .ehmm import EHMM
from .learning import Freezing, PastPosteriors, Sleeping
from .plain import Bayes, FixedShare, Switch
from .run import Run
from .state import State

__all__ = [
    "EHMM",
    "Bayes",
    "FixedShare",
    "Freezing",
    "PastPosteriors",
    "Run",
    "Scheme",
    "Sleeping",
    "State",
    "Switch",
]
