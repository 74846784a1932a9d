"""Models that are written in Python, as a family that the core calls back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, as_count, as_floats
from .._core.selection import first_order
from . import _rows
from ._family import Family, UnavailableError

MAX_REFITS = 10_000
"""The most rows for which leave-one-out refits a model without each."""


def name_of(model: object) -> str:
    """A model's own repr, or else its class's name."""
    return type(model).__name__ if type(model).__repr__ is object.__repr__ else repr(model)


def require(owner: object, attribute: str, model: object, purpose: str, advice: str) -> Any:
    """An attribute that ``purpose`` needs, or an error that says what to add."""
    try:
        return getattr(owner, attribute)
    except AttributeError:
        message = f"{purpose} needs {advice}, which {name_of(model)} lacks"
        raise UnavailableError(message) from None


class Custom(Family):
    uses_x = True

    def __init__(self, models: Sequence[Any], y: object, x: object) -> None:
        self.models, self.y, self.x = models, _rows.private(y), _rows.private(x)
        self.rows = _rows.count(self.y, "y")
        if x is not None and (rows := _rows.count(self.x, "x")) != self.rows:
            raise ValueError(f"y has {self.rows} rows, but x has {rows}")
        self.shape = self.rows, len(models)
        longest = max(as_count(getattr(model, "warm_up", 0), "warm_up") for model in models)
        self.warm_up = min(longest, self.rows // 2)
        self._origins = np.arange(self.rows)
        self._first_scores: tuple[bytes, Floats] | None = None
        _require_complete(self.y)

    @property
    def core(self) -> Custom:
        return self

    def sort_keys(self) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
        return _rows.sortable_columns(self.y), _rows.sortable_columns(self.x)

    def reorder(self, rows: NDArray[np.intp]) -> None:
        self.y, self.x, self._origins = *self._take(rows), rows

    def scores(self, order: NDArray[np.uint32] | None) -> Floats:
        """All rounds' scores. The first order's are kept, because a path and a plot need them."""
        key, rows = (b"", slice(None)) if order is None else (order.tobytes(), order)
        if self._first_scores is not None and self._first_scores[0] == key:
            return self._first_scores[1]
        columns = [model.log_predictive(*self._arguments(rows)) for model in self.models]
        table = self._table(columns, rows, "log_predictive", self.warm_up)
        self._first_scores = self._first_scores or (key, table)
        return table

    def frozen_scores(self, order: NDArray[np.uint32] | None, seen: int, stop: int) -> Floats:
        """The scores of rounds ``seen`` to ``stop``, by the models fitted to those before."""
        rows = np.arange(stop) if order is None else order
        return self._held_out(rows[:seen], rows[seen:stop])

    def fits(self) -> list[Any]:
        return self._fits(slice(None))

    def fits_after(self, rounds: int, shuffles: int) -> list[Any]:
        return self._fits(first_order(self.rows)[:rounds] if shuffles else slice(rounds))

    def leave_one_out(self, first: int) -> list[float]:
        for model in self.models:
            if not getattr(model, "exchangeable", False):
                message = f"loo needs exchangeable = True, which {name_of(model)} lacks"
                raise UnavailableError(message)
        if self.rows > MAX_REFITS:
            raise ValueError(
                f"loo refits once for each of {self.rows} rows: the limit is {MAX_REFITS}"
            )
        rows, totals = np.arange(self.rows), np.zeros(len(self.models))
        for row in range(self.rows):
            totals += self._held_out(np.delete(rows, row), rows[row : row + 1])[0]
        return list(totals)

    def _fits(self, rows: slice | NDArray[Any]) -> list[Any]:
        advice = "a method fit(y, x=None) whose result has log_density(y, x=None)"
        methods = [require(model, "fit", model, "this", advice) for model in self.models]
        return [fit(*self._arguments(rows)) for fit in methods]

    def _held_out(self, known: NDArray[Any], new: NDArray[Any]) -> Floats:
        advice = "log_density(y, x=None) on the result of fit"
        pairs = zip(self._fits(known), self.models, strict=True)
        methods = [require(fit, "log_density", model, "this", advice) for fit, model in pairs]
        return self._table(
            [score(*self._arguments(new)) for score in methods], new, "log_density", 0
        )

    def _take(self, rows: slice | NDArray[Any]) -> tuple[Any, Any]:
        return _rows.take(self.y, rows), _rows.take(self.x, rows)

    def _arguments(self, rows: slice | NDArray[Any]) -> tuple[Any, ...]:
        """A model that changes its arguments must not change what the next one sees."""
        y, x = map(_rows.private, self._take(rows))
        return (y,) if x is None else (y, x)

    def _table(
        self, columns: Sequence[object], rows: slice | NDArray[Any], source: str, unread: int
    ) -> Floats:
        origins = self._origins[rows]
        table = np.zeros((len(origins), len(columns)))
        for index, (model, column) in enumerate(zip(self.models, columns, strict=True)):
            name = f"the {source} of {name_of(model)}"
            scores = as_floats(column, name)
            if scores.shape != origins.shape:
                raise ValueError(f"{name} must have the shape {origins.shape}, not {scores.shape}")
            table[unread:, index] = scores[unread:]
            if not (valid := table[:, index] < np.inf).all():
                place = int(np.argmin(valid))
                raise ValueError(f"{name} is {scores[place]} at row {origins[place]}")
        return table


def _require_complete(y: Any) -> None:
    values = np.ma.asarray(y) if hasattr(y, "__array__") else np.ma.zeros(0)
    missing = np.ma.getmaskarray(values) | (values.dtype.kind == "f" and np.isnan(values.data))
    if missing.any():
        row = int(np.argwhere(missing)[0, 0])
        raise ValueError(f"y is missing (NaN) at row {row}. Drop that row, or fill it in.")
