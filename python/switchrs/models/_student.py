"""Intervals and centres of mixtures of Student's t distributions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, as_number
from .._core.models import mixture_quantile
from .._frames import Labels


class Student(NamedTuple):
    """A t distribution for each row. With infinite ``freedom`` it is normal."""

    mean: Floats
    scale: Floats
    freedom: float


def interval(
    weights: Sequence[float], parts: Sequence[Student], level: object, labels: Labels
) -> tuple[Any, Any]:
    """For each row, the ends of the mixture's central interval."""
    level = as_number(level, "level")
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, but it is {level}")
    lower, upper = _ends(weights, parts, (1 - level) / 2)
    return labels.by_row(lower, "lower"), labels.by_row(upper, "upper")


def centre(weights: Sequence[float], parts: Sequence[Student], means: Floats) -> Floats:
    """The mixture's means, or its median where a wild part pulls the mean beyond the quartiles."""
    lower, upper = _ends(weights, parts, 0.25)
    sound = (lower <= means) & (means <= upper)
    return means if sound.all() else np.where(sound, means, _quantile(weights, parts, 0.5))


def _ends(weights: Sequence[float], parts: Sequence[Student], mass: float) -> tuple[Floats, Floats]:
    """The points with ``mass`` below them, and with as much above."""
    mirrored = [part._replace(mean=-part.mean) for part in parts]
    return _quantile(weights, parts, mass), -_quantile(weights, mirrored, mass)


def _quantile(weights: Sequence[float], parts: Sequence[Student], mass: float) -> Floats:
    means, scales, freedoms = zip(*parts, strict=True)
    return mixture_quantile(mass, weights, freedoms, np.array(means), np.array(scales))
