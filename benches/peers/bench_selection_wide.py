"""`select` on data as users hold it, by the other methods, and in prediction."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import statsmodels.api as sm
from scipy import optimize, special, stats
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg

import switchrs as sw
from harness import race
from switchrs.models import AR, Histogram, Linear, Polynomial

race = partial(race, budget=0.2)
random = np.random.default_rng(7)


def _fits(y, x):
    design, y = sm.add_constant(np.asarray(x, float)), np.asarray(y, float)
    return [sm.OLS(y, design[:, :size]).fit() for size in range(1, design.shape[1] + 1)]


def _regression(rows, columns):
    x = random.normal(size=(rows, columns))
    return x[:, 0] - x[:, 2] + 0.3 * random.normal(size=rows), x


def _columns_row(name, y, x, method="switch"):
    models = [Linear(range(size)) for size in range(x.shape[1] + 1)]
    return race(
        f"{method}, 0 to {x.shape[1]} columns, n = {len(y):,}{name}",
        lambda: sw.select(y, models, x, method, threads=1).index,
        "statsmodels' BIC",
        lambda: np.argmin([fit.bic for fit in _fits(y, x)]),
        check=None,
    )


def bench_columns():
    for shape in [(23, 5), (300_007, 5), (2003, 77)]:
        yield _columns_row("", *_regression(*shape))
    y, x = _regression(1237, 13)
    names = [f"c{column}" for column in range(13)]
    yield _columns_row("", y, x)
    yield _columns_row(", float32", y.astype(np.float32), x.astype(np.float32))
    yield _columns_row(", Fortran order", y, np.asfortranarray(x))
    yield _columns_row(", pandas", pd.Series(y), pd.DataFrame(x, columns=names))
    yield _columns_row(", polars", pl.Series(y), pl.DataFrame(x, names))
    for method in ("bic", "loo", "fast_switch"):
        yield _columns_row("", y, x, method)


def bench_bins():
    y, models = random.normal(size=12_347), [Histogram(bins) for bins in range(1, 112)]
    forms = {"rounded": y.round(2), "float32": y.astype(np.float32), "polars": pl.Series(y)}
    for name, form in forms.items():
        ours = partial(sw.select, form, models, threads=1)
        stone = partial(np.histogram_bin_edges, form, "stone")
        yield race(f"1 to 111 bins, n = 12,347, {name}", ours, "NumPy's stone", stone, check=None)


def _mixed_end(weights, parts, mass):
    """Newton's method on a mixture of statsmodels' predictions."""
    means = np.array([part.predicted_mean for part in parts])
    scales, freedom = np.array([part.se_obs for part in parts]), [[part.df] for part in parts]
    return optimize.newton(
        lambda end: weights @ special.stdtr(freedom, (end - means) / scales) - mass,
        weights @ (means + scales * special.stdtrit(freedom, mass)),
        lambda end: weights @ (stats.t.pdf((end - means) / scales, freedom) / scales),
    )


def _prediction_rows(name, own, weights, fits, new):
    def designs():
        powers = np.vander(new, len(fits[-1].params), increasing=True)
        return [(fit, powers[:, : len(fit.params)]) for fit in fits]

    def mean():
        return weights @ [fit.predict(design) for fit, design in designs()]

    def ends():
        parts = [fit.get_prediction(design) for fit, design in designs()]
        if len(parts) == 1:
            return parts[0].conf_int(obs=True).T
        return [_mixed_end(weights, parts, mass) for mass in (0.025, 0.975)]

    work = f"of {name} at {len(new):,} points"
    yield race(f"mean {work}", partial(own.predict, new), "statsmodels", mean)
    yield race(f"interval {work}", partial(own.interval, new), "statsmodels and SciPy", ends)


def bench_prediction():
    x = random.uniform(-1, 1, 1000)
    y = 4 * x**3 - 2 * x + random.normal(size=1000)
    choice = sw.select(y, [Polynomial(degree) for degree in range(11)], x)
    fits = [sm.OLS(y, np.vander(x, size, increasing=True)).fit() for size in range(1, 12)]
    for rows in (10, 20_000):
        new = random.uniform(-1, 1, rows)
        yield from _prediction_rows("a cubic", Polynomial(3).fit(y, x), np.ones(1), fits[3:4], new)
        yield from _prediction_rows("a mixture of 11", choice, choice.posterior, fits, new)
    series = lfilter([1], [1, -0.6, 0.3], random.normal(size=1000))
    ours, peer = AR(2).fit(series), AutoReg(series, 2).fit()
    yield race(
        "interval of AR(2) for 24 steps",
        partial(ours.interval, 24),
        "statsmodels",
        lambda: peer.get_prediction(1000, 1023).conf_int(),
        check=None,
    )
