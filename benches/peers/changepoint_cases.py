"""Simulated series with known changes, and the two scores of van den Burg and Williams (2020)."""

import numpy as np
from scipy.signal import lfilter

MARGIN = 5


def autoregressive(rng, n, memory):
    """Stationary AR(1) noise with unit innovations."""
    return lfilter([1], [1, -memory], rng.normal(size=n + 500))[500:]


def with_outlier(rng, n):
    y = rng.normal(size=n)
    y[rng.integers(n)] += 10 ** rng.uniform(0.7, 4)
    return y


UNCHANGING = {
    "normal": lambda rng, n: rng.normal(size=n),
    "Student's t, 3 degrees": lambda rng, n: rng.standard_t(3, n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "log-normal": lambda rng, n: rng.lognormal(size=n),
    "mostly zeros, like rain": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.3),
    "rounded": lambda rng, n: np.round(rng.normal(0, 0.4, n)),
    "one outlier": with_outlier,
    "noisy line": lambda rng, n: rng.normal(size=n) + np.arange(n) * 10 ** rng.uniform(-3, 1),
    "AR(1), 0.5": lambda rng, n: autoregressive(rng, n, 0.5),
    "AR(1), 0.9": lambda rng, n: autoregressive(rng, n, 0.9),
    "AR(1), 0.99": lambda rng, n: autoregressive(rng, n, 0.99),
    "random walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "AR(1), 0.9, plus noise": lambda rng, n: autoregressive(rng, n, 0.9) + rng.normal(size=n),
    "AR(1), 0.9, with 2% spikes": lambda rng, n: (
        autoregressive(rng, n, 0.9) + rng.normal(0, 12, n) * (rng.random(n) < 0.02)
    ),
    "AR(1), 0.7, t shocks, 4 degrees": lambda rng, n: lfilter([1], [1, -0.7], rng.standard_t(4, n)),
    "moving average of 10": lambda rng, n: np.convolve(rng.normal(size=n + 9), [1] * 10, "valid"),
    "season of 12": lambda rng, n: 3 * np.sin(np.arange(n) * np.pi / 6) + rng.normal(size=n),
    "line in AR(1) noise, 0.7": lambda rng, n: autoregressive(rng, n, 0.7) + 0.2 * np.arange(n),
    "walk with t steps, 5 degrees": lambda rng, n: rng.standard_t(5, n).cumsum(),
    "walk with t steps, 3 degrees": lambda rng, n: rng.standard_t(3, n).cumsum(),
    "walk with t steps, 1.5 degrees": lambda rng, n: rng.standard_t(1.5, n).cumsum(),
    "walk that often rests": lambda rng, n: (rng.standard_t(3, n) * (rng.random(n) < 0.5)).cumsum(),
}


def _layout(rng, segments, shortest, longest):
    """The changes, and the segment of each point."""
    lengths = rng.integers(shortest, longest, segments)
    return np.cumsum(lengths)[:-1], np.repeat(np.arange(segments), lengths)


def _jumps(rng, segments, least, most):
    return np.cumsum(rng.uniform(least, most, segments) * rng.choice([-1, 1], segments))


def steps(rng, least, most, noise, segments=5, lengths=(30, 150)):
    changes, segment = _layout(rng, segments, *lengths)
    return _jumps(rng, segments, least, most)[segment] + noise(rng, len(segment)), changes


def spreads(rng):
    changes, segment = _layout(rng, 4, 50, 150)
    return np.exp(_jumps(rng, 4, 0.7, 1.4))[segment] * rng.normal(size=len(segment)), changes


def bends(rng):
    changes, segment = _layout(rng, 4, 40, 120)
    return _jumps(rng, 4, 0.1, 0.5)[segment].cumsum() + rng.normal(size=len(segment)), changes


def lines(rng):
    """Short trends, half of which begin with a jump."""
    changes, segment = _layout(rng, 3, 8, 30)
    path = _jumps(rng, 3, 0.5, 2)[segment].cumsum()
    path += np.cumsum(rng.normal(0, 8, 3) * (rng.random(3) < 0.5))[segment]
    return path + autoregressive(rng, len(segment), rng.uniform(0, 0.6)), changes


def drifts(rng, longest, growth):
    """Like an economic indicator: smooth growth, whose pace changes now and then."""
    segments = rng.integers(2, 5)
    changes, segment = _layout(rng, segments, max(5, longest // 4), longest)
    memory = rng.uniform(0, 0.8)
    wobble = autoregressive(rng, len(segment), memory) * np.sqrt(1 - memory**2)
    path = (_jumps(rng, segments, 2, 5)[segment] + wobble).cumsum()
    return (np.exp(growth * path / np.ptp(path)) if growth else path), changes


CHANGING = {
    "steps of 1 to 2 deviations": lambda rng: steps(rng, 1, 2, UNCHANGING["normal"]),
    "steps of 2 to 5": lambda rng: steps(rng, 2, 5, UNCHANGING["normal"]),
    "steps every 8 to 25 points": lambda rng: steps(rng, 3, 6, UNCHANGING["normal"], 20, (8, 25)),
    "one step in 20 to 40 points": lambda rng: steps(rng, 3, 6, UNCHANGING["normal"], 2, (10, 20)),
    "steps in t noise": lambda rng: steps(rng, 2, 5, UNCHANGING["Student's t, 3 degrees"]),
    "steps in AR(1) noise, 0.9": lambda rng: steps(rng, 6, 12, UNCHANGING["AR(1), 0.9"]),
    "changes of spread": spreads,
    "bends in a line": bends,
    "short lines with jumps": lines,
    "changes of drift, short": lambda rng: drifts(rng, 28, 0),
    "changes of drift, long": lambda rng: drifts(rng, 140, 0),
    "changes of growth rate": lambda rng: drifts(rng, 100, 2),
    "changes of drift, very short": lambda rng: drifts(rng, 14, 0),
}


def _hits(marked, found):
    unused, hits = set(found), 0
    for mark in sorted(marked):
        nearest = min(sorted(unused), key=lambda place: abs(place - mark), default=None)
        if nearest is not None and abs(nearest - mark) <= MARGIN:
            unused.remove(nearest)
            hits += 1
    return hits


def f1(markings, found):
    """Precision against all markings together, with recall averaged over them."""
    markings, found = [{0, *marked} for marked in markings], {0, *found}
    precision = _hits(set().union(*markings), found) / len(found)
    recall = np.mean([_hits(marked, found) / len(marked) for marked in markings])
    return 2 * precision * recall / (precision + recall)


def covering(markings, found, n):
    """How well each marked segment overlaps its best found one, weighted by length."""
    edges = np.unique([0, *found, n])

    def cover(marked):
        own = np.unique([0, *marked, n])[:, None]
        shared = np.minimum(own[1:], edges[1:]) - np.maximum(own[:-1], edges[:-1])
        spanned = np.maximum(own[1:], edges[1:]) - np.minimum(own[:-1], edges[:-1])
        return (shared / spanned).max(axis=1) @ np.diff(own[:, 0]) / n

    return np.mean([cover(marked) for marked in markings])


def scored_series(dataset):
    """The values and markings of the Turing Change Point Dataset's real series without gaps."""
    return [
        (np.array(series["values"]), list(series["annotations"].values()))
        for name, series in dataset.items()
        if name != "uk_coal_employ" and not name.startswith("quality_control")
    ]
