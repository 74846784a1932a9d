"""Changepoints beside ruptures, skchange and fast-bocpd: speed, and tables of accuracy."""

import json
import os
import time
from functools import partial
from pathlib import Path

import numpy as np

import switchrs as sw
from changepoint_cases import CHANGING, UNCHANGING, covering, f1, scored_series
from harness import Row, best_times, race


def _workloads(sizes):
    """Unit noise, on a level that moves by five deviations at each change."""
    for n in sizes:
        lengths = {"no change": n, "10 changes": n // 11 + 1, "a change every 100": 100}
        for name, length in lengths.items():
            y = np.random.default_rng(0).normal(size=n) + 5.0 * (np.arange(n) // length % 2)
            yield f"n = {n:,}, {name}", y, length


def _beside(work, y, peer, theirs, target=None):
    """Peers that take seconds are timed once. The methods differ, so the answers may too."""
    start = time.perf_counter()
    theirs(y)
    once = time.perf_counter() - start
    if once > 0.5:
        return Row(work, peer, *best_times(lambda: sw.changepoints(y), budget=0.1), once, target)
    times = best_times(lambda: sw.changepoints(y), lambda: theirs(y), budget=0.1)
    return Row(work, peer, *times, target)


def _kernel_cpd(y):
    """Optimal changes of mean under BIC's penalty, with the noise estimated from differences."""
    import ruptures

    penalty = np.var(np.diff(y)) * np.log(len(y))
    return ruptures.KernelCPD("linear").fit_predict(y, pen=penalty)[:-1]


def bench_pelt():
    import ruptures

    def pelt(y):
        return ruptures.Pelt("l2").fit_predict(y, pen=2 * np.log(len(y)))

    # Its time is about proportional to n × the length of a segment.
    for work, y, length in _workloads([10**3, 10**5]):
        if len(y) * length <= 10**7:
            yield _beside(work, y, "ruptures Pelt", pelt, 10)


def bench_kernel():
    for work, y, length in _workloads([10**3, 10**5, 10**6]):
        if len(y) * length <= 10**9:
            yield _beside(work, y, "ruptures KernelCPD", _kernel_cpd)


def bench_skchange():
    from skchange.detectors import FPOP, MovingWindow

    detectors = {"FPOP": FPOP(), "MovingWindow, one width": MovingWindow(bandwidth=20)}
    for name, detector in detectors.items():
        detector.fit_predict(np.random.default_rng(0).normal(size=(200, 1)))  # Compiles.
        for work, y, _ in _workloads([10**3, 10**5, 10**6]):
            yield _beside(
                work, y, f"skchange {name}", lambda y, own=detector: own.fit_predict(y[:, None])
            )


def _bocpd():
    from fast_bocpd import BOCPD, ConstantHazard, GaussianNIG

    return BOCPD(GaussianNIG(0.0, 1.0, 1.0, 1.0), ConstantHazard(100), max_run_length=200)


def bench_bocpd():
    for work, y, _ in _workloads([10**3, 10**5]):
        yield _beside(work, y, "fast-bocpd", lambda y: _bocpd().batch_update(y), 5)


def bench_bocpd_long():
    for work, y, _ in _workloads([10**6]):
        yield _beside(work, y, "fast-bocpd", lambda y: _bocpd().batch_update(y), 5)


def bench_online():
    *_, (_, y, _) = _workloads([10**4])
    values = y.tolist()
    calls = {
        "extend": (lambda: sw.ChangeDetector().extend(y), lambda: _bocpd().batch_update(y)),
        "update": (
            lambda: list(map(sw.ChangeDetector().update, values)),
            lambda: list(map(_bocpd().update, values)),
        ),
    }
    for name, (ours, theirs) in calls.items():
        yield race(f"online {name}, n = 10,000", ours, "fast-bocpd", theirs, 5, check=None)


def bench_tables():
    import pandas as pd

    rows = np.arange(2_000_000)
    y = np.random.default_rng(0).normal(size=len(rows)) + 5.0 * (rows // 100 % 2)
    keys = {"integer": rows // 200, "text": (rows // 200).astype(str)}
    for name, key in keys.items():
        frame = pd.DataFrame({"id": key, "ds": rows % 200, "y": y})
        table = partial(sw.changepoints, "y", data=frame, by="id", time="ds")
        one, two, single = best_times(
            partial(table, threads=1),
            partial(table, threads=2),
            lambda: sw.changepoints(y),
            budget=3,
        )
        yield Row(
            f"10,000 series of 200, {name} keys", "one series of that size", one, single, 1 / 1.5
        )
        yield Row("the same on two threads", "one thread", two, one, 1.7)


def bench_small():
    import pandas as pd
    import polars as pl

    for n in (40, 237):
        y = np.random.default_rng(0).normal(size=n) + 5.0 * (np.arange(n) >= n // 2)
        forms = {
            "array": y,
            "float32": y.astype("f4"),
            "pandas": pd.Series(y),
            "polars": pl.Series(y),
        }
        for name, form in forms.items():
            yield _beside(
                f"n = {n}, {name}", form, "ruptures KernelCPD", lambda y: _kernel_cpd(np.asarray(y))
            )


def _ours(y):
    return sw.changepoints(y).locations


def _line(*cells):
    return f"| {' | '.join(cells)} |"


def bench_accuracy():
    rng, finders, sizes = np.random.default_rng(2024), (_ours, _kernel_cpd), (50, 500, 5000)
    yield "\n" + _line("Noise", *(f"n = {n:,}" for n in sizes), "ruptures, n = 500")
    yield "|---|--:|--:|--:|--:|"
    for name, make in UNCHANGING.items():
        runs = [*((_ours, n) for n in sizes), (_kernel_cpd, 500)]
        alarms = [[len(find(make(rng, n))) > 0 for _ in range(200)] for find, n in runs]
        yield _line(name, *(f"{share:.1%}" for share in np.mean(alarms, axis=1)))
    yield "\n| Changes | switchrs | ruptures |\n|---|--:|--:|"
    for name, make in CHANGING.items():
        cases = [make(rng) for _ in range(100)]
        yield _line(
            name, *(_scores(find, [(y, [marks]) for y, marks in cases]) for find in finders)
        )
    stairs = np.repeat(5.0 * np.arange(200), 100)
    counts = [len(_ours(stairs + rng.normal(size=len(stairs)))) for _ in range(100)]
    yield f"\nChanges in 100 staircases, and how often: {np.unique(counts, return_counts=True)}"


def bench_real_series():
    if "SWITCHRS_SHARED" in os.environ:
        path = Path(os.environ["SWITCHRS_SHARED"], "data/changepoints/tcpd.json")
        series = scored_series(json.loads(path.read_text("utf-8")))
        yield f"\nTuring Change Point Dataset: {_scores(_ours, series)}"


def _scores(find, series):
    found = [(marks, find(y), len(y)) for y, marks in series]
    scores = np.mean([(f1(marks, own), covering(marks, own, n)) for marks, own, n in found], axis=0)
    return "{:.3f} / {:.3f}".format(*scores)


def bench_merging():
    rng = np.random.default_rng(2024)
    cases = [make(rng) for make in CHANGING.values() for _ in range(20)]
    exact = [sw.changepoints(y, starts=len(y)) for y, _ in cases]
    total = sum(true.probability.sum() for true in exact)
    yield "\n" + _line("Starts", "Same locations", "Probability moved", "F1 against the truth")
    yield "|--:|--:|--:|--:|"
    for starts in (8, 16, 32, 64, "all"):
        found = exact if starts == "all" else [sw.changepoints(y, starts=starts) for y, _ in cases]
        pairs = list(zip(found, exact, strict=True))
        same = np.mean([np.array_equal(own.locations, true.locations) for own, true in pairs])
        moved = sum(np.abs(own.probability - true.probability).sum() for own, true in pairs) / 2
        scores = [f1([case[1]], own.locations) for case, own in zip(cases, found, strict=True)]
        yield _line(str(starts), f"{same:.0%}", f"{moved / total:.1%}", f"{np.mean(scores):.3f}")
