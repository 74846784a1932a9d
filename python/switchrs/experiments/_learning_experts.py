"""Figure 4.2: an expert that learns is only as good as the data that it learns from."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats
from .._summary import Summarised, Summary
from ..schemes import EHMM, Freezing, Sleeping

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DRIFTS, _SEGMENTS, _LENGTH, _MEANS = (0.1, 0.3), 10, 100, 420


@dataclass(frozen=True, repr=False)
class LearningExperts(Summarised):
    """The two data sets, and each predictor's cumulative log loss on them in nats.

    ``"standard"``, ``"freezing"`` and ``"sleeping"`` are told the segments and their drifts.
    ``"Freezing"`` and ``"Sleeping"`` are the schemes, which must find both.
    """

    data: dict[str, Floats]
    losses: dict[str, dict[str, Floats]]

    def summary(self) -> Summary:
        names = list(self.losses["sleeping"])
        rows = [
            (data, *(f"{losses[name][-1]:,.1f}" for name in names))
            for data, losses in self.losses.items()
        ]
        remark = "The first three are told the segments. Freezing and Sleeping find them online."
        return Summary("Figure 4.2: log loss in nats", ("data", *names), rows, [remark])

    def plot(self) -> Figure:
        from ..plot import style

        figure, panels = style.panels(2, 2, sharex=True)
        for top, bottom, (name, outcomes) in zip(
            panels[:2], panels[2:], self.data.items(), strict=True
        ):
            rounds = np.arange(len(outcomes))
            style.line(top, rounds, outcomes, name, 6)
            top.set(title=f"{name} data", ylabel="outcome")
            for index, (label, loss) in enumerate(self.losses[name].items()):
                is_told = label.islower()
                label = f"{label} reference" if is_told else f"{label} scheme"
                style.line(bottom, rounds, loss, label, index, linestyle="-" if is_told else "--")
            bottom.set(xlabel="round", ylabel="cumulative log loss (nats)", yscale="log")
        style.legend(panels[-1])
        return figure


def learning_experts() -> LearningExperts:
    """Figure 4.2: drifting means that learn from all data, or from their own segment alone."""
    rounds = np.arange(_SEGMENTS * _LENGTH)
    drifts = np.array(_DRIFTS)[rounds // _LENGTH % 2]
    data = {"sleeping": drifts * rounds, "freezing": drifts * (rounds % _LENGTH)}
    return LearningExperts(data, {name: _losses(outcomes) for name, outcomes in data.items()})


def _losses(outcomes: Floats) -> dict[str, Floats]:
    loglik = -0.5 * ((outcomes[:, None] - np.arange(_MEANS)) ** 2 + math.log(2 * math.pi))
    experts = [EHMM.drifting_mean(drift, _MEANS) for drift in _DRIFTS]
    pieces: dict[str, list[Floats]] = {"standard": [], "freezing": [], "sleeping": []}
    for segment in range(_SEGMENTS):
        past, own = np.split(loglik[: (segment + 1) * _LENGTH], [segment * _LENGTH])
        for name, seen in [("standard", past), ("freezing", past[:0]), ("sleeping", 0 * past)]:
            run = experts[segment % 2].run(np.vstack([seen, own]))
            pieces[name].append(run.log_predictive[-_LENGTH:])
    for scheme in (Freezing, Sleeping):
        pieces[scheme.__name__] = [scheme(EHMM.mixture(experts)).run(loglik).log_predictive]
    return {name: -np.cumsum(np.concatenate(scores)) for name, scores in pieces.items()}
