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

_ALWAYS = ("total", "log_predictive", "weights", "next_weights")
_IF_LEARNED = ("mean_rate", "rate_posterior")
# Any change that could move a weight moves one of these.
_FINGERPRINT = ("total", "next_log_weights")
# Copying a larger input would take a third of the run, so it is checked for changes instead.
_LARGEST_COPY = 4 << 20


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
        # Fields on demand must not see later changes to the caller's arrays.
        self._borrows = scores.loglik.nbytes > _LARGEST_COPY
        names = _ALWAYS + _IF_LEARNED * scheme._learns_rate + _FINGERPRINT * self._borrows
        self._fields = self._forward(start, names, progress)
        self._seen = self._fingerprint(self._fields) if self._borrows else None
        if not self._borrows:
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
        return self._scores.labels.table(self._field("filtered"))

    @property
    def rates(self) -> Floats:
        """The candidate rates after the last round. A known rate is the only one."""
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
        self._require_same_input()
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
            found = self._forward(self._start(), (name, *_FINGERPRINT))
            # Logs come from the wide range, which rounds the fingerprint differently.
            self._require_same_input(None if name == "log_weights" else found)
            self._fields[name] = found[name]
        return self._fields[name]

    def _require_same_input(self, found: dict[str, Floats] | None = None) -> None:
        if not self._borrows:
            return
        if self._fingerprint(found or self._forward(self._start(), _FINGERPRINT)) != self._seen:
            raise ValueError(
                "loglik or awake has changed since this run, which is too large to keep a copy. "
                "Read this field before changing them, or run on a copy."
            )

    @staticmethod
    def _fingerprint(fields: dict[str, Floats]) -> list[bytes]:
        return [fields[name].tobytes() for name in _FINGERPRINT]

    def _forward(
        self, start: core.State, names: tuple[str, ...], progress: Progress = None
    ) -> dict[str, Floats]:
        shape = self._scores.loglik.shape
        series, rounds, experts = shape[:-2], shape[:-1], (*shape[:-2], shape[-1])
        # In the order in which the core takes them.
        shapes = {
            "total": series,
            "log_predictive": rounds,
            "weights": shape,
            "log_weights": shape,
            "filtered": shape,
            "mean_rate": rounds,
            "next_weights": experts,
            "next_log_weights": experts,
            "rate_posterior": (*series, len(self._rates)),
        }
        fields = {name: np.empty(shapes[name]) for name in names}
        room = [fields.get(name) for name in shapes]
        self._scores.feed(core.run, start, room, threads=self._threads, progress=progress)
        return fields
