"""The arguments that several schemes' constructors share."""

from typing import Any

import numpy as np

from .._arrays import as_array, as_count, as_vector
from ..rates import Decreasing, Rate
from ._scores import names_of


def as_prior(prior: object) -> tuple[float, ...] | None:
    return None if prior is None else tuple(as_vector(prior, "prior").tolist())


def as_counts(values: object, name: str) -> tuple[int, ...] | None:
    """Whole numbers from 0 up."""
    if values is None:
        return None
    array = as_array(sorted(values) if isinstance(values, set | frozenset) else values, name)
    if array.ndim != 1:
        raise TypeError(f"{name} must be a list of integers, but its shape is {array.shape}")
    if array.dtype == np.bool_:
        raise TypeError(f"{name} must be a list of integers, not of truth values")
    return tuple(as_count(value, f"{name}[{index}]") for index, value in enumerate(array.tolist()))


def traits(rate: float | Rate | None, prior: object = None) -> dict[str, Any]:
    """What `Scheme` needs to know of these arguments."""
    learns = not isinstance(rate, float | Decreasing)
    return {"_learns_rate": learns, "_prior_names": names_of(prior)}
