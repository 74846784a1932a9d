"""The losses of a combination and its experts, a piece at a time, so that memory stays small."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .._arrays import Bools, Floats, Indices
from .._core import combine as _core
from .._tables import Split
from .inputs import Inputs

# The forecasts in a piece, which then stays in the cache.
_PIECE = 2**16


@dataclass(frozen=True, eq=False)
class Stream:
    """The scored rounds of one quantile. Of classes, only the one that occurred is scored."""

    loss: _core.Loss
    weighting: int
    y: Floats
    forecasts: Floats
    """(T, K), with the mean in place of absent experts."""
    present: Bools
    mean: Floats
    prediction: Floats

    @classmethod
    def of(
        cls, loss: _core.Loss, weighting: int, y: Floats, forecasts: Floats, prediction: Floats
    ) -> Stream:
        present, ones = forecasts == forecasts, np.ones(forecasts.shape[1])
        if present.all():
            mean = forecasts @ ones / len(ones)
        else:
            mean = np.where(present, forecasts, 0) @ ones / (present @ ones)
            forecasts = np.where(present, forecasts, mean[:, None])
        return cls(loss, weighting, y, forecasts, present, mean, prediction)

    def losses(self, forecasts: Floats) -> Floats:
        """The losses of (T,) or (T, K) forecasts."""
        if self.loss.name in ("log", "hellinger"):
            forecasts = forecasts.clip(0, 1)  # A mean of probabilities can round to above 1.
        table = forecasts if forecasts.ndim == 2 else forecasts[:, None]
        return self.loss.losses(self.weighting, table, self.y[:, None]).reshape(forecasts.shape)


@dataclass(frozen=True, eq=False)
class Piece:
    """Of some consecutive rounds, those that have an outcome and a prediction."""

    rounds: Indices
    streams: list[Stream]

    def combined(self) -> Floats:
        """The combination's loss in each round."""
        return _mean([stream.losses(stream.prediction) for stream in self.streams])

    def plain_mean(self) -> Floats:
        return _mean([stream.losses(stream.mean) for stream in self.streams])

    def experts(self) -> tuple[Floats, Bools]:
        """Each expert's loss in each round, and whether it was present."""
        losses = _mean([stream.losses(stream.forecasts) for stream in self.streams])
        return losses, reduce(np.logical_or, [stream.present for stream in self.streams])


@dataclass(frozen=True, eq=False)
class Scored:
    """Some rounds of a combination, counted series after series. Iterating gives their pieces."""

    loss: _core.Loss
    given: Inputs
    split: Split
    predictions: Floats
    rounds: range

    def __iter__(self) -> Iterator[Piece]:
        length = max(_PIECE // (self.given.shape[1] * self.loss.outputs), 256)
        for start in self.rounds[::length]:
            piece = self._piece(slice(start, min(start + length, self.rounds.stop)))
            if len(piece.rounds):
                yield piece

    def _piece(self, rounds: slice) -> Piece:
        loss, order = self.loss, self.split.order
        rows = rounds if order is None else order[rounds]
        y, predictions = self.given.y[rows], self.predictions[rounds]
        kept = ~np.isnan(y) & ~np.isnan(predictions).any(axis=1)
        chosen = slice(None) if kept.all() else kept
        y, predictions = y[chosen], predictions[chosen]
        layers = [self.given.layer(q, rows)[chosen] for q in range(loss.outputs)]
        if loss.classes:
            occurred, each = y.astype(int), np.arange(len(y))
            layers = [np.array(layers)[occurred, each]]
            y, predictions = np.ones(len(y)), predictions[each, occurred, None]
        streams = [Stream.of(loss, q, y, own, predictions[:, q]) for q, own in enumerate(layers)]
        return Piece(rounds.start + np.flatnonzero(kept), streams)


def _mean(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.add.reduce(arrays) / len(arrays)
