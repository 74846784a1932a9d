"""Forecast combination beside numba loops and river, and many series beside one."""

from functools import partial

import numba
import numpy as np
import pandas as pd
import polars as pl
from river import base, ensemble

import switchrs as sw
from harness import race

SIZES = [(3, 100_000), (8, 100_000), (65, 20_000)]
UNTUNED = [(7, 100), (50, 10_000), (1000, 1000)]


def history(rounds, experts):
    rng = np.random.default_rng(experts)
    signal = rng.normal(size=rounds)
    errors = rng.normal(size=(rounds, experts)) * np.linspace(0.5, 2, experts)
    return signal + rng.normal(size=rounds), signal[:, None] + errors


@numba.njit(fastmath=True, error_model="numpy")
def mlpol_loop(y, x, prediction, weights):
    experts, bound = x.shape[1], 1e-300
    regret, variance = np.zeros(experts), np.zeros(experts)
    for t in range(len(y)):
        row, w, total, weighted = x[t], weights[t], 0.0, 0.0
        for k in range(experts):
            w[k] = max(regret[k], 0.0) / (variance[k] + bound)
            total += w[k]
            weighted += w[k] * row[k]
        if total == 0:
            w[:], total, weighted = 1.0, float(experts), row.sum()
        scale = 1 / total
        f = prediction[t] = weighted * scale
        slope = 2 * (f - y[t])
        for k in range(experts):
            w[k] *= scale
            r = slope * (f - row[k])
            regret[k] += r
            variance[k] += r * r
            bound = max(bound, r * r)


@numba.njit(fastmath=True, error_model="numpy")
def boa_loop(y, x, prediction, weights):
    experts = x.shape[1]
    regret, variance, rate = np.zeros(experts), np.zeros(experts), np.ones(experts)
    for t in range(len(y)):
        row, w, total, weighted = x[t], weights[t], 0.0, 0.0
        for k in range(experts):
            w[k] = rate[k] * np.exp(rate[k] * regret[k])
            total += w[k]
            weighted += w[k] * row[k]
        scale = 1 / total
        f = prediction[t] = weighted * scale
        slope = 2 * (f - y[t])
        for k in range(experts):
            w[k] *= scale
            r = slope * (f - row[k])
            variance[k] += r * r
            rate[k] = 1 / np.sqrt(2.2 * variance[k])
            regret[k] += r - rate[k] * r * r


def looped(loop, y, x):
    prediction, weights = np.empty(len(y)), np.empty(x.shape)
    loop(y, x, prediction, weights)
    return prediction


def close(ours, theirs):
    # Rounding differences grow along a run, so only its start is compared.
    np.testing.assert_allclose(ours[:100], theirs[:100], atol=1e-6)


def bench_rules():
    for rule, loop in (sw.rules.MLpol(), mlpol_loop), (sw.rules.BOA(), boa_loop):
        for experts, rounds in SIZES + UNTUNED:
            y, x = history(rounds, experts)
            yield race(
                f"`{type(rule).__name__}`, K = {experts}, T = {rounds:,}",
                lambda y=y, x=x, rule=rule: sw.combine(y, x, rule=rule).prediction,
                "the numba loop",
                lambda y=y, x=x, loop=loop: looped(loop, y, x),
                2 if (experts, rounds) in SIZES else None,
                check=close,
                budget=0.3,
            )


class Given(base.Regressor):
    """An expert whose forecast is already made, so that river's time is all combination."""

    def __init__(self, name):
        self.name = name

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.name]


def streams(rounds, experts):
    y, x = history(rounds, experts)
    names = [f"model {k}" for k in range(experts)]
    rows = [dict(zip(names, row, strict=True)) for row in x.tolist()]
    pairs = list(zip(rows, y.tolist(), strict=True))

    def river(step):
        model = ensemble.EWARegressor([Given(name) for name in names], learning_rate=0.001)
        step(model, pairs)

    return y, x, names, pairs, river


def in_one_call(model, pairs):
    for row, y in pairs:
        model.learn_predict_one(row, y)


def in_two_calls(model, pairs):
    for row, y in pairs:
        model.predict_one(row)
        model.learn_one(row, y)


def bench_auto():
    for experts, rounds in (3, 10_000), (8, 5000), (65, 1000), (250, 300), (1000, 100):
        y, x, _, _, river = streams(rounds, experts)
        yield race(
            f"`Auto`, K = {experts}, T = {rounds:,}",
            lambda y=y, x=x: sw.combine(y, x).prediction,
            "river, `learn_predict_one`",
            lambda river=river: river(in_one_call),
            20 if experts <= 65 else None,
            check=None,
            budget=0.4,
        )


def bench_live():
    for experts, rounds in (3, 5000), (8, 2000), (65, 500), (1000, 50):
        _, _, names, pairs, river = streams(rounds, experts)

        def ours(names=names, pairs=pairs):
            live = sw.Combiner(names)
            for row, y in pairs:
                live.predict(row)
                live.update(y)

        yield race(
            f"`Combiner`, K = {experts}, T = {rounds:,}",
            ours,
            "river, `predict_one` and `learn_one`",
            lambda river=river: river(in_two_calls),
            5 if experts <= 65 else None,
            check=None,
            budget=0.4,
        )


def bench_settings():
    y, x = history(20_000, 8)
    layers = np.stack([x - 1, x, x + 1], axis=1)
    calls = {
        "absolute loss": partial(sw.combine, y, x, "absolute"),
        "three quantiles": partial(sw.combine, y, layers, "pinball", [0.1, 0.5, 0.9]),
        "`block=24`": partial(sw.combine, y, x, block=24),
    }
    for name, call in calls.items():
        floor = "floor: square loss", partial(sw.combine, y, x)
        yield race(f"`Auto`, K = 8, {name}", call, *floor, check=None, budget=0.2)


def bench_series():
    series, rounds, names = 10_000, 200, ["a", "b", "c"]
    y, x = history(series * rounds, len(names))
    days = np.datetime64("2020-01-01", "us") + np.arange(rounds) * np.timedelta64(1, "D")
    ids = np.repeat([f"item_{index}" for index in range(series)], rounds)
    columns = {"unique_id": ids, "ds": np.tile(days, series), "y": y}
    columns |= dict(zip(names, x.T, strict=True))
    # Readers and statsforecast repeat one string object. Separate ones must each be read.
    shared = np.repeat(ids[::rounds].astype(object), rounds)
    frames = {
        "pandas": pd.DataFrame(columns | {"unique_id": shared}),
        "pandas with a string object for each row": pd.DataFrame(columns),
        "polars": pl.DataFrame(columns),
    }
    for name, frame in frames.items():

        def many(threads, frame=frame):
            out = sw.combine("y", names, data=frame, by="unique_id", time="ds", threads=threads)
            return out.prediction

        work = f"{series:,} series of {rounds}, {name}"
        one = "one series of that size, as arrays", lambda: sw.combine(y, x).prediction
        yield race(work, lambda: many(1), *one, 1 / 1.5, check=None)
        yield race(f"{work}, two threads", lambda: many(2), "one thread", lambda: many(1), 1.7)
