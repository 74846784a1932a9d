"""A fitted regression."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats, as_count
from .._core import models as core
from .._frames import Labels
from .._summary import Summarised, Summary
from ._columns import Extent, Layout, Source, as_complete
from ._family import UnavailableError, require_order_for
from ._student import Student, centre, interval

if TYPE_CHECKING:
    from .regression import Regression


class RegressionFit(Summarised):
    """A least-squares fit. Its predictions include the uncertainty about its parameters."""

    n_parameters: int
    """The coefficients that the rows determine, plus one if the noise level is unknown."""
    rows: int
    """The number of rows that it was fitted to."""
    sigma: float
    """The noise level: the given one, or the residual standard error."""
    max_log_likelihood: float
    """The log-likelihood of those rows at the best parameters."""

    def __init__(
        self,
        model: Regression,
        fit: core.Fit,
        columns: Sequence[int],
        layout: Layout,
        extent: Extent,
    ) -> None:
        self.model = model
        self._fit, self._layout, self._columns, self._extent = fit, layout, columns, extent
        self.n_parameters, self.rows, self._freedom, self.sigma, self.max_log_likelihood = (
            fit.statistics()
        )

    @property
    def names(self) -> list[str]:
        """The name of each coefficient."""
        columns = [self._layout.name(index) for index in self._columns]
        return ["(intercept)", *self.model._predictors(columns)]

    @property
    def coefficients(self) -> Floats:
        """The intercept, then each power, column or lag, in the units of x and y."""
        return self._fit.coefficients()[0]

    @property
    def standard_errors(self) -> Floats:
        """Infinite for a coefficient that the rows do not determine, which is given as 0."""
        return self._fit.coefficients()[1]

    @property
    def parameters(self) -> dict[str, float]:
        """The coefficients by name."""
        return dict(zip(self.names, self.coefficients.tolist(), strict=True))

    @property
    def _digits(self) -> int:
        """How many digits of the coefficients reproduce the fit: more where large terms cancel."""
        extent = self._extent
        with np.errstate(all="ignore"):
            sizes = self.model._largest(extent.x[list(self._columns)], extent.y)
            terms = np.nansum(abs(self.coefficients) * [1, *sizes])
            lost = np.log10(terms / (extent.spread or extent.y))
        return int(np.clip(5 + np.nan_to_num(lost), 6, 17))

    def predict(self, x: object) -> Any:
        """The mean of y at each row of ``x``. An autoregression takes a number of steps."""
        return mean([1.0], [self], x)

    def interval(self, x: object, level: float = 0.95) -> tuple[Any, Any]:
        """The ends of the central prediction interval for y, with ``x`` as in :meth:`predict`."""
        return interval([1.0], distributions([self], x), level, Labels.of(x))

    def log_density(self, y: object, x: object = None) -> Any:
        """The log density of each new row. For an autoregression, ``y`` continues the series."""
        require_order_for(self.model, y)
        values = as_complete(y, "y")
        table = _read([self], {} if x is None else x, len(values))
        return Labels.of(y).by_row(self._fit.log_density(values, table), "log_density")

    def summary(self) -> Summary:
        """The coefficients with their standard errors."""
        parts, digits = zip(self.names, *self._fit.coefficients(), strict=True), self._digits
        rows = [
            (name, f"{value:.{digits}g}", f"{error:.3g}" if np.isfinite(error) else "undetermined")
            for name, value, error in parts
        ]
        title = f"{self.model!r} fitted to {self.rows:,} rows"
        header = ("term", "coefficient", "standard error")
        return Summary(title, header, rows, [f"Noise level: {self.sigma:.6g}"])


def mean(weights: Sequence[float], fits: Sequence[RegressionFit], x: object) -> Any:
    """The `centre` of a mixture of one family's fits, whose weights sum to 1."""
    if not all(fit.model.exchangeable for fit in fits):
        parts = distributions(fits, x)
        means = np.dot(weights, [part.mean for part in parts])
        return centre(weights, parts, means) if len(fits) > 1 else means
    table = _read(fits, x)
    means = core.mixture_mean(weights, [fit._fit for fit in fits], table)
    if len(fits) > 1:
        leader = fits[weights.index(max(weights))]
        # Quartiles are slow to find, and a mean this near the leader's needs none.
        far = abs(means - core.mixture_mean([1.0], [leader._fit], table)) > leader.sigma / 2
        if far.any():
            parts = _at(fits, np.asfortranarray(table[far]))
            means[far] = centre(weights, parts, means[far])
    return Labels.of(x).by_row(means, "mean")


def distributions(fits: Sequence[RegressionFit], x: object) -> list[Student]:
    """Each of one family's predictions: at the rows of ``x``, or for that many steps."""
    if len({fit.model.exchangeable for fit in fits}) > 1:
        raise UnavailableError("AR predicts steps and the other models rows: use .fitted")
    if not fits[0].model.exchangeable:
        return [Student(*fit._fit.forecast(as_count(x, "steps")), fit._freedom) for fit in fits]
    return _at(fits, _read(fits, x))


def _at(fits: Sequence[RegressionFit], table: Floats) -> list[Student]:
    return [Student(*fit._fit.predict(table), fit._freedom) for fit in fits]


def _read(fits: Sequence[RegressionFit], x: object, rows: int | None = None) -> Floats:
    """The columns of new data that some fit needs."""
    if x is None:
        raise ValueError(f"{fits[0].model!r} needs x, with a row for each prediction")
    source, needed = Source(x), {column for fit in fits for column in fit._columns}
    if needed and not len(source):
        raise ValueError(f"{fits[-1].model!r} needs x, with a row for each value of y")
    return fits[0]._layout.read(source, source.rows() if rows is None else rows, sorted(needed))
