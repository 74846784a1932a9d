"""How well each method chooses and predicts: ``python benches/selection_quality.py [runs] [seed]``.

For each setting it prints how often a method finds the true model, and its excess log loss on
held-out data: the mean log ratio of the true density to the method's mixture.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats
from scipy.signal import lfilter

import switchrs as sw
from switchrs.models import AR, Histogram, Linear, Polynomial

METHODS = ["switch", "fast_switch", "bayes", "aic", "bic", "loo"]
HELD_OUT = 2000
NORMAL, HEAVY = stats.norm(), stats.t(3)


@dataclass
class Setting:
    """`draw(random, rows)` gives y, x and the true log density of each row."""

    name: str
    rows: int
    models: list
    true: int | None
    draw: Callable
    gaussian: bool = True


def regression(mean, predictors, noise=NORMAL):
    def draw(random, rows):
        x, errors = predictors(random, rows), noise.rvs(rows, random_state=random)
        return mean(x) + errors, x, noise.logpdf(errors)

    return draw


def curve(mean, noise=NORMAL):
    return regression(mean, lambda random, rows: random.uniform(-1, 1, rows), noise)


def linear(coefficients):
    def predictors(random, rows):
        return random.normal(size=(rows, len(coefficients))) + 0.5 * random.normal(size=(rows, 1))

    return regression(lambda x: x @ coefficients, predictors)


def series(ar, ma=(), noise=NORMAL):
    def draw(random, rows):
        errors = noise.rvs(rows + 200, random_state=random)
        y = lfilter([1, *ma], [1, *np.negative(ar)], errors)
        return y[200:], None, noise.logpdf(errors[200:])

    return draw


def density(truth):
    def draw(random, rows):
        y = truth.rvs(size=rows, random_state=random)
        return y, None, truth.logpdf(y)

    return draw


def cubic(x):
    return 1.5 * x**3 - 0.96 * x


def settings():
    degrees, many = [Polynomial(k) for k in range(11)], [Polynomial(k) for k in range(31)]
    nested, orders = [Linear(range(k)) for k in range(16)], [AR(k) for k in range(21)]
    subsets = [Linear([k for k in range(5) if bits >> k & 1]) for bits in range(32)]
    bins = [Histogram(k, (0, 1)) for k in range(1, 51)]
    stairs = stats.rv_histogram(([1, 3, 2, 4], np.linspace(0, 1, 5)))
    for rows in (50, 200, 1000, 5000):
        yield Setting("cubic", rows, degrees, 3, curve(cubic))
        yield Setting("step", rows, many, None, curve(lambda x: np.where(abs(x) < 0.5, 2, -2)))
        yield Setting("Runge's curve", rows, many, None, curve(lambda x: 3 / (1 + 25 * x**2)))
        yield Setting("3 of 15 columns", rows, nested, 3, linear(np.r_[1, 0.5, 0.3, np.zeros(12)]))
        yield Setting("2 of 5, all subsets", rows, subsets, 10, linear([0, 0.6, 0, 0.3, 0]))
        yield Setting("decaying columns", rows, nested, None, linear(np.arange(1, 16) ** -1.5))
        yield Setting("AR(2)", rows, orders, 2, series([0.6, -0.3]))
        yield Setting("MA(1)", rows, orders, None, series([], [0.8]))
        yield Setting("4 bins", rows, bins, 3, density(stairs), gaussian=False)
        yield Setting("Beta(2, 5)", rows, bins, None, density(stats.beta(2, 5)), gaussian=False)
        yield Setting("cubic, t₃ noise", rows, degrees, 3, curve(cubic, HEAVY), gaussian=False)
        yield Setting(
            "AR(2), t₃ noise", rows, orders, 2, series([0.6, -0.3], noise=HEAVY), gaussian=False
        )


def measure(setting, runs, random):
    """Each method's percentage of true models found, and its mean excess log loss."""
    found, excess, rows = np.zeros(len(METHODS)), np.zeros(len(METHODS)), setting.rows
    for _ in range(runs):
        y, x, truth = setting.draw(random, rows + HELD_OUT)
        old, new = (None, None) if x is None else (x[:rows], x[rows:])
        methods = [
            name for name in METHODS if setting.models[0].exchangeable or name != "fast_switch"
        ]
        choices = sw.compare(y[:rows], setting.models, old, methods)
        # All methods but the fast switch mix the same fits, so those score the new rows once.
        fits = choices["switch"]._problem.fits
        scores = np.array([fit.log_density(y[rows:], new) for fit in fits])
        for name, choice in choices.items():
            if name == "fast_switch":
                mixture = choice.log_density(y[rows:], new)
            else:
                mixture = special.logsumexp(scores + special.xlogy(1, choice.posterior)[:, None], 0)
            found[METHODS.index(name)] += choice.index == setting.true
            excess[METHODS.index(name)] += np.mean(truth[rows:] - mixture)
    ran = np.where(np.isin(METHODS, methods), 1 / runs, np.nan)
    return 100 * found * ran, excess * ran


def cells(values, form):
    return " | ".join("" if np.isnan(value) else format(value, form) for value in values)


def main(runs=300, seed=0):
    random, (own, aic, bic) = (
        np.random.default_rng(seed),
        map(METHODS.index, ["switch", "aic", "bic"]),
    )
    results = [(setting, *measure(setting, runs, random)) for setting in settings()]
    results.sort(key=lambda result: [setting.name for setting in settings()].index(result[0].name))
    header = f"| Truth | n | {' | '.join(METHODS)} |\n|---|--:|{'--:|' * len(METHODS)}"
    print(f"True model found, in % of {runs} runs:\n\n{header}")
    for setting, found, _ in results:
        if setting.true is not None:
            print(f"| {setting.name} | {setting.rows} | {cells(found, '.1f')} |")
    header = header.replace(" |\n", " | switch / aic |\n") + "--:|"
    print(f"\nExcess log loss, in thousandths of a nat for each row:\n\n{header}")
    for setting, _, excess in results:
        ratio = excess[own] / excess[aic]
        print(f"| {setting.name} | {setting.rows} | {cells(1000 * excess, '.2f')} | {ratio:.2f} |")
    large = [result for result in results if result[0].gaussian and result[0].rows >= 1000]
    gap = max(found[bic] - found[own] for setting, found, _ in large if setting.true is not None)
    print(f"\nWith Gaussian noise and n ≥ 1,000, switch is at most {gap:.1f} points below BIC.")
    for name, chosen in (("those settings", large), ("all settings", results)):
        ratios = np.array([excess[own] / excess[aic] for _, _, excess in chosen])
        mean = stats.gmean(ratios)
        print(
            f"Excess loss over AIC's, {name}: geometric mean {mean:.3f}, worst {ratios.max():.2f}."
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
