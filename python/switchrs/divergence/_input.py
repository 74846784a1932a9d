"""Arrays of distributions on their way to the core, and results on their way back."""

import math
import numbers
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from .._arrays import Floats, as_flag, as_floats, as_number, as_threads
from .._core.divergence import Arrays
from .._frames import Labels


class Operand:
    """One argument: its numbers, the axis of its outcomes, and its labels."""

    def __init__(self, data: object, name: str) -> None:
        self.name, self.values, self.labels = name, as_floats(data, name), Labels.of(data)
        if self.values.ndim == 0:
            raise ValueError(f"{name} must have one entry for each outcome, but it is one number")
        self.axis = self.values.ndim - 1

    def set_axis(self, axis: int, dimensions: int) -> None:
        """Takes ``axis`` as counted after broadcasting to this many dimensions."""
        self.axis = axis % dimensions - (dimensions - self.values.ndim)
        if self.axis < 0:
            raise ValueError(
                f"{self.name} has shape {self.values.shape}, so it has no outcomes along axis "
                f"{axis} of {dimensions}. Add axes of length 1, as in {self.name}[:, None]"
            )

    def names(self, axis: int) -> list[Hashable] | None:
        found = self.labels.index if axis == 0 else self.labels.columns
        return None if found is None else list(found)

    def align(self, other: Operand, axis: int, other_axis: int) -> None:
        """Puts labelled entries in the other's order, because counts come sorted by size."""
        own, wanted = self.names(axis), other.names(other_axis)
        if own is None or wanted is None or own == wanted:
            return
        position = {name: index for index, name in enumerate(own)}
        unmatched = position.keys() ^ set(wanted)
        if unmatched or not len(position) == len(own) == len(wanted):
            cause = f"only one has {min(unmatched, key=str)!r}" if unmatched else "some repeat"
            raise ValueError(
                f"p and q must have the same labels, but {cause}. Align them, as in "
                "p.align(q, fill_value=0), or pass plain arrays to compare by position"
            )
        self.values = self.values.take([position[name] for name in wanted], axis)


class Call:
    """One or two arguments that broadcast against each other."""

    def __init__(
        self, p: object, q: object, axis: object, log_input: object, threads: object
    ) -> None:
        self.p = Operand(p, "p")
        self.q = self.p if q is p else Operand(q, "q")
        self.dimensions = max(self.p.values.ndim, self.q.values.ndim)
        self.axis = _as_axis(axis, self.dimensions)
        self.p.set_axis(self.axis, self.dimensions)
        self.q.set_axis(self.axis, self.dimensions)
        if q is not p:
            self.q.align(self.p, self.q.axis, self.p.axis)
        self._settings = as_flag(log_input, "log_input"), as_threads(threads)

    @property
    def core(self) -> Arrays:
        return Arrays((self.p.values, self.p.axis), (self.q.values, self.q.axis), *self._settings)

    def labelled(self, values: Floats, name: str) -> Any:
        """One value for each distribution, under a data frame's labels if it had any."""
        for side in (self.p, self.q):
            if side.values.ndim == 2 and values.shape == (side.values.shape[1 - side.axis],):
                labels = side.labels
                if labels.library is not None:
                    return (labels.by_row if side.axis else labels.by_column)(values, name)
        return plain(values)

    def by_order(self, values: Floats, orders: Floats, name: str) -> Any:
        return self.labelled(values[..., 0], name) if orders.ndim == 0 else leading(values, orders)


def _as_axis(axis: object, dimensions: int) -> int:
    if isinstance(axis, bool) or not isinstance(axis, numbers.Integral):
        raise TypeError(f"axis must be an integer, not {type(axis).__name__}")
    if not -dimensions <= int(axis) < dimensions:
        raise ValueError(f"axis is {axis}, but the input has {dimensions} dimensions")
    return int(axis)


def plain(values: Floats) -> Any:
    """A float in place of an array of no dimensions."""
    return values if values.ndim else float(values)


def flat(orders: Floats) -> Floats:
    return np.ascontiguousarray(orders).ravel()


def leading(values: Floats, orders: Floats) -> Any:
    """Moves the last axis, which has one entry for each order, to the front in their shape."""
    shape: Sequence[int] = orders.shape + values.shape[:-1]
    return plain(np.moveaxis(values, -1, 0).reshape(shape))


def in_base(nats: Floats, base: object) -> Floats:
    if base is None:
        return nats
    number = as_number(base, "base")
    if not 1 < number < math.inf:
        raise ValueError(f"base must be finite and above 1, but it is {number}")
    with np.errstate(over="ignore", under="ignore"):
        return nats / math.log(number)
