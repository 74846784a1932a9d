"""How a combination did beside its experts, their mean, and the best in hindsight."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from .._arrays import Bools, Floats, Indices
from .._core import combine as _core
from .._summary import Summarised, Summary
from .._tables import Split
from .hindsight import Stream
from .inputs import Inputs

_MOST_LISTED = 100


@dataclass(frozen=True, repr=False)
class Comparison(Summarised):
    """Mean losses over the rounds that have an outcome and a prediction.

    Under square loss they are root mean squares. Quantiles' losses are averaged. In hindsight, an
    absent expert forecasts the mean of those present.
    """

    measure: str
    """What the losses are, such as "RMSE"."""
    rounds: int
    combined: float
    mean: float
    """The loss of the plain mean of the present forecasts."""
    experts: dict[Hashable, float]
    """Each expert's loss over the rounds in which it was present."""
    ratios: dict[Hashable, float]
    """That loss over the combination's on the same rounds."""
    present: dict[Hashable, int]
    """The number of those rounds."""
    best_expert: Hashable
    best_single: float
    best_convex: float
    """The loss of the best fixed convex mix. One mix serves all series."""
    best_sequence: float
    """The loss of the best sequence of experts, with up to `switches` switches in each series."""
    switches: int
    coverage: dict[float, float]
    """For each quantile, the share of outcomes at or below its prediction."""

    def summary(self) -> Summary:
        title = f"Losses over {self.rounds:,} rounds"
        if not self.rounds:
            return Summary(title, remarks=["No round has both an outcome and a prediction."])
        overall = {
            "combined": self.combined,
            "plain mean": self.mean,
            f"in hindsight: best expert ({self.best_expert})": self.best_single,
            "in hindsight: best convex mix": self.best_convex,
            f"in hindsight: best sequence, {self.switches} switches": self.best_sequence,
        }
        lines = [
            (name, loss, _ratio(loss, self.combined), self.rounds) for name, loss in overall.items()
        ]
        ranked = sorted(self.experts, key=lambda name: (not self.present[name], self.ratios[name]))
        for name in ranked[:_MOST_LISTED]:
            label = f"expert {name}" if isinstance(name, int) else str(name)
            lines.append((label, self.experts[name], self.ratios[name], self.present[name]))
        rows = [
            [name, f"{loss:.6g}", f"{ratio:.3f}", f"{count:,}"] if count else [name, "", "", "0"]
            for name, loss, ratio, count in lines
        ]
        remarks = [f"{len(ranked) - _MOST_LISTED:,} more are in compare().experts."]
        remarks *= len(ranked) > _MOST_LISTED
        for level, share in self.coverage.items():
            remarks.append(
                f"Coverage of quantile {level:g}: {share:.1%} of outcomes are at or below it."
            )
        return Summary(title, ["", self.measure, "÷ combined", "rounds"], rows, remarks)


@dataclass(frozen=True, eq=False)
class Scored:
    """The rounds that have an outcome and a prediction, series after series."""

    loss: _core.Loss
    kept: Bools
    bounds: Indices
    streams: list[Stream]
    """One for each quantile. Of classes, only the one that occurred is scored."""

    @classmethod
    def of(
        cls, loss: _core.Loss, given: Inputs, split: Split, predictions: Floats, rows: slice
    ) -> Scored:
        y, predictions = split.gather(given.y)[rows], predictions[rows]
        kept = ~np.isnan(y) & ~np.isnan(predictions).any(axis=1)
        chosen = slice(None) if kept.all() else kept
        y, predictions = y[chosen], predictions[chosen]
        layers = [split.gather(given.layer(q))[rows][chosen] for q in range(loss.outputs)]
        if loss.classes:
            occurred, rounds = y.astype(int), np.arange(len(y))
            layers, predictions = (
                [np.array(layers)[occurred, rounds]],
                predictions[rounds, occurred, None],
            )
            y = np.ones(len(y))
        streams = [
            Stream.of(loss, q, y, layer, predictions[:, q]) for q, layer in enumerate(layers)
        ]
        bounds = np.concatenate([[0], kept.cumsum()])[np.minimum(split.bounds, len(kept))]
        return cls(loss, kept, bounds, streams)

    def combined(self) -> Floats:
        """The combination's loss in each round."""
        return _mean([stream.losses(stream.prediction) for stream in self.streams])

    def plain_mean(self) -> Floats:
        return _mean([stream.losses(stream.mean) for stream in self.streams])

    def experts(self) -> tuple[Floats, Bools]:
        """Each expert's loss in each round, and whether it was present."""
        losses = _mean([stream.losses(stream.forecasts) for stream in self.streams])
        return losses, reduce(np.logical_or, [stream.present for stream in self.streams])

    def compare(self, names: Sequence[Hashable], switches: int) -> Comparison:
        own, (losses, present) = self.combined(), self.experts()
        rounds, totals = len(own), np.einsum("tk->k", losses)
        counts, theirs, ours = np.full(len(names), rounds), totals, np.full(len(names), own.sum())
        if not present.all():
            counts, theirs, ours = (
                np.einsum("tk->k", np.where(present, each, 0)) for each in (1, losses, own[:, None])
            )
        best = int(np.where(counts > 0, totals, np.inf).argmin())
        convex = float(np.mean([stream.best_convex() for stream in self.streams])) if rounds else 0
        power = 0.5 if self.loss.name == "square" else 1.0

        def average(total: float, count: int = rounds) -> float:
            return float((total / count) ** power) if count else np.nan

        return Comparison(
            measure="RMSE" if self.loss.name == "square" else f"{self.loss.name} loss",
            rounds=rounds,
            combined=average(own.sum()),
            mean=average(self.plain_mean().sum()),
            experts=dict(zip(names, map(average, theirs, counts), strict=True)),
            ratios=dict(zip(names, map(_ratio, theirs**power, ours**power), strict=True)),
            present=dict(zip(names, counts.tolist(), strict=True)),
            best_expert=names[best],
            best_single=average(totals[best]),
            best_convex=average(convex),
            best_sequence=average(_core.best_sequences(losses, self.bounds.tolist(), switches)),
            switches=switches,
            coverage={
                level: float(np.mean(stream.y <= stream.prediction)) if rounds else np.nan
                for level, stream in zip(self.loss.levels, self.streams, strict=False)
            },
        )


def _mean(arrays: list[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.add.reduce(arrays) / len(arrays)


def _ratio(loss: float, reference: float) -> float:
    return 1.0 if loss == reference else float(loss) / float(reference) if reference else np.inf
