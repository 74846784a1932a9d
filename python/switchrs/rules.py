"""Rules: how `combine` and `Combiner` learn their weights."""

from ._arrays import as_flag, as_number, as_vector
from ._core import combine as core
from ._value import Value
from .schemes import Scheme

__all__ = ["BOA", "Aggregating", "Auto", "Exponential", "MLpol", "Rule"]


class Rule(Value):
    """What all rules derive from. Rules are immutable, printable, comparable and picklable."""

    _rule: core.Rule


class Auto(Rule):
    """The default, which has nothing to tune.

    It switches between the median, MLpol, Fixed-Share and a slow and a fast ridge regression, and
    adds an offset for a bias that all experts share. Weights sum to 1, but may be negative.

    Args:
        convex: Keep all weights at or above 0, and add no offset. Log and Hellinger loss always do.
    """

    convex: bool

    def __init__(self, convex: bool = False) -> None:
        convex = as_flag(convex, "convex")
        self._define({"convex": convex}, _rule=core.Rule.auto(convex))


class MLpol(Rule):
    """The polynomially weighted average with a rate for each expert: opera's default.

    Args:
        gradient: Compete with the best convex mix of experts, and not only with the best one.
    """

    gradient: bool

    def __init__(self, gradient: bool = True) -> None:
        gradient = as_flag(gradient, "gradient")
        self._define({"gradient": gradient}, _rule=core.Rule.mlpol(gradient))


class BOA(Rule):
    """Bernstein online aggregation, as in opera.

    Args:
        gradient: Compete with the best convex mix of experts, and not only with the best one.
    """

    gradient: bool

    def __init__(self, gradient: bool = True) -> None:
        gradient = as_flag(gradient, "gradient")
        self._define({"gradient": gradient}, _rule=core.Rule.boa(gradient))


class Exponential(Rule):
    """The mean under a scheme's weights, which takes ``eta`` times the regrets as log-likelihoods.

    ``Bayes()`` gives opera's EWA, and ``FixedShare(rate)`` its FS.

    Args:
        scheme: Any scheme, such as ``sw.Switch()``.
        eta: The learning rate, for one unit of loss. It depends on the data's units.
        gradient: Compete with the best convex mix of experts, and not only with the best one.
    """

    scheme: Scheme
    eta: float
    gradient: bool

    def __init__(self, scheme: Scheme, eta: float, gradient: bool = False) -> None:
        eta, gradient = as_number(eta, "eta"), as_flag(gradient, "gradient")
        rule = core.Rule.exponential(_as_scheme(scheme)._scheme, eta, gradient)
        self._define({"scheme": scheme, "eta": eta, "gradient": gradient}, _rule=rule)


class Aggregating(Rule):
    """The aggregating algorithm over a scheme, for square, Hellinger and log loss.

    Any bound that the scheme has for log loss holds for this loss, divided by η (Theorem 4.3).
    That is 2/(b − a)² for square loss, √2 for Hellinger loss and 1 for log loss. Only under log
    loss is the prediction the weighted mean.

    Args:
        scheme: Any scheme, such as ``sw.FixedShare()``.
        bounds: The range (a, b) of all outcomes and forecasts. Values outside it are refused.
    """

    scheme: Scheme
    bounds: tuple[float, float]

    def __init__(self, scheme: Scheme, bounds: tuple[float, float] = (0, 1)) -> None:
        ends = tuple(as_vector(bounds, "bounds").tolist())
        if len(ends) != 2:
            raise ValueError(f"bounds must be two numbers, but there are {len(ends)}")
        rule = core.Rule.aggregating(_as_scheme(scheme)._scheme, *ends)
        self._define({"scheme": scheme, "bounds": ends}, _rule=rule)


def _as_scheme(scheme: object) -> Scheme:
    if not isinstance(scheme, Scheme):
        raise TypeError(f"scheme must be a scheme, such as sw.FixedShare(), not {scheme!r}")
    return scheme
