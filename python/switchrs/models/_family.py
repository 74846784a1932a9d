"""What `select` needs of models that share their work, and what all built-in models have."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from .._core import selection
from .._frames import Labels
from .._time_index import require_time_order


class UnavailableError(TypeError, ValueError):
    """A method needs something that a model lacks."""


def require_order_for(model: object, y: object, x: object = None) -> None:
    """Rows that are labelled with times must be in their order, unless the model ignores it."""
    if not getattr(model, "exchangeable", False):
        require_time_order(Labels.of(y).index, "y")
        require_time_order(Labels.of(x).index, "x")


class Family(ABC):
    """Models with their own copy of the data, checked in the user's order of rows."""

    models: Sequence[Any]
    rows: int
    uses_x = False

    @abstractmethod
    def __init__(self, models: Sequence[Any], y: object, x: object) -> None: ...

    @property
    @abstractmethod
    def core(self) -> object:
        """What the Rust core scores."""

    @abstractmethod
    def fits(self) -> Sequence[Any]:
        """Each model fitted to all rows."""

    @abstractmethod
    def leave_one_out(self, first: int) -> Sequence[float]:
        """Each model's sum, over the rows from ``first``, of a row's log density given the rest."""

    def fits_after(self, rounds: int, shuffles: int) -> Sequence[Any]:
        """Each model fitted to the first rounds of the first order. Only if exchangeable."""
        raise NotImplementedError

    def sort_keys(self) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
        """The columns of y and of x, in a form that sorts. Only if exchangeable."""
        raise NotImplementedError

    def reorder(self, rows: NDArray[np.intp]) -> None:
        """Rearranges the rows, before anything is computed. Only if exchangeable."""
        raise NotImplementedError

    def redundant(self) -> Sequence[bool]:
        """The models that add nothing to simpler ones."""
        return [False] * len(self.models)

    def first_complete_row(self) -> int:
        """The first row from which all models' likelihoods are best compared."""
        return 0

    def fits_from(self, first: int) -> Sequence[Any]:
        """Each model fitted to the rows from ``first``: 0, or :meth:`first_complete_row`."""
        return self.fits()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "core"}


@dataclasses.dataclass(frozen=True, repr=False)
class BuiltIn(ABC):
    """A model whose loops run in Rust."""

    exchangeable: ClassVar[bool]
    """Whether the order of the rows means nothing."""
    _family: ClassVar[type[Family]]

    def log_predictive(self, y: object, x: object = None) -> Any:
        """The log density of each row given the rows before it, which is 0 during a warm-up."""
        require_order_for(self, y, x)
        scores = selection.scores([self._family([self], y, x).core], 0)
        return Labels.of(y).by_row(scores[:, 0], "log_predictive")

    def _fit(self, y: object, x: object) -> Any:
        require_order_for(self, y, x)
        return self._family([self], y, x).fits()[0]

    @property
    @abstractmethod
    def _size(self) -> int:
        """Of models that tie, the smallest is chosen."""

    @property
    def _group(self) -> Hashable:
        """Models with the same group form one family."""
        return self._family

    def _set(self, **fields: object) -> None:
        vars(self).update(fields)

    def __repr__(self) -> str:
        first, *others = dataclasses.fields(self)
        changed = [field.name for field in others if getattr(self, field.name) != field.default]
        value = getattr(self, first.name)
        arguments = [repr(list(value) if isinstance(value, tuple) else value)]
        arguments += [f"{name}={_short(getattr(self, name))}" for name in changed]
        return f"{type(self).__name__}({', '.join(arguments)})"


def _short(value: object) -> str:
    import reprlib

    return reprlib.repr(value)


def sum_of_weighted_logs(weights: NDArray[Any], values: Floats) -> float:
    """Σ weight · ln(value), where a weight of 0 counts as 0."""
    present = weights > 0
    return float(weights[present] @ np.log(values[present]))
