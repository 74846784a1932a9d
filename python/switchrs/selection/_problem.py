"""Models and data, made ready for any method: grouped into families, and in a canonical order."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, as_vector
from .._core.models import MAX_MODELS
from .._frames import Labels
from ..models import Histogram
from ..models._custom import Custom, name_of
from ..models._family import BuiltIn, Family, require_order_for
from ._order import canonical_order, count_shuffles


class Problem:
    """The core sees the models family by family. Results here are in the user's order."""

    def __init__(
        self, y: object, models: object, x: object, order: object, prior: object, shuffles: object
    ) -> None:
        self.models = _as_models(models)
        _require_aligned(y, x)
        strictest = min(self.models, key=lambda model: bool(getattr(model, "exchangeable", False)))
        require_order_for(strictest, y, x)
        groups: dict[Hashable, list[int]] = {}
        for index, model in enumerate(self.models):
            groups.setdefault(model._group if _is_built_in(model) else None, []).append(index)
        self.families = [_family([self.models[i] for i in own], y, x) for own in groups.values()]
        if x is not None and not any(family.uses_x for family in self.families):
            raise ValueError(f"x is given, but {self.names[0]} and the other models do not use it")
        self.columns = np.array([index for own in groups.values() for index in own])
        self.places = np.argsort(self.columns)
        self.rows = self.families[0].rows
        self.shuffles = count_shuffles(self.models, self.rows, order, shuffles)
        self.index = None if self.shuffles else Labels.of(y).index
        if self.shuffles:
            rows = canonical_order(self.families)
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

    def gather[T](self, part: Callable[[Family], Sequence[T]]) -> list[T]:
        """One value for each model, from each family's."""
        values = [value for family in self.families for value in part(family)]
        return [values[place] for place in self.places.tolist()]

    def in_users_order(self, table: Floats) -> Floats:
        """The core's table, with a column for each model."""
        return table if len(self.families) == 1 else table[:, self.places]

    def best(self, weights: Floats) -> int:
        """The weightiest model: of several that tie, the simplest and then the first."""
        tied: list[int] = np.flatnonzero(weights >= weights.max() * (1 - 1e-9)).tolist()
        return min(tied, key=lambda index: getattr(self.models[index], "_size", np.inf))


def _as_models(models: object) -> tuple[Any, ...]:
    from itertools import islice

    if not isinstance(models, Iterable) or isinstance(models, str):
        raise TypeError(f"models must be a list of models, not {type(models).__name__}")
    listed = tuple(islice(models, MAX_MODELS + 1))
    if not 0 < len(listed) <= MAX_MODELS:
        found = "more" if listed else "none"
        raise ValueError(f"models must hold from 1 to {MAX_MODELS} models, but it holds {found}")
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
