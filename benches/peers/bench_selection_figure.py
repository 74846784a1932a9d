"""Figure 2.3 beside NumPy versions that refit at each n, timed on one run of each column."""

import time

import numpy as np

from harness import Row, best_times
from switchrs import experiments
from switchrs.experiments import _polynomial_selection as figure


def _refitted(setting, y, x):
    """For each n: the residual sums of squares, and a function that scores later rounds."""
    design, sizes = np.polynomial.legendre.legvander(x, setting.degree), setting.degree + 1
    for seen in range(sizes + 1, len(y)):
        triangle = np.linalg.qr(np.c_[design[:seen], y[:seen]], mode="r")
        squares = np.cumsum(triangle[::-1, -1] ** 2)[::-1][1:]

        def score(stop, triangle=triangle, seen=seen):
            whitened = np.linalg.solve(triangle[:-1, :-1].T, design[seen:stop].T).T
            errors = y[seen:stop, None] - np.cumsum(whitened * triangle[:-1, -1], axis=1)
            variance = 1 + np.cumsum(whitened**2, axis=1)
            return np.exp(-(errors**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)

        yield seen, squares, score


def _refitted_singly(setting, y, x):
    """The same, with a least-squares fit for each degree."""
    design, sizes = np.polynomial.legendre.legvander(x, setting.degree), setting.degree + 1
    for seen in range(sizes + 1, len(y)):
        inverses = [np.linalg.pinv(design[:seen, :size]) for size in range(1, sizes + 1)]
        fits = [(inverse, inverse @ y[:seen]) for inverse in inverses]
        squares = np.array([np.sum((y[:seen] - design[:seen, : len(b)] @ b) ** 2) for _, b in fits])

        def score(stop, fits=fits, seen=seen):
            new = design[seen:stop]
            errors = y[seen:stop, None] - np.column_stack([new[:, : len(b)] @ b for _, b in fits])
            variance = 1 + np.column_stack(
                [((new[:, : len(b)] @ inverse) ** 2).sum(axis=1) for inverse, b in fits]
            )
            return np.exp(-(errors**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)

        yield seen, squares, score


class NumpySwitch:
    def __init__(self, models, warm_up):
        self.moving, self.last = np.full(models, 0.5 / models), np.full(models, 0.5 / models)
        for t in range(warm_up):
            self.step(t, 1.0, 1.0)

    def step(self, t, moving, last):
        self.moving *= moving
        self.last *= last
        pool = self.moving.sum()
        mass, rate = pool + self.last.sum(), 1 / (t + 2)
        share = pool / mass * rate * 0.5 / len(self.last)
        self.moving, self.last = self.moving * ((1 - rate) / mass) + share, self.last / mass + share
        return mass


def numpy_run(setting, y, x, refitted):
    """Algorithm 2.2 without the slow switch: each method's choices and densities."""
    sizes, thaws = np.arange(1, setting.degree + 2), sorted({int(1.1**i) - 1 for i in range(80)})
    basic, fast = NumpySwitch(len(sizes), len(sizes) + 1), NumpySwitch(len(sizes), len(sizes) + 1)
    bayes, frozen, choices, densities = np.full(len(sizes), 1 / len(sizes)), [], [], []
    for seen, squares, score in refitted(setting, y, x):
        frozen = frozen or list(score(next(thaw for thaw in thaws if thaw > seen)))
        live, values = score(seen + 1)[0], squares / 2 + sizes * np.array([[1], [np.log(seen) / 2]])
        weights = np.exp(values.min(axis=1, keepdims=True) - values)
        choices.append(
            [
                (basic.moving + basic.last).argmax(),
                fast.last.argmax(),
                bayes.argmax(),
                *weights.argmax(axis=1),
            ]
        )
        mixtures = [bayes @ live, *(weights @ live / weights.sum(axis=1))]
        densities.append(
            [basic.step(seen, live, live), fast.step(seen, frozen.pop(0), live), *mixtures]
        )
        bayes = bayes * live / mixtures[0]
    return choices, np.log(densities)


def _once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def bench_figure():
    peers = {
        "NumPy, refitting each degree": _refitted_singly,
        "NumPy, one QR for all degrees": _refitted,
    }
    ours = best_times(lambda: experiments.polynomial_selection(slow_rounds=0))[0]
    whole = _once(experiments.polynomial_selection)
    for name, refitted in peers.items():
        theirs = 0
        for setting in figure.SETTINGS.values():
            y, x = setting.sample(0, 0)
            own = np.array([run[1][-300:] for run in figure.one_run(setting, y, x, 0).values()])
            truth = -((y - setting.truth(x)) ** 2 + np.log(2 * np.pi)) / 2
            start, found = time.perf_counter(), numpy_run(setting, y, x, refitted)[1]
            theirs += setting.runs * (time.perf_counter() - start)
            np.testing.assert_allclose(truth[-300:] - own, found[-300:].T, atol=1e-4)
        yield Row("Figure 2.3, without the slow switch", name, ours, theirs, 100)
        yield Row("Figure 2.3, where only switchrs runs the slow switch", name, whole, theirs)
