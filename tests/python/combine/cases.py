"""Histories, rules and losses that the tests of forecast combination share."""

import numpy as np

import switchrs as sw

RULES = [
    sw.rules.Auto(),
    sw.rules.Auto(convex=True),
    sw.rules.MLpol(),
    sw.rules.MLpol(gradient=False),
    sw.rules.BOA(),
    sw.rules.BOA(gradient=False),
    sw.rules.Exponential(sw.Switch(), 0.5),
    sw.rules.Exponential(sw.FixedShare(), 0.5, gradient=True),
]
LOSSES = ["square", "absolute", "percentage", "pinball", "quantiles", "hellinger", "log", "classes"]
FORMULAS = {
    "square": lambda f, y: (f - y) ** 2,
    "absolute": lambda f, y: abs(f - y),
    "percentage": lambda f, y: abs(f - y) / abs(y),
    "pinball": lambda f, y: ((y < f) - 0.8) * (f - y),
    "hellinger": lambda f, y: ((f**0.5 - y**0.5) ** 2 + ((1 - f) ** 0.5 - (1 - y) ** 0.5) ** 2) / 2,
    "log": lambda f, y: -np.log(np.where(y == 1, f, 1 - f)),
}
TIMINGS = [{}, {"block": 7}, {"delay": 5}, {"block": 4, "delay": 3}]


def history(rounds=120, experts=4, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    signal = 20 + 3 * np.sin(np.arange(rounds) / 5)
    errors = rng.normal(size=(rounds, experts)) * np.linspace(0.5, 2, experts)
    forecasts = signal[:, None] + errors + rng.normal(size=experts) / 2
    forecasts[rng.random(forecasts.shape) < gaps] = np.nan
    return signal + rng.normal(size=rounds) / 2, forecasts


def problem(loss, **shape):
    """Outcomes, forecasts and settings for one of LOSSES."""
    y, x = history(**shape)
    chance = 1 / (1 + np.exp(20 - x))
    if loss == "pinball":
        return y, x, {"loss": loss, "quantile": 0.8}
    if loss == "quantiles":
        layers = np.stack([x - 1, x, x + 1], axis=1)
        return y, layers, {"loss": "pinball", "quantile": [0.1, 0.5, 0.9]}
    if loss in ("hellinger", "log"):
        return (y > 20) * 1.0, chance, {"loss": loss}
    if loss == "classes":
        layers = np.stack([(1 - chance) ** 2, 2 * chance * (1 - chance), chance**2], axis=1)
        return np.digitize(y, [19, 21]) * 1.0, layers, {"loss": "log"}
    return y, x, {"loss": loss}


def stream(live, y, forecasts):
    predictions = []
    for row, outcome in zip(forecasts, y, strict=True):
        predictions.append(live.predict(row))
        live.update(outcome)
    return np.array(predictions)


def rmse(y, prediction):
    return np.sqrt(np.mean((y - prediction) ** 2))
