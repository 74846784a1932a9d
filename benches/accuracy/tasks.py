"""The forecasting tasks on which `Auto` was designed, and those held out from its design.

The design list was fixed before anything was measured. Each task is (outcomes, forecasts).
"""

import importlib

import numpy as np
import pandas as pd

# (statsmodels data set, column, season)
DESIGN_SERIES = [
    ("co2", "co2", 52),
    ("elnino", None, 12),
    ("nile", "volume", 1),
    ("sunspots", "SUNACTIVITY", 11),
    ("elec_equip", "STS.M.I7.W.TOVT.NS0016.4.000", 12),
    ("interest_inflation", "Dp", 4),
    *[
        ("macrodata", name, 4)
        for name in ("realgdp", "realinv", "cpi", "tbilrate", "unemp", "infl")
    ],
]
HELD_OUT_SERIES = [
    ("interest_inflation", "R", 4),
    *[("macrodata", name, 4) for name in ("realcons", "realgovt", "realdpi", "m1", "realint")],
    *[("danish_data", name, 4) for name in ("lrm", "ibo")],
]


def load(name, column):
    data = importlib.import_module(f"statsmodels.datasets.{name}").load_pandas().data
    if name == "elnino":
        return data.drop(columns="YEAR").to_numpy().ravel()
    return data.get(column, data.iloc[:, -1]).interpolate().to_numpy(float)


def autoregression(y, order):
    """One-step forecasts from least squares on the past, refitted every tenth round."""
    lags = np.column_stack([np.ones(len(y)), *(np.roll(y, lag + 1) for lag in range(order))])
    forecast = np.roll(y, 1)
    for start in range(4 * order + 4, len(y), 10):
        fit = np.linalg.lstsq(lags[order:start], y[order:start])[0]
        forecast[start : start + 10] = lags[start : start + 10] @ fit
    return forecast


def forecasters(y, season=1, few=False):
    """A series under textbook forecasters: eight of them, or three."""
    past = pd.Series(y).shift()
    seasonal = past.shift(season - 1) if season > 1 else past.rolling(5).median()
    columns = [past, seasonal, past.ewm(alpha=0.3).mean()]
    if not few:
        columns += [
            past + past.diff().ewm(alpha=0.1).mean(),
            past.rolling(12, min_periods=1).mean(),
            past.ewm(alpha=0.7).mean(),
            past.expanding().mean(),
            autoregression(y, 2),
        ]
    start = max(season, 6)
    return y[start:], np.column_stack(columns)[start:]


def wander(rng, shape, memory):
    """Autoregressive noise of unit variance."""
    values = rng.normal(size=shape)
    for row in range(1, len(values)):
        values[row] = memory * values[row - 1] + np.sqrt(1 - memory**2) * values[row]
    return values


def steps(rng, shape, segments):
    """Normal levels that hold for equal segments."""
    levels = rng.normal(size=(segments, *shape[1:]))
    return levels[np.arange(shape[0]) * segments // shape[0]]


def simulated(seed, rounds, experts):
    """Breaks, drifts and heavy tails: in models' errors, and in series under `forecasters`."""
    rng = np.random.default_rng(seed)
    shape, time = (rounds, experts), np.arange(rounds)
    signal = 50 + 10 * np.sin(time / 8) + 5 * wander(rng, rounds, 0.98)

    def noise(size=shape):
        return rng.normal(size=size)

    def models(errors, surprise=None, rows=rounds):
        y = signal + (noise(rounds) if surprise is None else surprise)
        return y[:rows], (signal[:, None] + errors)[:rows]

    skill = np.linspace(0.5, 3, experts)
    leader = (time * 5 // rounds % experts)[:, None] == np.arange(experts)
    volatility = np.exp(0.7 * wander(rng, rounds, 0.97))
    demand = rng.poisson(4, rounds) * (rng.random(rounds) < 0.3)
    return {
        "equal skill": models(noise()),
        "unequal skill": models(noise() * skill),
        "one is right": models(noise() * np.where(np.arange(experts) == 1, 0.05, 2)),
        "short": models(noise() * skill, rows=60),
        "correlated errors": models(noise((rounds, 1)) * skill + 0.5 * noise()),
        "forty models": models(noise((rounds, 4)) @ noise((4, 40)) / 2 + noise((rounds, 40))),
        "the best one changes": models(noise() * np.where(leader, 0.3, 2.5)),
        "biases break": models(2 * steps(rng, shape, 4) + noise()),
        "shared break": models(noise(), noise(rounds) + 3 * (time > 0.6 * rounds)),
        "biases drift": models(2 * wander(rng, shape, 0.99) + 0.5 * noise()),
        "skills drift": models(noise() * np.exp(wander(rng, shape, 0.995))),
        "heavy-tailed outcomes": models(noise() * skill, rng.standard_t(2.5, rounds)),
        "heavy-tailed models": models(rng.standard_t(2.5, shape)),
        "volatility": models(noise() * skill * volatility[:, None], noise(rounds) * volatility),
        "level shifts": forecasters(4 * steps(rng, (rounds,), 8) + noise(rounds)),
        "random walk": forecasters(np.cumsum(rng.standard_t(3, rounds))),
        "drifting season": forecasters(np.sin(time * np.pi / 6) * signal / 9 + noise(rounds), 12),
        "intermittent demand": forecasters(demand.astype(float), 7),
    }


def real(series):
    return {
        f"{column if name in ('macrodata', 'danish_data') else name}, {3 if few else 8}": (
            forecasters(load(name, column), season, few)
        )
        for name, column, season in series
        for few in (False, True)
    }


def design():
    return real(DESIGN_SERIES) | simulated(0, 600, 5)


def held_out():
    tasks = real(HELD_OUT_SERIES)
    for seed, rounds, experts in ((1, 250, 3), (2, 1500, 10)):
        drawn = simulated(seed, rounds, experts)
        tasks |= {f"{name}, seed {seed}": task for name, task in drawn.items()}
    return tasks


def with_gaps(forecasts):
    """A tenth of the forecasts missing at random."""
    return np.where(np.random.default_rng(0).random(forecasts.shape) < 0.1, np.nan, forecasts)


def with_absences(forecasts):
    """The first expert joins after a third of the rounds, and the last is away for a quarter."""
    rounds, forecasts = len(forecasts), forecasts.copy()
    forecasts[: rounds // 3, 0] = forecasts[rounds // 2 : 3 * rounds // 4, -1] = np.nan
    return forecasts


# name: (what happens to the forecasts, block, delay)
CONDITIONS = {
    "as given": (np.asarray, 1, 0),
    "10% missing": (with_gaps, 1, 0),
    "long absences": (with_absences, 1, 0),
    "delay=10": (np.asarray, 1, 10),
    "block=10": (np.asarray, 10, 0),
}
