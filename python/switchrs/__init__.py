"""Which of several models or forecasts to trust now.

Logs are natural, and only names that contain ``bits`` are in bits. Indices start at 0.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._core import __version__

if TYPE_CHECKING:
    from . import divergence, experiments, mdl, models, rates, rules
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
    from .segmenting import ChangeDetector, Changepoints, changepoints
    from .selection import Choice, Comparison, compare, select

__all__ = [
    "EHMM",
    "Bayes",
    "ChangeDetector",
    "Changepoints",
    "Choice",
    "Combination",
    "Combiner",
    "Combiners",
    "Comparison",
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
    "chernoff_information",
    "combine",
    "compare",
    "divergence",
    "experiments",
    "mdl",
    "models",
    "rates",
    "renyi_divergence",
    "renyi_entropy",
    "rules",
    "select",
]

# Each feature is imported when it is first used. Names that are not listed here are the schemes'.
_SUBMODULES = ("divergence", "experiments", "mdl", "models", "rates", "rules")
_FEATURES = {
    "combining": ("Combination", "Combiner", "Combiners", "combine"),
    "divergence": ("chernoff_information", "renyi_divergence", "renyi_entropy"),
    "segmenting": ("ChangeDetector", "Changepoints", "changepoints"),
    "selection": ("Choice", "Comparison", "compare", "select"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'switchrs' has no attribute {name!r}")
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        home = next((home for home, names in _FEATURES.items() if name in names), "schemes")
        globals()[name] = getattr(import_module(f".{home}", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
