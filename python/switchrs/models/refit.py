"""Any learner as a sequential model."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from .._arrays import Floats, as_count, as_flag, as_floats
from .._core.selection import freeze_times
from .._frames import Labels
from .._summary import Summarised, Summary
from . import _rows
from ._family import require_order_for


class Refit:
    """A learner that is refitted whenever the rows have grown by a tenth, at ⌊1.1^i⌋ rows.

    ``fit(y, x)`` gets the first rows, and returns a new fitted object.
    ``score(fitted, y, x, start)`` returns the log density of each row of ``y[start:]``, given only
    the rows before it.

    ``exchangeable`` says whether the order of the rows means nothing. It has no default, because
    a shuffled time series loses its structure. The first fit gets ``warm_up`` rows, or half of all
    rows if that is fewer, and those score 0 for every model. ``name`` labels it in results.
    """

    def __init__(
        self,
        fit: Callable[[Any, Any], Any],
        score: Callable[[Any, Any, Any, int], Any],
        *,
        exchangeable: bool,
        warm_up: int = 20,
        name: str | None = None,
    ) -> None:
        for label, function in (("fit", fit), ("score", score)):
            if not callable(function):
                raise TypeError(f"{label} must be a function, not {type(function).__name__}")
        self._fit, self._score = fit, score
        self.exchangeable = as_flag(exchangeable, "exchangeable")
        self.warm_up = as_count(warm_up, "warm_up", least=1)
        self.name = name

    def __repr__(self) -> str:
        return str(self.name or f"Refit({getattr(self._fit, '__name__', '…')})")

    def log_predictive(self, y: object, x: object = None) -> Any:
        """The log density of each row, by the latest fit to rows before it."""
        require_order_for(self, y, x)
        labels, y, x = Labels.of(y), _rows.private(y), _rows.private(x)
        rows = _rows.count(y, "y")
        first = min(self.warm_up, max(rows // 2, 1))
        scores = np.zeros(rows)
        refits = [first, *(time for time in freeze_times(rows) if time > first), rows]
        for start, stop in pairwise(refits if first < rows else []):
            fitted = self._fitted(*_before(start, y, x))
            scores[start:stop] = self._scores(fitted, *_before(stop, y, x), start)
        return labels.by_row(scores, "log_predictive")

    def fit(self, y: object, x: object = None) -> RefitFit:
        """The learner fitted to all rows."""
        require_order_for(self, y, x)
        y, x = _rows.private(y), _rows.private(x)
        return RefitFit(self, self._fitted(y, x), y, x)

    def _fitted(self, y: Any, x: Any) -> Any:
        try:
            return self._fit(y, x)
        except Exception as error:
            rows = _rows.count(y, "y")
            error.add_note(f"{self!r} was fitting {rows} rows. If it needs more, raise warm_up.")
            raise

    def _scores(self, fitted: Any, y: Any, x: Any, start: int) -> Floats:
        scores = as_floats(self._score(fitted, y, x, start), f"the score of {self!r}")
        if scores.shape != (wanted := (_rows.count(y, "y") - start,)):
            raise ValueError(
                f"the score of {self!r} must give one log density for each row of y[start:], "
                f"so the shape {wanted}, but it gave {scores.shape}"
            )
        return scores


def _before(row: int, y: Any, x: Any) -> tuple[Any, Any]:
    return _rows.take(y, slice(row)), _rows.take(x, slice(row))


class RefitFit(Summarised):
    """A fitted learner. It also has the ``predict``, ``n_parameters``, ``max_log_likelihood``
    and ``log_complexity`` of the ``fitted`` object, if that has them."""

    def __init__(self, model: Refit, fitted: Any, y: Any, x: Any) -> None:
        self.model, self.fitted = model, fitted
        self._y, self._x = y, x

    def __getattr__(self, name: str) -> Any:
        # What `predict` takes is only known for rows that stand alone.
        shared = name in ("n_parameters", "max_log_likelihood", "log_complexity")
        if shared or (name == "predict" and self.model.exchangeable):
            return getattr(self.fitted, name)
        raise AttributeError(name)

    def log_density(self, y: object, x: object = None) -> Any:
        """The log density of each new row. If order matters, the rows continue the fitted ones."""
        require_order_for(self.model, y, x)
        labels, y, x, start = Labels.of(y), _rows.private(y), _rows.private(x), 0
        if not self.model.exchangeable:
            y, x, start = _rows.join(self._y, y), _rows.join(self._x, x), _rows.count(self._y, "y")
        return labels.by_row(self.model._scores(self.fitted, y, x, start), "log_density")

    def summary(self) -> Summary:
        """The model, and what its ``fit`` returned."""
        title = f"{self.model!r} fitted to {_rows.count(self._y, 'y'):,} rows"
        return Summary(title, remarks=[repr(self.fitted)])
