"""Schemes over plain experts."""

from collections.abc import Collection

from numpy.typing import ArrayLike

from .._arrays import as_flag, as_number
from .._core import schemes as core
from ..rates import Decreasing, Rate, _as_rate
from ._parameters import as_counts, as_prior, traits
from .base import Scheme

_DECREASING = Decreasing()


class Bayes(Scheme):
    """Never switches. Choose it when one expert is best throughout.

    ``prior`` has a weight for each expert, in any units, and is uniform by default.
    """

    prior: tuple[float, ...] | None

    def __init__(self, prior: ArrayLike | None = None) -> None:
        weights = as_prior(prior)
        self._define({"prior": weights}, _scheme=core.Scheme.bayes(weights), **traits(0.0, prior))


class FixedShare(Scheme):
    """Switches at a known or learned rate. Choose it when the best expert keeps changing.

    ``rate`` is the probability of a switch after each round: a number, one of `switchrs.rates`, or
    None to learn it. A switch draws from ``prior``, and so may return to the same expert. With
    ``self_switch=False`` it goes to each other expert alike, and ``prior`` sets only the start.
    """

    rate: float | Rate | None
    prior: tuple[float, ...] | None
    self_switch: bool

    def __init__(
        self,
        rate: float | Rate | None = None,
        prior: ArrayLike | None = None,
        self_switch: bool = True,
    ) -> None:
        (rate, core_rate), weights = _as_rate(rate), as_prior(prior)
        self_switch = as_flag(self_switch, "self_switch")
        self._define(
            {"rate": rate, "prior": weights, "self_switch": self_switch},
            _scheme=core.Scheme.fixed_share(core_rate, weights, self_switch),
            **traits(rate, prior),
        )


class Switch(Scheme):
    """The switch distribution: a few switches, then none. Choose it among models that learn.

    After each switch, and at the start, another switch will follow with probability ``theta``. The
    expert is then drawn by ``prior`` from the columns ``transient``, and otherwise from the columns
    ``final``; both are all columns by default. ``first_round[k]`` is the round at which expert k
    joins. ``rate`` is how often a transient expert is left: a number, or decreasing.
    """

    prior: tuple[float, ...] | None
    theta: float
    transient: tuple[int, ...] | None
    final: tuple[int, ...] | None
    first_round: tuple[int, ...] | None
    rate: float | Decreasing

    def __init__(
        self,
        prior: ArrayLike | None = None,
        theta: float = 0.5,
        transient: Collection[int] | None = None,
        final: Collection[int] | None = None,
        first_round: ArrayLike | None = None,
        rate: float | Decreasing = _DECREASING,
    ) -> None:
        (kept_rate, core_rate), weights = _as_rate(rate), as_prior(prior)
        theta, joins = as_number(theta, "theta"), as_counts(first_round, "first_round")
        transient, final = as_counts(transient, "transient"), as_counts(final, "final")
        self._define(
            {
                "prior": weights,
                "theta": theta,
                "transient": transient,
                "final": final,
                "first_round": joins,
                "rate": kept_rate,
            },
            _scheme=core.Scheme.switch(weights, theta, transient, final, joins, core_rate),
            **traits(kept_rate, prior),
        )
