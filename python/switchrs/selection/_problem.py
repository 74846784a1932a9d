"""Models and data, made ready for any method: grouped into families, and in a canonical order."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, as_count, as_vector
from .._frames import Labels
from ..models import Histogram, Refit
from ..models._custom import Custom, name_of
from ..models._family import BuiltIn, Family

T = TypeVar("T")
_MAX_MODELS = 20_000


class Problem:
    """The core sees the models family by family. Results here are in the user's order."""

    def __init__(
        self, y: object, models: object, x: object, order: object, prior: object, shuffles: object
    ) -> None:
        self.models = _as_models(models)
        _require_aligned(y, x)
        groups: dict[Hashable, list[int]] = {}
        for index, model in enumerate(self.models):
            groups.setdefault(model._group if _is_built_in(model) else None, []).append(index)
        self.families = [_family([self.models[i] for i in own], y, x) for own in groups.values()]
        if x is not None and not any(family.uses_x for family in self.families):
            raise ValueError(f"x is given, but {self.names[0]} and the other models do not use it")
        self.columns = np.array([index for own in groups.values() for index in own])
        self.places = np.argsort(self.columns)
        self.rows = self.families[0].rows
        self.shuffles = _shuffles(self.models, self.rows, order, shuffles)
        self.index = None if self.shuffles else Labels.of(y).index
        if self.shuffles:
            rows = _canonical_order(self.families)
            for family in self.families:
                family.reorder(rows)
        self.redundant = np.array(self.gather(lambda family: family.redundant()))
        self.prior = _as_prior(prior, self.models) * ~self.redundant
        self.prior_is_given = prior is not None
        if not self.prior.any():
            raise ValueError("prior must be positive for a model that the rows can tell apart")

    @property
    def cores(self) -> list[object]:
        return [family.core for family in self.families]

    @cached_property
    def names(self) -> list[str]:
        """Each model's name, with its index if another has the same."""
        from collections import Counter

        names = list(map(name_of, self.models))
        counts = Counter(names)
        return [f"{name} [{i}]" if counts[name] > 1 else name for i, name in enumerate(names)]

    @cached_property
    def fits(self) -> list[Any]:
        return self.gather(lambda family: family.fits())

    @cached_property
    def first_compared_row(self) -> int:
        """Autoregressions are compared on the rows with all lags, unless mixed with others."""
        return self.families[0].first_complete_row() if len(self.families) == 1 else 0

    @cached_property
    def compared_fits(self) -> list[Any]:
        """Fits to the same rows, so that their likelihoods can be compared."""
        if not any(family.first_complete_row() for family in self.families):
            return self.fits
        return self.gather(lambda family: family.fits_from(self.first_compared_row))

    def fits_after(self, rounds: int) -> list[Any]:
        if rounds == self.rows:
            return self.fits
        return self.gather(lambda family: family.fits_after(rounds, self.shuffles))

    def gather(self, part: Callable[[Family], Sequence[T]]) -> list[T]:
        """One value for each model, from each family's."""
        values = [value for family in self.families for value in part(family)]
        return [values[place] for place in self.places.tolist()]

    def best(self, weights: Floats) -> int:
        """The weightiest model: of several that tie, the simplest and then the first."""
        tied: list[int] = np.flatnonzero(weights >= weights.max() * (1 - 1e-9)).tolist()
        return min(tied, key=lambda index: getattr(self.models[index], "_size", np.inf))


def _as_models(models: object) -> tuple[Any, ...]:
    from itertools import islice

    if not isinstance(models, Iterable) or isinstance(models, str):
        raise TypeError(f"models must be a list of models, not {type(models).__name__}")
    listed = tuple(islice(models, _MAX_MODELS + 1))
    if not 0 < len(listed) <= _MAX_MODELS:
        found = "more" if listed else "none"
        raise ValueError(f"models must hold from 1 to {_MAX_MODELS} models, but it holds {found}")
    for index, model in enumerate(listed):
        if isinstance(model, type):
            raise TypeError(f"models[{index}] is the class {model.__name__}, not an instance of it")
        if not callable(getattr(model, "log_predictive", None)):
            raise TypeError(
                f"models[{index}] ({type(model).__name__}) needs a method log_predictive(y, x)."
                " Add one, or wrap a learner in switchrs.models.Refit."
            )
    return listed


def _require_aligned(y: object, x: object) -> None:
    """Rows are paired by position, which is a mistake if their labels say otherwise."""
    own, other = Labels.of(y).index, Labels.of(x).index
    if own is None or other is None or own.equals(other) or len(own) != len(other):
        return
    if own.isin(other).all() and other.isin(own).all():
        raise ValueError("y and x have the same index in different orders. Pass x.loc[y.index].")


def _is_built_in(model: object) -> bool:
    """A subclass may score in its own way, so it counts as the user's."""
    return isinstance(model, BuiltIn) and type(model).__module__.startswith("switchrs.")


def _family(models: Sequence[Any], y: object, x: object) -> Family:
    kind: type[Family] = models[0]._family if _is_built_in(models[0]) else Custom
    return kind(models, y, x)


def _as_prior(prior: object, models: Sequence[Any]) -> Floats:
    if prior is None:
        return np.array(
            [1 / model.bins if isinstance(model, Histogram) else 1.0 for model in models]
        )
    weights = as_vector(prior, "prior")
    if len(weights) != len(models):
        raise ValueError(f"prior has {len(weights)} entries, but there are {len(models)} models")
    if not (valid := (weights >= 0) & (weights < np.inf)).all():
        index = int(np.argmin(valid))
        raise ValueError(
            f"prior must be finite and not negative, but entry {index} is {weights[index]}"
        )
    return weights


def _shuffles(models: Sequence[Any], rows: int, order: object, wanted: object) -> int:
    """The number of shuffles, or 0 for the given order."""
    if order is not None and not (isinstance(order, str) and order == "given"):
        raise ValueError(f'order must be None or "given", but it is {order!r}')
    ordered = [model for model in models if not getattr(model, "exchangeable", False)]
    if wanted is not None and (order or ordered):
        cause = 'order="given"' if order else f"{name_of(ordered[0])}, which is not exchangeable"
        raise ValueError(f"shuffles cannot be combined with {cause}")
    if wanted is not None:
        return as_count(wanted, "shuffles", least=1)
    if order or ordered:
        return 0
    if any(isinstance(model, Refit) for model in models):
        return 1
    return 64 if rows <= 200 else 16 if rows <= 10_000 else 4


def _canonical_order(families: Sequence[Family]) -> NDArray[np.intp]:
    """The rows by y and then by x: an order that depends neither on theirs nor on any units."""
    keys = [family.sort_keys() for family in families]
    if not keys[0][0]:
        return np.arange(families[0].rows)
    (y, *other_y), x = keys[0][0], [column for _, columns in keys for column in columns]
    rows = np.argsort(y)
    same = y[rows[1:]] == y[rows[:-1]]
    if (other_y or x) and same.any():
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        ties = rows[tied]
        columns = [y, *other_y, *_by_likeness(x, y)]
        rows[tied] = ties[np.lexsort([column[ties] for column in reversed(columns)])]
    return rows


def _by_likeness(columns: Sequence[NDArray[Any]], y: NDArray[Any]) -> list[NDArray[Any]]:
    """The columns in an order that does not depend on the one they came in."""

    def correlation(column: NDArray[Any]) -> float:
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(np.corrcoef(_unit(column), _unit(y))[0, 1]).round(7))

    return sorted(columns, key=correlation) if len(columns) > 1 else list(columns)


def _unit(column: NDArray[Any]) -> Any:
    return column / np.abs(column).max()
