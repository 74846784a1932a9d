"""How often switches happen.

Wherever a scheme takes ``rate``, give a number, one of these classes, or ``None``. ``None`` learns
the rate among 40 candidates whose odds halve from 2¹⁰ to 2⁻²⁹, and needs no horizon.
"""

import numbers

from numpy.typing import ArrayLike

from ._arrays import Floats, as_count, as_number, as_vector
from ._core import schemes as core
from ._value import Value

__all__ = [
    "Decreasing",
    "Grid",
    "LearnAlpha",
    "Rate",
    "RefineOnline",
    "SwitchingMethod",
    "discretisation",
]


class Rate(Value):
    """A switching rate that changes over time, or is learned."""

    _rate: core.Rate


class Decreasing(Rate):
    """The rate 1/(t + 1) after round t, where t counts from 1."""

    def __init__(self) -> None:
        self._define({}, _rate=core.Rate("decreasing"))


class Grid(Rate):
    """Learns the rate among ``rates``, under a uniform prior."""

    rates: tuple[float, ...]

    def __init__(self, rates: ArrayLike) -> None:
        listed = tuple(as_vector(rates, "rates").tolist())
        self._define({"rates": listed}, _rate=core.Rate("grid", listed))


class LearnAlpha(Rate):
    """Learns the rate among the O(√T) rates that suit a ``horizon`` of T rounds.

    Over T rounds it loses at most ½ ln(T − 1) + 2.8 nats to the best rate in hindsight.
    """

    horizon: int

    def __init__(self, horizon: int) -> None:
        horizon = as_count(horizon, "horizon", least=1)
        self._define({"horizon": horizon}, _rate=core.Rate("learn_alpha", horizon=horizon))

    @property
    def level(self) -> int:
        """The level of its `discretisation`."""
        return core.offline_level(self.horizon)


class RefineOnline(Rate):
    """Learns the rate with no horizon, among O(√t log t) rates that it refines as it goes."""

    def __init__(self) -> None:
        self._define({}, _rate=core.Rate("refine_online"))

    @staticmethod
    def level(round: int) -> int:
        """The level of its `discretisation` in a round, counted from 0."""
        return core.online_level(as_count(round, "round") + 1)


class SwitchingMethod(Rate):
    """The exact mixture over all rates under Jeffreys' prior. T rounds take O(T²) time."""

    def __init__(self) -> None:
        self._define({}, _rate=core.Rate("switching_method"))


def discretisation(level: int) -> Floats:
    """The 2^level + 1 rates of the thesis's k-discretisation, evenly spaced in arcsin √rate."""
    level = as_count(level, "level", least=1)
    if level > core.MAX_LEVEL:
        raise ValueError(f"level {level} is past the limit of {core.MAX_LEVEL}")
    return core.discretised_rates(level)


def _as_rate(rate: object) -> tuple[float | Rate | None, core.Rate]:
    """A scheme's ``rate`` argument, as it keeps it and as the core takes it."""
    if rate is None:
        return None, core.Rate("geometric")
    if isinstance(rate, Rate):
        return rate, rate._rate
    if isinstance(rate, type) and issubclass(rate, Rate):
        raise TypeError(f"rate must be an instance: write {rate.__name__}(), with parentheses")
    if not isinstance(rate, numbers.Real):
        raise TypeError(
            f"rate must be a number, None or one of switchrs.rates, not {type(rate).__name__}"
        )
    constant = as_number(rate, "rate")
    return constant, core.Rate("constant", [constant])
