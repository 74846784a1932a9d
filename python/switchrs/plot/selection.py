"""Pictures of model selection."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._frames import Labels
from ..selection._methods import selection
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..selection import Choice, Comparison, Forecast

_NAMED = 6
_TICKS = 25


def catch_up(choice: Choice) -> Figure:
    """Figure 2.1: the bits that each model and the method need beyond Bayes, and the path."""
    figure, (above, below) = style.panels(2, sharex=True)
    problem, (path, own) = choice._problem, choice._trace
    rounds = Labels(index=problem.index).row_axis(problem.rows)
    bayes = selection(problem, "bayes").trace(problem.cores)[1]
    shown = np.sort(np.argsort(-path.sum(axis=0), kind="stable")[:_NAMED]).tolist()
    with np.errstate(invalid="ignore"):
        extra = np.cumsum(bayes[:, None] - np.c_[choice.scores[:, shown], own], axis=0) / math.log(
            2
        )
    for colour, index in enumerate(shown):
        style.line(above, rounds, extra[:, colour], problem.names[index], colour)
        style.line(below, rounds, path[:, index], problem.names[index], colour, linewidth=0.9)
    if hidden := path.shape[1] - len(shown):
        rest = 1 - path[:, shown].sum(axis=1)
        style.line(below, rounds, rest, f"{hidden} others", 0, color="0.6", linewidth=0.9)
    style.line(above, rounds, np.zeros(len(rounds)), "bayes", 0, color="0.4", linestyle=":")
    if choice.method != "bayes":
        style.line(above, rounds, extra[:, -1], choice.method, 0, color="black", linestyle="--")
    _zoom(above, extra[:, -1], extra)
    above.set(ylabel="code length − Bayes' (bits)", title="Below 0 is shorter than Bayes")
    below.set(xlabel="round of the first shuffle" if problem.shuffles else "round", ylabel="weight")
    style.legend(above)
    style.legend(below)
    return figure


def _zoom(panel: Axes, own: np.ndarray, all_lines: np.ndarray) -> None:
    """Poor models soon leave the picture, or they would flatten the catch-up."""
    finite = all_lines[np.isfinite(all_lines)]
    gain = max(np.abs(own[np.isfinite(own)]).max(initial=0), 10.0)
    if finite.max(initial=0) > 2 * gain:
        panel.set_ylim(min(finite.min(), 0) - 0.15 * gain, 2 * gain)


def criteria(choice: Choice) -> Figure:
    """Each model's criterion above the least, and its weight."""
    figure, (above, below) = style.panels(2, sharex=True)
    places, values = np.arange(len(choice.models)), choice.criterion
    above.plot(places, values - values.min(), "o-", color=style.COLOURS[0], markersize=4)
    above.set_yscale("symlog", linthresh=10)
    above.set(ylabel=f"{choice.method} above its least")
    below.bar(places, choice.posterior, color=style.COLOURS[0])
    _model_axis(below, choice._problem.names)
    return figure


def comparison(choices: Comparison) -> Figure:
    """Each method's weights across the models."""
    figure, (panel,) = style.panels()
    names = next(iter(choices.values()))._problem.names
    for colour, (method, choice) in enumerate(choices.items()):
        style.line(panel, np.arange(len(names)), choice.posterior, method, colour, marker=".")
    _model_axis(panel, names)
    style.legend(panel)
    return figure


def _model_axis(panel: Axes, names: Sequence[str]) -> None:
    ticks = range(0, len(names), math.ceil(len(names) / _TICKS))
    labels = [style.literal(names[tick]) for tick in ticks]
    panel.set_xticks(ticks, labels, rotation=40, ha="right", fontsize="small")
    panel.set_ylabel("weight")


def forecast(result: Forecast) -> Figure:
    """The means inside their intervals."""
    figure, (panel,) = style.panels()
    steps, label = np.arange(1, len(result.mean) + 1), f"{100 * result.level:g}% interval"
    panel.fill_between(steps, result.lower, result.upper, alpha=0.2, label=label)
    style.line(panel, steps, result.mean, "mean", 0, marker=".")
    panel.set_xlabel("steps ahead")
    style.legend(panel)
    return figure
