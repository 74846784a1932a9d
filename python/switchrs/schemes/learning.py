"""Schemes that track experts which themselves learn."""

from typing import ClassVar

from numpy.typing import ArrayLike

from .._arrays import as_flag
from .._core import schemes as core
from ..rates import Rate, _as_rate
from ._parameters import as_prior, traits
from .base import Scheme
from .ehmm import EHMM, as_ehmm


class _Restarting(Scheme):
    ehmm: EHMM
    rate: float | Rate | None
    _build: ClassVar[staticmethod[[core.Scheme, core.Rate], core.Scheme]]

    def __init__(self, ehmm: EHMM, rate: float | Rate | None = None) -> None:
        rate, core_rate = _as_rate(rate)
        scheme = self._build(as_ehmm(ehmm, "ehmm")._scheme, core_rate)
        self._define({"ehmm": ehmm, "rate": rate}, _scheme=scheme, **traits(rate))

    def _has_hidden_states(self) -> bool:
        return True


class Freezing(_Restarting):
    """Starts ``ehmm`` afresh at each switch, as if the data began there.

    ``rate`` is the probability of a switch after each round, and is learned by default.
    """

    _build = staticmethod(core.Scheme.freezing)


class Sleeping(_Restarting):
    """At each switch, wakes a copy of ``ehmm`` that has run since the start but seen no data.

    ``rate`` is the probability of a switch after each round, and is learned by default.
    """

    _build = staticmethod(core.Scheme.sleeping)


class PastPosteriors(Scheme):
    """Switches to the mean of the prior and all past posteriors, for experts that come back.

    With an ``ehmm`` in place of a ``prior``, a stored posterior resumes where it was left, or goes
    on evolving if ``sleeping``. Its switches depend on the data, so it has no hindsight calls.
    """

    rate: float | Rate | None
    prior: tuple[float, ...] | None
    ehmm: EHMM | None
    sleeping: bool

    def __init__(
        self,
        rate: float | Rate | None = None,
        prior: ArrayLike | None = None,
        ehmm: EHMM | None = None,
        sleeping: bool = False,
    ) -> None:
        (rate, core_rate), weights = _as_rate(rate), as_prior(prior)
        learner = None if ehmm is None else as_ehmm(ehmm, "ehmm")._scheme
        sleeping = as_flag(sleeping, "sleeping")
        self._define(
            {"rate": rate, "prior": weights, "ehmm": ehmm, "sleeping": sleeping},
            _scheme=core.Scheme.past_posteriors(core_rate, weights, learner, sleeping),
            **traits(rate, prior),
        )
