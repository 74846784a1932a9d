"""Rules: how `combine` and `Combiner` learn their weights."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ._arrays import as_flag
from ._core import combine as _core

__all__ = ["BOA", "Auto", "MLpol", "Rule"]


class Rule(ABC):
    """What all rules derive from. Rules are immutable, comparable and picklable."""

    def __post_init__(self) -> None:
        self._compiled()

    @abstractmethod
    def _compiled(self) -> _core.Rule:
        """The same rule in the core, which refuses bad arguments."""


@dataclass(frozen=True)
class Auto(Rule):
    """The default, which has nothing to tune.

    It switches between the median, MLpol, Fixed-Share and a slow and a fast ridge regression, and
    adds an offset for a bias that all experts share. Weights sum to 1, but may be negative.

    Args:
        convex: Keep all weights at or above 0, and add no offset. Log and Hellinger loss always do.
    """

    convex: bool = False

    def _compiled(self) -> _core.Rule:
        return _core.Rule.auto(as_flag(self.convex, "convex"))


@dataclass(frozen=True)
class MLpol(Rule):
    """The polynomially weighted average with a rate for each expert: opera's default.

    Args:
        gradient: Compete with the best convex mix of experts, and not only with the best one.
    """

    gradient: bool = True

    def _compiled(self) -> _core.Rule:
        return _core.Rule.mlpol(as_flag(self.gradient, "gradient"))


@dataclass(frozen=True)
class BOA(Rule):
    """Bernstein online aggregation, as in opera.

    Args:
        gradient: Compete with the best convex mix of experts, and not only with the best one.
    """

    gradient: bool = True

    def _compiled(self) -> _core.Rule:
        return _core.Rule.boa(as_flag(self.gradient, "gradient"))
