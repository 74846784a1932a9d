"""Forecast combination in production, one round at a time."""

import numbers
from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any, Self

import numpy as np

from .._arrays import Floats, as_count, as_flag, as_floats
from .._core import combine as _core
from .._summary import Summarised, Summary
from ..rules import Rule
from . import keys, rows, settings

# What the core needs to read plain forecasts: its edition, its outputs and its experts' names.
type _Roster = tuple[int, int, tuple[Hashable, ...]]


class Combiner(Summarised):
    """Combines forecasts as they come, and learns from outcomes whenever they arrive.

    Each round takes constant time and memory, and a refused call changes nothing. A combiner
    pickles and saves with its outcomes still pending. Threads may share it.

    Args:
        experts: Their number, or their names. Named experts can join and leave.
        loss: As for `combine`, and so are ``quantile`` and ``rule``.
        block: Outcomes are used this many at a time, even if they are given sooner.
        delay: Outcomes are used this many rounds late, even if they are given sooner. Outcomes
            that really come late need neither argument.
        max_pending: How many predictions may wait for an outcome. Beyond that, the oldest is
            forgotten.
    """

    _roster: _Roster = 0, 1, ()

    def __init__(
        self,
        experts: int | Iterable[Hashable],
        loss: str = "square",
        quantile: settings.Quantile = None,
        rule: Rule | None = None,
        block: int = 1,
        delay: int = 0,
        *,
        max_pending: int = settings.MAX_PENDING,
    ) -> None:
        named = isinstance(experts, Iterable) and not isinstance(experts, str | bytes)
        who = list(experts) if named else as_count(experts, "experts", least=1)  # type: ignore[arg-type]
        scoring = settings.as_loss(loss, settings.as_levels(quantile))
        self._core = settings.start(who, scoring, rule, block, delay, max_pending)

    @classmethod
    def _of(cls, core: _core.Combiner) -> Self:
        live = cls.__new__(cls)
        live._core = core
        return live

    def predict(self, forecasts: object, key: Hashable = None, record: bool = True) -> Any:
        """The combined forecast: a float, or an array over the quantiles or classes.

        Args:
            forecasts: One for each expert, in order or by name. NaN, None or a name that is left
                out means absent, and a new name joins. For quantiles or classes, an array of
                shape (Q, K), or Q numbers for each name.
            key: Pairs this prediction with its `update`: text, a number, a date or a tuple.
            record: False asks what would be predicted, and changes nothing.
        """
        text = None if key is None else keys.to_text(key)
        if record is not True:
            record = as_flag(record, "record")
        prediction = self._core.predict_plain(forecasts, self._roster, text, record)
        return self._predict_any(forecasts, text, record) if prediction is None else prediction

    def _predict_any(self, forecasts: object, key: str | None, record: bool) -> Any:
        prediction = self._core.predict_plain(forecasts, self._current_roster(), key, record)
        if prediction is None:
            return self._core.predict(*rows.read(forecasts, self._core), key, record)
        return prediction

    def _current_roster(self) -> _Roster:
        """The core ignores a roster that another thread has overtaken."""
        core = self._core
        if (edition := core.edition) != self._roster[0]:
            self._roster = edition, core.loss.outputs, tuple(map(keys.from_text, core.names or ()))
        return self._roster

    def update(self, y: float | None, key: Hashable = None) -> None:
        """Gives the outcome of the prediction with this key, or else of the oldest that waits.

        NaN or None drops that prediction, and teaches nothing.
        """
        outcome = y if isinstance(y, float) else _as_outcome(y)
        self._core.update(outcome, None if key is None else keys.to_text(key))

    def add(self, *names: Hashable) -> None:
        """Lets experts join. Naming them in `predict` does the same."""
        self._core.add([*map(keys.to_text, names)])

    def remove(self, *names: Hashable) -> None:
        """Forgets experts for good. One that is only left out of `predict` keeps its record."""
        self._core.remove([*map(keys.to_text, names)])

    @property
    def experts(self) -> tuple[Hashable, ...]:
        """The experts' names in order, or their numbers."""
        return self._current_roster()[2] or tuple(range(self._core.experts))

    @property
    def weights(self) -> Floats:
        """The next round's weights if all `experts` are present: (K,), or (Q, K) for quantiles.

        `Auto`'s median is left out, because its weights depend on the forecasts.
        """
        weights = self._core.weights()
        return weights[0] if len(weights) == 1 else weights

    @property
    def rounds(self) -> int:
        """The number of predictions that have been recorded."""
        return self._core.counts[0]

    @property
    def pending(self) -> int:
        """The number of predictions that wait for `update`."""
        return self._core.counts[1]

    @property
    def forgotten(self) -> int:
        """The number of predictions that were forgotten beyond ``max_pending``."""
        return self._core.counts[2]

    def summary(self) -> Summary:
        """The settings, the counts and the current weights."""
        now = self._of(self._core.copy())  # Other threads may go on meanwhile.
        title = f"Combiner ({settings.describe(now._core)}) after {now.rounds:,} rounds"
        levels = now._core.loss.levels
        header = [f"weight at {level:g}" for level in levels] if len(levels) > 1 else ["weight"]
        by_expert = zip(now.experts, now._core.weights().T, strict=True)
        table = [[str(name), *(f"{w:.3f}" for w in row)] for name, row in by_expert]
        remarks = [f"Waiting for an outcome: {now.pending:,}. Forgotten: {now.forgotten:,}."]
        return Summary(title, ["expert", *header], table, remarks)

    def to_bytes(self) -> bytes:
        """A checkpoint, with everything that is pending."""
        return self._core.to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Opens a checkpoint. A damaged one is refused, and no code in it is ever run."""
        return cls._of(_core.Combiner.from_bytes(bytes(memoryview(data))))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a checkpoint. The file holds either its old contents or all of the new ones."""
        self._core.save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a checkpoint from a file."""
        return cls._of(_core.Combiner.load(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)


def _as_outcome(y: object) -> float:
    if y is None or isinstance(y, numbers.Real):
        return np.nan if y is None else float(y)
    outcome = as_floats(y, "y")
    if outcome.ndim:
        raise ValueError(f"y must be one number, but its shape is {outcome.shape}")
    return float(outcome)
