"""Long tables that the tests of forecast combination share."""

import numpy as np
import pandas as pd

import switchrs as sw
from combine.cases import history

NAMES = ["a", "b", "c", "d"]
LONG = {"by": "id", "time": "ds"}


def day(number):
    return pd.Timestamp("2024-01-01") + pd.to_timedelta(number, "D")


def series(name, rounds, seed):
    y, x = history(rounds, seed=seed, gaps=0.05)
    return pd.DataFrame(x, columns=NAMES).assign(y=y, id=name, ds=day(np.arange(rounds)))


def ragged():
    return pd.concat([series("x", 50, 1), series("y", 1, 2), series("z", 80, 3)], ignore_index=True)


def windows(step, horizon=12):
    """A cross-validation table: each cutoff has forecasts for the next `horizon` days."""
    parts = []
    for seed, name in enumerate("xz"):
        y = history(100, seed=seed)[0]
        for cutoff in range(0, 60, step):
            ahead = np.arange(cutoff + 1, cutoff + 1 + horizon)
            noise = np.random.default_rng(cutoff).normal(size=(horizon, 4))
            frame = pd.DataFrame(y[ahead, None] + noise + np.arange(4), columns=NAMES)
            parts.append(frame.assign(id=name, ds=day(ahead), cutoff=day(cutoff), y=y[ahead]))
    return pd.concat(parts, ignore_index=True)


def predictions(table, **settings):
    return np.asarray(sw.combine("y", NAMES, data=table, **LONG | settings).prediction)
