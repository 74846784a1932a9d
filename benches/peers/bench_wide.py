"""Every feature on inputs that the other benchmarks do not use, through each Python interface.

A row's peer is the fastest other code for the job or, where that is said, switchrs' own floor.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from hmmlearn import _hmmc
from scipy import stats

import loops
import switchrs as sw
from bench_combine import looped, mlpol_loop
from harness import race

race = partial(race, check=None, budget=0.1)
rng = np.random.default_rng(11)


def forms(table):
    """The same numbers as users hold them."""
    names = [f"c{column}" for column in range(table.shape[1])]
    yield "float32", table.astype(np.float32)
    yield "Fortran order", np.asfortranarray(table)
    yield "pandas", pd.DataFrame(table, columns=names)
    yield "polars", pl.DataFrame(table, names)


def hard_scores(rounds, experts):
    loglik = rng.standard_normal((rounds, experts))
    zeros = rng.random(loglik.shape) < 0.6
    zeros[np.arange(rounds), rng.integers(experts, size=rounds)] = False
    yield "60% zero likelihoods", np.where(zeros, -np.inf, loglik), None
    yield "rows 10³ nats apart", loglik * 1000, None
    yield "a fifth absent", loglik, rng.random(loglik.shape) < 0.8


def bench_schemes():
    scheme = sw.FixedShare(0.02)

    def row(name, loglik, awake=None):
        def loop():
            return loops.fixed_share(np.asarray(loglik), 0.02)

        ours = partial(scheme.log_likelihood, loglik, awake, threads=1)
        return race(
            f"FixedShare total, {name}",
            ours,
            "numba loop" + ", no mask" * (awake is not None),
            loop,
            1,
        )

    for shape in [(30, 5), (100, 7), (1237, 13), (10**7, 5), (997, 4099)]:
        yield row("{:,} × {}".format(*shape), rng.standard_normal(shape))
    for experts in (5, 37):
        for name, form in forms(rng.standard_normal((2**21 // experts, experts))):
            yield row(f"{name}, K = {experts}", form)
        for name, loglik, awake in hard_scores(2**21 // experts, experts):
            yield row(f"{name}, K = {experts}", loglik, awake)


def bench_chains():
    for rounds, states in [(100, 3), (20_011, 3), (20_011, 13), (2003, 77)]:
        initial, transition = np.full(states, 1 / states), rng.dirichlet(np.ones(states), states)
        ehmm, loglik = sw.EHMM(initial, transition), rng.standard_normal((rounds, states))
        arrays, size = (initial, transition, loglik), f"{rounds:,} × {states}"
        forward = partial(
            lambda *arrays: _hmmc.forward_scaling(*arrays[:2], np.exp(arrays[2])), *arrays
        )
        yield race(f"EHMM run, {size}", partial(ehmm.run, loglik), "hmmlearn's C++", forward, 1)
        yield race(
            f"EHMM Viterbi, {size}",
            partial(ehmm.viterbi, loglik),
            "hmmlearn's C++",
            partial(_hmmc.viterbi, *arrays),
            1,
        )


def bench_fields():
    """What a run computes on demand, with the run itself."""
    for rounds, experts in [(200_003, 5), (20_011, 37)]:
        loglik, prior = rng.standard_normal((rounds, experts)), np.full(experts, 1 / experts)
        arrays = prior, 0.98 * np.eye(experts) + 0.02 / experts, loglik
        peers = {
            "filtered": lambda a=arrays: _hmmc.forward_scaling(*a[:2], np.exp(a[2])),
            "log_weights": partial(_hmmc.forward_log, *arrays),
        }
        for field, peer in peers.items():

            def ours(field=field, loglik=loglik):
                return getattr(sw.FixedShare(0.02).run(loglik, threads=1), field)

            work = f"FixedShare `run().{field}`, {rounds:,} × {experts}"
            yield race(work, ours, "hmmlearn's C++", peer, 1)


def bench_streams():
    for experts in (3, 37, 1000):
        row = rng.standard_normal(experts)
        weights = np.full(experts, 1 / experts)

        def by_numpy(row, weights=weights):
            row = np.asarray(row)
            given = weights * np.exp(row - row.max())
            weights[:] = 0.98 / given.sum() * given + 0.02 / len(row)

        for name, form in [
            ("array", row),
            ("list", row.tolist()),
            ("float32", row.astype(np.float32)),
        ]:
            update = partial(sw.FixedShare(0.02).start(experts).update, form)
            work = f"`state.update`, {name}, K = {experts}"
            yield race(work, update, "NumPy", partial(by_numpy, form), 1)


def bench_divergence():
    for shape in [(1, 3), (7, 1237), (30_011, 5), (1, 10**7)]:
        p, q = rng.random((2, *shape))
        cases = [("{:,} × {:,}".format(*shape), p, q)]
        if shape == (30_011, 5):
            cases += [(name, a, b) for (name, a), (_, b) in zip(forms(p), forms(q), strict=True)]
            cases.append(
                ("60% zeros", np.where(rng.random(shape) < [0, 0.75, 0.75, 0.75, 0.75], 0, p), q)
            )
        for name, a, b in cases:
            ours = partial(sw.renyi_divergence, a, b, 1.0, threads=1)
            yield race(
                f"Kullback-Leibler, {name}", ours, "SciPy", partial(stats.entropy, a, b, axis=-1), 1
            )


def numba_mlpol(y, forecasts):
    return looped(mlpol_loop, y, np.asarray(forecasts))


def bench_combination():
    for rounds, experts in [(50, 5), (12_347, 13), (10**6, 5), (1009, 301)]:
        y = rng.standard_normal(rounds)
        table = y[:, None] + rng.standard_normal((rounds, experts))
        cases = [(f"{rounds:,} × {experts}", table), *(forms(table) if experts == 13 else ())]
        for name, form in cases:
            ours = partial(sw.combine, y, form, rule=sw.rules.MLpol(), threads=1)
            loop = partial(numba_mlpol, y, form)
            yield race(f"MLpol, {name}", ours, "numba loop", loop, 1)
        if experts == 13:
            gaps = np.where(rng.random(table.shape) < 0.2, np.nan, table)
            sides = [partial(sw.combine, y, form, threads=1) for form in (gaps, table)]
            yield race("Auto, a fifth absent", sides[0], "floor: none absent", sides[1])


def bench_selection():
    from statsmodels.tsa.ar_model import ar_select_order

    lags = [sw.models.AR(order) for order in range(8)]
    for rows in (40, 1237, 200_003):
        y = rng.standard_normal(rows)
        for name, form in [("array", y), ("pandas", pd.Series(y)), ("polars", pl.Series(y))][
            : 3 if rows == 1237 else 1
        ]:
            ours = partial(sw.select, form, lags, threads=1)
            yield race(
                f"AR 0 to 7, {rows:,} rows, {name}",
                ours,
                "statsmodels",
                partial(ar_select_order, y, 7),
                1,
            )


def bench_changes():
    import ruptures

    for rows in (40, 1237, 5003):
        y = rng.standard_normal(rows) + 3 * (np.arange(rows) // 97 % 2)
        pelt = partial(lambda y: ruptures.Pelt().fit_predict(y, 3 * np.log(len(y))), y)
        for name, form in [("array", y), ("pandas", pd.Series(y)), ("polars", pl.Series(y))][
            : 3 if rows == 1237 else 1
        ]:
            yield race(
                f"changepoints, {rows:,} rows, {name}",
                partial(sw.changepoints, form, threads=1),
                "ruptures' Pelt",
                pelt,
                1,
            )
