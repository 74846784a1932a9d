"""Linear regressions: on the powers of x, on columns of x, and on earlier values of y."""

import math
import numbers
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats, as_count, as_number
from .._core import models as core
from .._core.models import MAX_PREDICTORS, Fit
from ._columns import Extent, Layout, Source, as_complete
from ._family import BuiltIn, Family
from .regression_fit import RegressionFit


class Regressions(Family):
    """Regressions of the same y."""

    def __init__(self, models: Sequence[Regression], y: object, x: object) -> None:
        self.models, self.y = models, as_complete(y, "y")
        self.rows, self.uses_x = len(self.y), not all(isinstance(model, AR) for model in models)
        source = Source({} if x is None else x)
        wanted = [_positions(model, source) for model in models]
        positions = sorted({position for own in wanted for position in own})
        self.layout = Layout(tuple(positions), source.names or None, len(source))
        self.columns = [[positions.index(position) for position in own] for own in wanted]
        self.x = self.layout.read(source, self.rows, range(len(positions)))

    @cached_property
    def core(self) -> core.Regressions:
        definitions = [
            (getattr(model, "degree", 0), columns, getattr(model, "order", 0), model.sigma)
            for model, columns in zip(self.models, self.columns, strict=True)
        ]
        return core.Regressions(self.y, self.x, definitions)

    def sort_keys(self) -> tuple[list[NDArray[Any]], list[NDArray[Any]]]:
        return [self.y], list(self.x.T)

    def reorder(self, rows: NDArray[np.intp]) -> None:
        self.y, self.x = self.y[rows], self.x.T.take(rows, axis=1).T

    def redundant(self) -> list[bool]:
        return self.core.redundant

    def first_complete_row(self) -> int:
        return self.core.first_complete_row

    def fits(self) -> list[RegressionFit]:
        return self._named(self.core.fits())

    def fits_from(self, first: int) -> list[RegressionFit]:
        return self._named(self.core.fits_from(first))

    def fits_after(self, rounds: int, shuffles: int) -> list[RegressionFit]:
        return self._named(self.core.fits_after(rounds, shuffles))

    def leave_one_out(self, first: int) -> list[float]:
        return self.core.leave_one_out(first)

    def _named(self, fits: list[Fit]) -> list[RegressionFit]:
        parts = zip(self.models, fits, self.columns, strict=True)
        return [RegressionFit(*own, self.layout, self._extent) for own in parts]

    @cached_property
    def _extent(self) -> Extent:
        return Extent.of(self.y, self.x)


def _positions(model: Regression, source: Source) -> list[int]:
    """The columns of x that a model reads."""
    if isinstance(model, AR) or model._size == 0:
        return []
    if not len(source):
        raise ValueError(f"{model!r} needs x, with a row for each value of y")
    if isinstance(model, Linear):
        return [source.position(column) for column in model.columns]
    if len(source) > 1:
        raise ValueError(f"{model!r} needs x to be one column, but it has {len(source)}")
    return [0]


class Regression(BuiltIn):
    """Predicts a normal around its least-squares fit or, if ``sigma`` is unknown, Student's t."""

    sigma: float | None
    _family = Regressions

    def fit(self, y: object, x: object = None) -> RegressionFit:
        """The least-squares fit to all rows."""
        fit: RegressionFit = self._fit(y, x)
        return fit

    def _predictors(self, columns: Sequence[str]) -> Sequence[str]:
        """The names of its predictors, given those of the columns that it reads."""
        return columns

    def _largest(self, columns: Floats, y: float) -> Floats:
        """The size of its predictors, given those of the columns that it reads and of y."""
        return columns

    def _set_with_sigma(self, **fields: object) -> None:
        sigma = None if self.sigma is None else as_number(self.sigma, "sigma")
        if sigma is not None and not 0 < sigma < math.inf:
            raise ValueError(f"sigma must be positive, or None if it is unknown, but it is {sigma}")
        self._set(sigma=sigma, **fields)


@dataclass(frozen=True, repr=False)
class Polynomial(Regression):
    """y is a polynomial in x, plus Gaussian noise whose standard deviation is ``sigma``.

    Dates in x count as calendar years, such as 1999.5.
    """

    degree: int
    sigma: float | None = None
    exchangeable = True

    def __post_init__(self) -> None:
        self._set_with_sigma(degree=as_count(self.degree, "degree"))

    @property
    def _size(self) -> int:
        return self.degree

    def _predictors(self, columns: Sequence[str]) -> Sequence[str]:
        return [*columns, *(f"{columns[0]}^{power}" for power in range(2, self.degree + 1))]

    def _largest(self, columns: Floats, y: float) -> Floats:
        return columns ** np.arange(1, self.degree + 1)


@dataclass(frozen=True, repr=False)
class Linear(Regression):
    """y is an intercept plus a combination of ``columns`` of x, plus Gaussian noise.

    Give the columns by index or, for a data frame or a dict, by name.
    """

    columns: Sequence[Hashable]
    sigma: float | None = None
    exchangeable = True

    def __post_init__(self) -> None:
        given: Any = self.columns
        many = isinstance(given, Iterable) and not isinstance(given, str)
        columns = list(map(_as_column, islice(given, MAX_PREDICTORS + 1) if many else [given]))
        if len(columns) > MAX_PREDICTORS:
            raise ValueError(f"columns holds more than the limit of {MAX_PREDICTORS}")
        self._set_with_sigma(columns=tuple(dict.fromkeys(columns)))

    @property
    def _size(self) -> int:
        return len(self.columns)


def _as_column(column: object) -> Hashable:
    if isinstance(column, numbers.Number | np.bool_) or column is None:
        return as_count(column, "a column's index")
    if not isinstance(column, Hashable):
        raise TypeError(f"columns must hold indices or names, not {type(column).__name__}")
    return str(column) if isinstance(column, str) else column


@dataclass(frozen=True, repr=False)
class AR(Regression):
    """y is an intercept plus a combination of its last ``order`` values, plus Gaussian noise.

    In sequential scores, lags from before the start equal the first value. A fit leaves those
    rows out, which is conditional least squares.
    """

    order: int
    sigma: float | None = None
    exchangeable = False

    def __post_init__(self) -> None:
        self._set_with_sigma(order=as_count(self.order, "order"))

    @property
    def _size(self) -> int:
        return self.order

    def _predictors(self, columns: Sequence[str]) -> Sequence[str]:
        return [f"lag {lag}" for lag in range(1, self.order + 1)]

    def _largest(self, columns: Floats, y: float) -> Floats:
        return np.full(self.order, y)
