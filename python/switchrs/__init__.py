"""Which of several models or forecasts to trust now.

Logs are natural, and only names that contain ``bits`` are in bits. Indices start at 0.
"""

from . import rates
from ._core import __version__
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
from .segmenting import ChangeDetector, Changepoints, changepoints

__all__ = [
    "EHMM",
    "Bayes",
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
    "changepoints",
    "rates",
]
