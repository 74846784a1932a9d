"""What a scheme made of a table."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats
from .._core import schemes as core
from .._progress import Progress
from .._summary import Summarised, Summary
from ._describe import bits_of, weights_summary
from ._scores import Scores
from .state import State

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .base import Scheme

# The order in which the core takes them.
_FIELDS = (
    "total",
    "log_predictive",
    "weights",
    "log_weights",
    "mean_rate",
    "next_weights",
    "rate_posterior",
)


class Run(Summarised):
    """The forward pass. A data frame gives data frames, and B series add a leading axis."""

    def __init__(
        self,
        scheme: Scheme,
        scores: Scores,
        start: core.State,
        threads: int | None,
        progress: Progress,
    ) -> None:
        self.scheme, self._scores, self._threads = scheme, scores, threads
        self._rates = start.rates(scores.loglik.shape[-2])
        self._fields: dict[str, Floats] = {}
        rate_fields = ("mean_rate", "rate_posterior") if scheme._learns_rate else ()
        self._fill(
            start, ("total", "log_predictive", "weights", "next_weights", *rate_fields), progress
        )
        # Fields that are computed on demand must not see later changes to the caller's arrays.
        awake = None if scores.awake is None else scores.awake.copy(order="K")
        self._scores = Scores(scores.loglik.copy(order="K"), awake, scores.labels)

    @property
    def log_likelihood(self) -> Any:
        """ln P(all rounds)."""
        total = self._fields["total"]
        return total if total.ndim else float(total)

    @property
    def bits(self) -> Any:
        """The code length, −log₂ P(all rounds)."""
        return 0.0 - self.log_likelihood / math.log(2)

    @cached_property
    def log_predictive(self) -> Any:
        """(T,): ln P(round t | rounds before t)."""
        return self._scores.labels.by_row(self._fields["log_predictive"], "log_predictive")

    @cached_property
    def weights(self) -> Any:
        """(T, K): P(expert k in round t | rounds before t), over the experts that are present."""
        return self._scores.labels.table(self._fields["weights"])

    @cached_property
    def next_weights(self) -> Any:
        """(K,): P(expert k in the round after the last | all rounds)."""
        return self._scores.labels.by_column(self._fields["next_weights"], "next_weights")

    @cached_property
    def log_weights(self) -> Any:
        """(T, K): the logs of `weights`, which never underflow."""
        return self._scores.labels.table(self._field("log_weights"))

    @cached_property
    def filtered(self) -> Any:
        """(T, K): P(expert k in round t | rounds up to t), over the experts that are present.

        A round that skips the loss update keeps its `weights`.
        """
        prior, (loglik, awake, labels) = self._field("log_weights"), self._scores
        counts = np.isfinite(prior) if awake is None else np.isfinite(prior) & awake
        joint = np.where(counts, loglik, np.float64(-np.inf))
        best = joint.max(axis=-1, keepdims=True)
        with np.errstate(invalid="ignore", over="ignore", under="ignore"):
            joint = np.where(np.isfinite(best), joint - best, 0.0) + prior
            joint = np.exp(joint - joint.max(axis=-1, keepdims=True))
            return labels.table(joint / joint.sum(axis=-1, keepdims=True))

    @property
    def rates(self) -> Floats:
        """The candidates for the switching rate after the last round. A known rate is the only one."""
        return self._rates

    @property
    def rate_posterior(self) -> Floats:
        """P(rate | all rounds), for each of `rates`."""
        return self._field("rate_posterior")

    @cached_property
    def mean_rate(self) -> Any:
        """(T,): the mean rate of a switch after round t, given rounds up to t."""
        return self._scores.labels.by_row(self._field("mean_rate"), "mean_rate")

    def state(self) -> State:
        """A `State` that goes on where this run ended."""
        self._require_one_series("state")
        state = State(self._start())
        state.extend(self._scores.loglik, self._scores.awake, self._threads)
        return state

    def summary(self) -> Summary:
        """The code length, and who to trust next."""
        *series, rounds, experts = self._scores.loglik.shape
        title = f"{self.scheme!r} on {rounds:,} rounds of {experts:,} experts"
        if series:
            return Summary(
                f"{title}, for {series[0]:,} series: {bits_of(self.log_likelihood.sum())} in all"
            )
        rate = float(self.rates @ self.rate_posterior) if self.scheme._learns_rate else None
        title = f"{title}: {bits_of(self.log_likelihood)}"
        return weights_summary(title, self._scores.names, self._fields["next_weights"], rate)

    def plot(self) -> Figure:
        """The weights over time and, for a learned rate, its mean over time and its posterior."""
        from ..plot import tracking

        self._require_one_series("plot")
        weights = self._fields["weights"]
        rounds = self._scores.labels.row_axis(len(weights))
        names = self._scores.names or [f"expert {k}" for k in range(weights.shape[1])]
        if not self.scheme._learns_rate:
            return tracking.run(rounds, weights, names)
        return tracking.run(
            rounds, weights, names, (self._fields["mean_rate"], self.rates, self.rate_posterior)
        )

    def _require_one_series(self, call: str) -> None:
        if self._scores.loglik.ndim == 3:
            raise ValueError(f"{call} needs a run of one series, such as scheme.run(loglik[0])")

    def _start(self) -> core.State:
        return self.scheme._scheme.start(self._scores.loglik.shape[-1], self._scores.names)

    def _field(self, name: str) -> Floats:
        if name not in self._fields:
            self._fill(self._start(), (name,), None)
        return self._fields[name]

    def _fill(self, start: core.State, names: tuple[str, ...], progress: Progress) -> None:
        shape = self._scores.loglik.shape
        series = shape[:-2]
        shapes = (
            series,
            shape[:-1],
            shape,
            shape,
            shape[:-1],
            (*series, shape[-1]),
            (*series, len(self._rates)),
        )
        room = [
            np.empty(size) if field in names else None
            for field, size in zip(_FIELDS, shapes, strict=True)
        ]
        self._scores.feed(core.run, start, room, threads=self._threads, progress=progress)
        self._fields |= {
            field: array for field, array in zip(_FIELDS, room, strict=True) if array is not None
        }
