"""Intervals of mixtures of Student's t distributions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Floats, as_number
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
    mirrored = [part._replace(mean=-part.mean) for part in parts]
    lower, upper = (_quantile(weights, side, (1 - level) / 2) for side in (parts, mirrored))
    return labels.by_row(lower, "lower"), labels.by_row(-upper, "upper")


def _quantile(weights: Sequence[float], parts: Sequence[Student], mass: float) -> Floats:
    from scipy.optimize.elementwise import find_root
    from scipy.special import stdtr, stdtrit

    shares = np.array(weights) / sum(weights)
    main = parts[int(np.argmax(shares))]
    # In the weightiest part's units, the tolerance means the same for all data.
    means = np.array([(part.mean - main.mean) / main.scale for part in parts])
    scales = np.array([part.scale / main.scale for part in parts])
    freedom = np.array([[part.freedom] for part in parts])
    own = means + scales * stdtrit(freedom, mass)

    def excess(point: Floats, rows: Any) -> Any:
        return shares @ stdtr(freedom, (point - means[:, rows]) / scales[:, rows]) - mass

    root = own[0]
    if len(parts) > 1 and len(root):
        bracket = own.min(axis=0) - 1e-3, own.max(axis=0) + 1e-3
        root = find_root(
            excess, bracket, args=(np.arange(len(root)),), tolerances={"xatol": 1e-10}
        ).x
    quantile: Floats = main.mean + main.scale * root
    return quantile
