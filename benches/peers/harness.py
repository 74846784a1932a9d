"""Interleaved timing of switchrs and a peer, after checking that they agree."""

import time
from dataclasses import dataclass

import numpy as np

HEADER = "| Work | Peer | switchrs | Peer's time | Speed-up | Target |\n|---|---|--:|--:|--:|--:|"


@dataclass
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None = None

    def __str__(self):
        ratio = self.theirs / self.ours
        target = ""
        if self.target is not None:
            target = f"{self.target:.3g}×" + ("" if ratio >= self.target else ", missed")
        times = f"{_duration(self.ours)} | {_duration(self.theirs)}"
        return f"| {self.work} | {self.peer} | {times} | {ratio:.3g}× | {target} |"


def _duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def best_times(*calls, budget=1.0):
    """Each call's best time in seconds, over turns taken in rotation for about `budget` seconds."""
    best, repeats = [np.inf] * len(calls), [1] * len(calls)
    deadline, turns = time.perf_counter() + budget, 0
    while turns < 3 or time.perf_counter() < deadline:
        for index, call in enumerate(calls):
            start = time.perf_counter()
            for _ in range(repeats[index]):
                call()
            best[index] = min(best[index], (time.perf_counter() - start) / repeats[index])
            repeats[index] = max(1, int(0.002 / best[index]))
        turns += 1
    return best


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-9)


def race(work, ours, peer, theirs, target=None, *, check=same, budget=1.0):
    """One row. `check` gets both answers, and is None where the two sides do different jobs."""
    answers = ours(), theirs()
    if check is not None:
        check(*answers)
    del answers
    return Row(work, peer, *best_times(ours, theirs, budget=budget), target)
