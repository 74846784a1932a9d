"""The calls that every scheme answers."""

import numbers
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from .._arrays import as_count, as_flag, as_threads
from .._core import schemes as core
from .._progress import Progress
from .._value import Value
from ._scores import Scores
from .run import Run
from .state import State


class Scheme(Value):
    """A prior over which expert to trust when.

    Every call takes ``loglik``, with a row for each round and a column for each expert: an array or
    data frame of shape (T, K), or (B, T, K) for B series. **Row t must be scored by predictors that
    had not seen it**, because scores within the sample always favour the largest model. ``-inf`` is
    a likelihood of zero.

    ``awake`` has the same shape, and is False where an expert is absent. Those cells are never
    read. ``threads`` limits the threads, and ``progress=True`` shows a bar.
    """

    _scheme: core.Scheme
    _learns_rate: bool = False
    _prior_names: Sequence[Hashable] | None = None
    # Building the first round's weights takes longer than a short series does.
    _latest_start: tuple[object, core.State] | None = None

    def run(
        self,
        loglik: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Run:
        """Each round's weights and log predictive, from the rounds before it."""
        scores, start = self._prepare(loglik, awake)
        return Run(self, scores, start, threads, progress)

    def log_likelihood(
        self,
        loglik: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Any:
        """The total alone, in memory that does not grow with the rounds: one float for a series."""
        threads, latest = as_threads(threads), self._latest_start
        if latest and awake is progress is None and (total := latest[1].try_total(loglik)):
            return total
        scores, start = self._prepare(loglik, awake)
        totals = np.empty(scores.loglik.shape[:-2])
        scores.feed(core.log_likelihood, start, totals, threads=threads, progress=progress)
        return totals if totals.ndim else float(totals)

    def smooth(
        self,
        loglik: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
        *,
        states: bool = False,
    ) -> Any:
        """(T, K): P(expert k predicted round t | all rounds). ``states=True`` gives EHMM states."""
        scores, start = self._prepare(loglik, awake)
        hidden = as_flag(states, "states") and self._has_hidden_states()
        columns = start.hidden_states if hidden else start.experts
        table = np.empty((*scores.loglik.shape[:-1], columns))
        outputs = (None, table, None) if hidden else (table, None, None)
        scores.feed(core.smooth, start, *outputs, threads=threads, progress=progress)
        return scores.labels.table(table, range(columns) if hidden else None)

    def viterbi(
        self,
        loglik: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
        *,
        states: bool = False,
    ) -> Any:
        """(T,): the column of each expert on the likeliest path. ``states=True`` gives EHMM states.

        The path runs through whole states: rate, band and hidden state. Ties go to the lowest.
        """
        scores, start = self._prepare(loglik, awake)
        path, states = np.empty(scores.loglik.shape[:-1], np.int64), as_flag(states, "states")
        scores.feed(core.viterbi, start, states, path, threads=threads, progress=progress)
        return scores.labels.by_row(path, "state" if states else "expert")

    def switch_probability(
        self,
        loglik: object,
        awake: object = None,
        threads: int | None = None,
        progress: Progress = None,
    ) -> Any:
        """(T − 1,): P(a switch after round t | all rounds). A switch to the same expert counts."""
        scores, start = self._prepare(loglik, awake)
        *series, rounds, _ = scores.loglik.shape
        switches = np.empty((*series, max(rounds - 1, 0)))
        scores.feed(core.smooth, start, None, None, switches, threads=threads, progress=progress)
        return scores.labels.by_row(switches, "switch_probability")

    def start(self, n_experts: int | Iterable[str]) -> State:
        """The state before the first round of a stream, from a count of experts or their names."""
        if isinstance(n_experts, numbers.Number | str) or not isinstance(n_experts, Iterable):
            return State(self._scheme.start(as_count(n_experts, "n_experts", least=1), None))
        names = [str(name) for name in n_experts]
        self._check_order(names)
        return State(self._scheme.start(len(names), names))

    def _prepare(self, loglik: object, awake: object) -> tuple[Scores, core.State]:
        scores = Scores.of(loglik, awake)
        scores.require_dimensions((2, 3), "(rounds, experts) or (series, rounds, experts)")
        experts, latest = (scores.loglik.shape[-1], scores.names), self._latest_start
        if latest is None or latest[0] != experts:
            self._check_order(experts[1])
            latest = vars(self)["_latest_start"] = experts, self._scheme.start(*experts)
        return scores, latest[1]

    def _check_order(self, names: list[str] | None) -> None:
        if names is None or self._prior_names is None:
            return
        expected = [str(name) for name in self._prior_names]
        if names != expected:
            raise ValueError(
                f"prior is for the experts {expected}, in that order, but they are {names}"
            )

    def _has_hidden_states(self) -> bool:
        return False

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), {"_prior_names": self._prior_names})
