"""Which of several models or forecasts to trust now.

Logs are natural, and only names that contain ``bits`` are in bits. Indices start at 0.
"""

from . import divergence, mdl, rates, rules
from . import divergence, mdl, models, rates
from ._core import __version__
from .combining import Combination, Combiner, Combiners, combine
from .divergence import chernoff_information, renyi_divergence, renyi_entropy
from .schemes import (
    EHMM,
    Bayes,
    FixedShare,
    Freezing,
    PastPosteriors,
    Run,
    Scheme,
    Sleeping,
    State,
    Switch,
)
from .selection import Choice, Comparison, compare, select
from .segmenting import ChangeDetector, Changepoints, changepoints

__all__ = [
    "EHMM",
    "Bayes",
    "Combination",
    "Combiner",
    "Combiners",
    "Choice",
    "Comparison",
    "ChangeDetector",
    "Changepoints",
    "FixedShare",
    "Freezing",
    "PastPosteriors",
    "Run",
    "Scheme",
    "Sleeping",
    "State",
    "Switch",
    "__version__",
    "chernoff_information",
    "combine",
    "compare",
    "divergence",
    "mdl",
    "models",
    "changepoints",
    "rates",
    "renyi_divergence",
    "renyi_entropy",
    "rules",
    "select",
]
