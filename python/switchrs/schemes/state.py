"""A scheme part of the way through a stream."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats, as_threads
from .._core import schemes as core
from .._progress import Progress, reporting
from .._summary import Summarised, Summary
from ._describe import bits_of, weights_summary
from ._scores import Scores, as_mask, column_order, names_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class State(Summarised):
    """A scheme's weights after some rounds. It holds no history. Make one with `Scheme.start`.

    A refused call leaves it as it was, and several threads may share it. If the experts have
    names, then mappings, series and data frames are matched to them by name.
    """

    def __init__(self, state: core.State) -> None:
        if not isinstance(state, core.State):
            raise TypeError("make a State with scheme.start(n_experts), or with State.load(path)")
        self._state = state

    def update(self, row: object, awake: object = None) -> float:
        """Takes one round's log-likelihoods, and returns its log predictive."""
        score = self._state.try_update(row, awake)
        return self._update_any(row, awake) if score is None else score

    def extend(
        self,
        rows: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> None:
        """Takes a table of rounds. After Ctrl-C, `rounds` says how far it came."""
        scores = Scores.of(rows, awake)
        if scores.loglik.shape == (0,):
            return
        scores.require_dimensions((2,), "(rounds, experts)")
        self._take(self._in_order(scores, names_of(rows)), None, threads, progress)

    @property
    def weights(self) -> Floats:
        """(K,): P(expert k in the next round | rounds so far)."""
        return self._state.weights(None)

    @property
    def log_weights(self) -> Floats:
        """(K,): the logs of `weights`, which never underflow."""
        return self._state.log_weights(None)

    def weights_among(self, awake: object) -> Floats:
        """(K,): `weights`, renormalised without underflow over the experts that are ``awake``."""
        return self._state.weights(as_mask(awake, (self.n_experts,), self.names).tolist())

    @property
    def log_likelihood(self) -> float:
        """ln P(rounds so far)."""
        return self._state.log_likelihood

    @property
    def rounds(self) -> int:
        """The number of rounds so far."""
        return self._state.rounds

    @property
    def n_experts(self) -> int:
        """The number of experts."""
        return self._state.experts

    @property
    def names(self) -> list[str] | None:
        """The experts' names, if they have any."""
        return self._state.names

    @property
    def rates(self) -> Floats:
        """The candidates for the switching rate. A known rate is the only one."""
        return self._state.rates(0)

    @property
    def rate_posterior(self) -> Floats:
        """P(rate | rounds so far), for each of `rates`."""
        return self._state.rate_posterior()

    @property
    def mean_rate(self) -> float:
        """The mean of `rates` under `rate_posterior`."""
        return float(self.rates @ self.rate_posterior)

    def to_bytes(self) -> bytes:
        """A checkpoint, with a format version and a checksum."""
        return self._state.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> State:
        """Resumes from `to_bytes`."""
        return cls(core.State.from_bytes(bytes(memoryview(data))))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a checkpoint. The file always holds either its old contents or the new ones."""
        self._state.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> State:
        """Resumes from `save`."""
        return cls(core.State.load(path))

    def summary(self) -> Summary:
        """The code length so far, and who to trust next."""
        title = f"{self._state.kind} after {self.rounds:,} rounds: {bits_of(self.log_likelihood)}"
        rate = self.mean_rate if len(self.rates) > 1 else None
        return weights_summary(title, self.names, self.weights, rate)

    def plot(self) -> Figure:
        """The next round's weights and, for a learned rate, its posterior."""
        from ..plot import tracking

        names = self.names or [f"expert {k}" for k in range(self.n_experts)]
        return tracking.state(self.weights, names, self.rates, self.rate_posterior)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_bytes, (self.to_bytes(),)

    def _update_any(self, row: object, awake: object) -> float:
        names = list(row) if isinstance(row, Mapping) else names_of(row)
        if isinstance(row, Mapping) and self.names is None:
            raise TypeError("a mapping needs experts with names: pass them to scheme.start")
        scores = Scores.of(list(row.values()) if isinstance(row, Mapping) else row, None)
        scores.require_dimensions((1,), "(experts,)")
        if awake is not None:
            mask = as_mask(awake, scores.loglik.shape, names or self.names)
            scores = scores._replace(awake=mask if scores.awake is None else mask & scores.awake)
        loglik, mask_in_order, labels = self._in_order(scores, names)
        one_mask = None if mask_in_order is None else mask_in_order[None]
        score = np.empty(1)
        self._take(Scores(loglik[None], one_mask, labels), score, None, None)
        return float(score[0])

    def _in_order(self, scores: Scores, names: Any) -> Scores:
        if names is None or (own := self.names) is None:
            return scores
        order = column_order(names, own, "loglik")
        return scores if order == sorted(order) else scores.take_columns(order)

    def _take(
        self, scores: Scores, log_predictive: Floats | None, threads: object, progress: Progress
    ) -> None:
        before, rounds = self.rounds, len(scores.loglik)
        try:
            with reporting(progress, rounds) as listener:
                self._state.extend(scores[:2], log_predictive, as_threads(threads), listener)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"The state took {self.rounds - before} of {rounds} rounds.")
            raise
