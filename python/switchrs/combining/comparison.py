"""How a combination did beside its experts, their mean, and the best in hindsight."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from .._summary import Summarised, Summary
from .hindsight import Sequences, best_convex
from .scoring import Piece, Scored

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


class _Totals:
    """Sums over the scored rounds."""

    def __init__(self, experts: int, quantiles: int) -> None:
        self.rounds, self.combined, self.mean = 0, 0.0, 0.0
        self.covered, self.experts = np.zeros(quantiles), np.zeros(experts)
        # Over the rounds in which each expert was present.
        self.counts, self.theirs, self.ours = np.zeros((3, experts))

    def add(self, piece: Piece, sequences: Sequences) -> None:
        own, (losses, present) = piece.combined(), piece.experts()
        sequences.extend(piece.rounds, losses)
        totals = np.einsum("tk->k", losses)
        self.rounds += len(own)
        self.combined += own.sum()
        self.mean += piece.plain_mean().sum()
        self.experts += totals
        if len(self.covered):
            self.covered += [np.count_nonzero(s.y <= s.prediction) for s in piece.streams]
        sums = [len(own), totals, own.sum()]
        if not present.all():
            sums = [np.einsum("tk->k", np.where(present, x, 0)) for x in (1, losses, own[:, None])]
        for total, term in zip((self.counts, self.theirs, self.ours), sums, strict=True):
            total += term


def compare(scored: Scored, names: Sequence[Hashable], switches: int) -> Comparison:
    loss = scored.loss
    sums = _Totals(len(names), len(loss.levels))
    sequences = Sequences(scored.split.bounds, len(names), switches)
    for piece in scored:
        sums.add(piece, sequences)
    rounds, power = sums.rounds, 0.5 if loss.name == "square" else 1.0
    best = int(np.where(sums.counts > 0, sums.experts, np.inf).argmin())

    def average(total: float, count: float = rounds) -> float:
        return float((total / count) ** power) if count else np.nan

    ratios = map(_ratio, sums.theirs**power, sums.ours**power, strict=True)
    return Comparison(
        measure="RMSE" if loss.name == "square" else f"{loss.name} loss",
        rounds=rounds,
        combined=average(sums.combined),
        mean=average(sums.mean),
        experts=dict(zip(names, map(average, sums.theirs, sums.counts, strict=True), strict=True)),
        ratios=dict(zip(names, ratios, strict=True)),
        present=dict(zip(names, map(int, sums.counts), strict=True)),
        best_expert=names[best],
        best_single=average(sums.experts[best]),
        best_convex=average(best_convex(scored, sums.experts, rounds) if rounds else 0),
        best_sequence=average(sequences.finish()),
        switches=switches,
        coverage=dict(zip(loss.levels, map(average, sums.covered), strict=True)),
    )


def _ratio(loss: float, reference: float) -> float:
    return 1.0 if loss == reference else float(loss) / float(reference) if reference else np.inf
