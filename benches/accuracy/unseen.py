"""Tasks of other kinds than those in `tasks`, as a last check. No constant was chosen on them."""

import numpy as np
import pandas as pd
from river import datasets
from sklearn import ensemble, linear_model, neighbors, tree
from sklearn.datasets import load_diabetes, make_friedman1
from tasks import forecasters, simulated, steps, wander


def column(dataset):
    return np.array([y for _, y in dataset], float)


def polls():
    """A polling average, and five pollsters."""
    return column(polled := datasets.TrumpApproval()), np.array(
        [list(row.values())[1:] for row, _ in polled]
    )


def learners(x, y, trained):
    """Five models that were fitted once, on the first rows."""
    models = [
        linear_model.Ridge(),
        neighbors.KNeighborsRegressor(),
        tree.DecisionTreeRegressor(max_depth=4, random_state=0),
        ensemble.RandomForestRegressor(20, random_state=0),
        ensemble.GradientBoostingRegressor(n_estimators=30, random_state=0),
    ]
    fitted = [model.fit(x[:trained], y[:trained]) for model in models]
    return y[trained:], np.column_stack([model.predict(x[trained:]) for model in fitted])


def real():
    passengers = column(datasets.AirlinePassengers())
    return {
        "polls": polls(),
        "passengers": forecasters(passengers, 12),
        "water flow": forecasters(column(datasets.WaterFlow()), 24),
        "diabetes": learners(*load_diabetes(return_X_y=True), 120),
    }


def invented(seed, rounds, experts):
    rng = np.random.default_rng(seed)
    shape, time = (rounds, experts), np.arange(rounds)

    def noise(size=shape):
        return rng.normal(size=size)

    def around(signal, errors, surprise):
        return signal + surprise, signal[:, None] + errors

    sun = np.maximum(np.sin(time * np.pi / 12), 0) * (2 + np.tanh(wander(rng, rounds, 0.95)))
    growth, level = np.exp(6 * time / rounds), 30 + 4 * wander(rng, rounds, 0.9)
    spikes = rng.exponential(25, rounds) * (rng.random(rounds) < 0.03)
    counts = rng.poisson(np.exp(1 + wander(rng, rounds, 0.95))).astype(float)
    weekend = (time % 7 > 4)[:, None] == (np.arange(experts) % 2 == 0)
    stale = pd.DataFrame(level[:, None] + noise() / 2).where(
        time[:, None] % (1 + 3 * np.arange(experts)) == 0
    )
    x, y = make_friedman1(rounds + 200, noise=1, random_state=seed)
    return {
        "solar": around(sun, sun[:, None] * noise() * 0.2, sun * noise(rounds) * 0.1),
        "growth": around(growth, growth[:, None] * (noise() + noise(experts)) / 20, 0 * growth),
        "price spikes": around(level, noise() + noise((rounds, 1)), spikes + noise(rounds)),
        "returns": around(0 * level, noise() / 5, noise(rounds) * np.exp(level / 8 - 4)),
        "near copies": around(level, noise((rounds, 1)) + noise() / 20, noise(rounds)),
        "weekend specialists": around(level, noise() * np.where(weekend, 0.5, 2), noise(rounds)),
        "wrong gains": around(level, (level - 30)[:, None] * noise(experts) / 3, noise(rounds)),
        "stale models": (level + noise(rounds), stale.ffill().to_numpy()),
        "counts": forecasters(counts, 7),
        "trend breaks": forecasters(np.cumsum(steps(rng, (rounds,), 6)) / 3 + noise(rounds)),
        "concept drift": learners(x, y + (np.arange(len(y)) > rounds / 2) * 8 * x[:, 5], 200),
    }


def unseen():
    tasks = real()
    for seed, rounds, experts in ((11, 300, 4), (12, 2000, 7)):
        tasks |= {f"{name}, {seed}": task for name, task in invented(seed, rounds, experts).items()}
    return tasks | {f"{name}, 13": task for name, task in simulated(13, 800, 6).items()}
