"""Parametric distributions, whose divergences have closed forms."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from .._arrays import Floats, as_floats
from .._core import divergence as core


class Parametric(ABC):
    """A member of a family with a closed form."""

    def __init__(self, **parameters: object) -> None:
        self.parameters = {name: as_floats(value, name) for name, value in parameters.items()}

    def __repr__(self) -> str:
        shown = (f"{name}={np.array2string(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    @abstractmethod
    def _divergence(self, q: Self, orders: Floats) -> Floats:
        """The divergences from ``q``, with the orders along the last axis."""


class _Tabular(Parametric):
    """A family whose parameters broadcast, and reach the core as the rows of a table."""

    _family: ClassVar[str]

    def _rows(self) -> Floats:
        return np.stack(np.broadcast_arrays(*self.parameters.values()), axis=-1)

    def _divergence(self, q: Self, orders: Floats) -> Floats:
        own, other = self._rows(), q._rows()
        if own.shape[-1] != other.shape[-1]:
            raise ValueError(f"p has {own.shape[-1]} parameters, but q has {other.shape[-1]}")
        own, other = (np.ascontiguousarray(rows) for rows in np.broadcast_arrays(own, other))
        table = (-1, own.shape[-1])
        values = core.closed_form(self._family, own.reshape(table), other.reshape(table), orders)
        return values.reshape(*own.shape[:-1], len(orders))


class Normal(_Tabular):
    """The normal distribution with this mean and standard deviation."""

    _family = "normal"

    def __init__(self, mean: object = 0.0, sd: object = 1.0) -> None:
        super().__init__(mean=mean, sd=sd)


class Laplace(_Tabular):
    """The density ``exp(−|x − location|/scale) / (2·scale)``."""

    _family = "laplace"

    def __init__(self, location: object = 0.0, scale: object = 1.0) -> None:
        super().__init__(location=location, scale=scale)


class Exponential(_Tabular):
    """The exponential distribution whose mean is ``scale``."""

    _family = "exponential"

    def __init__(self, scale: object = 1.0) -> None:
        super().__init__(scale=scale)


class Gamma(_Tabular):
    """The gamma distribution whose mean is ``shape·scale``."""

    _family = "gamma"

    def __init__(self, shape: object, scale: object = 1.0) -> None:
        super().__init__(shape=shape, scale=scale)


class Beta(_Tabular):
    """The density on (0, 1) that is proportional to ``x^(a−1)·(1 − x)^(b−1)``."""

    _family = "beta"

    def __init__(self, a: object, b: object) -> None:
        super().__init__(a=a, b=b)


class Dirichlet(_Tabular):
    """The Dirichlet distribution with these concentrations along the last axis."""

    _family = "dirichlet"

    def __init__(self, concentrations: object) -> None:
        super().__init__(concentrations=concentrations)
        if (shape := self._rows().shape)[-1:] < (2,):
            raise ValueError(f"concentrations needs at least 2 entries, but its shape is {shape}")

    def _rows(self) -> Floats:
        return self.parameters["concentrations"]


class Poisson(_Tabular):
    """The Poisson distribution with this mean."""

    _family = "poisson"

    def __init__(self, mean: object) -> None:
        super().__init__(mean=mean)


def is_parametric(value: object) -> bool:
    return isinstance(value, Parametric) or type(value).__module__.startswith("scipy.stats")


def closed_form(p: Any, q: Any, orders: Floats) -> Floats:
    """The divergences of two members of one family, with the orders along the last axis."""
    from ._scipy import from_scipy

    p, q = from_scipy(p, q)
    if type(p) is not type(q):
        kinds = f"{type(p).__name__} and {type(q).__name__}"
        raise TypeError(f"p and q must be of one family, but they are {kinds}")
    values: Floats = p._divergence(q, orders)
    return values
