"""Pictures of model selection."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .._frames import Labels
from ..selection._methods import selection
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..models import HistogramFit
    from ..selection import Choice, Comparison, Forecast

_NAMED = 6
_STRETCHES = 400
_TICKS = 25


def catch_up(choice: Choice) -> Figure:
    """Figure 2.1: the bits that each model and the method need beyond Bayes, and the path."""
    figure, (above, below) = style.panels(2, sharex=True)
    problem, (path, own) = choice._problem, choice._trace
    rounds = Labels(index=problem.index).row_axis(problem.rows)
    bayes = selection(problem, "bayes").trace(problem.cores)[1]
    path_rounds, path = _stretch_means(rounds, path)
    standing = path.sum(axis=0) / max(len(path), 1) + choice.posterior
    shown = np.sort(np.argsort(-standing, kind="stable")[:_NAMED]).tolist()
    with np.errstate(invalid="ignore"):
        extra = np.cumsum(bayes - np.vstack([choice.scores[:, shown].T, own]), axis=1) / math.log(2)
    names = [problem.names[index] for index in shown]
    for colour, name in enumerate(names):
        style.line(above, rounds, extra[colour], name, colour)
    style.line(above, rounds, np.zeros(len(rounds)), "bayes", 0, color="0.4", linestyle=":")
    if choice.method != "bayes":
        style.line(above, rounds, extra[-1], choice.method, 0, color="black", linestyle="--")
    _zoom(above, extra[-1], extra)
    above.set(ylabel="code length − Bayes' (bits)", title="Below 0 is shorter than Bayes")
    style.legend(above)
    _stack(below, path_rounds, path[:, shown], names, path.shape[1] - len(shown))
    below.set_xlabel("round of the first shuffle" if problem.shuffles else "round")
    return figure


def _stretch_means(rounds: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On text the weights flip from word to word, which would paint the whole panel."""
    if len(path) <= _STRETCHES:
        return rounds, path
    edges = np.linspace(0, len(path), _STRETCHES + 1).astype(int)
    means = np.array([path[start:stop].mean(axis=0) for start, stop in pairwise(edges)])
    return rounds[np.linspace(0, len(path) - 1, _STRETCHES).astype(int)], means


def _stack(
    panel: Axes, rounds: np.ndarray, weights: np.ndarray, names: list[str], hidden: int
) -> None:
    bands, colours = list(weights.T), list(style.COLOURS[: len(names)])
    if hidden:
        bands.append(1 - weights.sum(axis=1))
        names, colours = [*names, f"{hidden:,} others"], [*colours, "0.85"]
    labels = map(style.literal, names)
    panel.stackplot(rounds, bands, labels=labels, colors=colours, linewidth=0)
    panel.set(ylabel="weight", ylim=(0, 1))
    style.legend(panel)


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
    panel.set(xlabel="steps ahead", ylabel="y")
    style.legend(panel)
    return figure


def histogram(fit: HistogramFit) -> Figure:
    """The density in each bin."""
    figure, (panel,) = style.panels()
    panel.stairs(fit.heights, fit.edges, fill=True, color=style.COLOURS[0])
    panel.set(xlabel="y", ylabel="density", title=style.literal(repr(fit.model)))
    return figure
