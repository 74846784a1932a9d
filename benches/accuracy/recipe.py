"""The baseline that `Auto` grew from: five members under square loss, with no offset."""

import numba
import numpy as np


@numba.njit(cache=True)
def trusted(x, low, high, outcomes):
    present = ~np.isnan(x)
    reach = 100 * (high - low)
    near = present & (x >= low - reach) & (x <= high + reach)
    return near if outcomes >= 3 and reach > 0 and near.any() else present


@numba.njit(cache=True)
def members(x, on, regret, variance, share, slow, fast):
    mean = x[on].mean()
    spread = np.where(on, x - mean, 0.0)
    potential = np.where(on & (regret > 0), regret / (variance + 1e-300), 0.0)
    mlpol = potential @ spread / potential.sum() if potential.sum() > 0 else 0.0
    shifts = [0.0, mlpol, share @ spread / share[on].sum(), slow @ spread, fast @ spread]
    predictions = mean + np.array(shifts)
    predictions[0] = np.median(x[on])
    return predictions, spread


@numba.njit(cache=True)
def recipe(y, forecasts, block, delay):
    rounds, experts = forecasts.shape
    horizon, prior = block + delay, np.array([1, 1, 1, 1, 0.25]) / 4.25
    regret, variance = np.zeros(experts), np.zeros(experts)
    slow, fast = np.zeros(experts), np.zeros(experts)
    share, trust, start = np.ones(experts), prior.copy(), np.eye(experts) * 3 / experts
    covariance, issued = start.copy(), np.zeros((rounds, 5))
    prediction, losses = np.zeros((2, rounds))
    low, high, largest, scale, t = np.inf, -np.inf, 0.0, 0.0, 0
    for now in range(rounds):
        while (t // block + 1) * block + delay <= now:
            x, z = forecasts[t], y[t]
            on = trusted(x, low, high, t)
            if not on.any():
                t += 1
                continue
            if t >= 3 and scale > 0:
                z = max(z, min(x[on].min(), prediction[t]) - 3 * np.sqrt(scale))
                z = min(z, max(x[on].max(), prediction[t]) + 3 * np.sqrt(scale))
            low, high, losses[t] = min(low, y[t]), max(high, y[t]), (prediction[t] - z) ** 2
            scale = losses[max(0, t - 31) : t + 1].mean()
            s = scale * np.sqrt(horizon)
            if scale > 0:
                f, d = members(x, on, regret, variance + largest, share, slow, fast)
                r = np.where(on, 2 * (f[1] - z) * (f[1] - x), 0.0)
                regret, variance, largest = regret + r, variance + r * r, max(largest, max(r * r))
                share = 0.99 * share + 0.01 * share.mean()
                loss = (x[on] - z) ** 2
                moved = share[on] * np.exp((loss.min() - loss) / (2 * s))
                share[on] = moved * share[on].sum() / moved.sum()
                slow, fast = (1 - 1e-4) * slow, 0.7 * fast
                covariance = (1 - 1e-4) * covariance + 1e-4 * start
                error, g = z - x[on].mean(), covariance @ d
                slow += g * (error - slow @ d) / (d @ g + s)
                covariance -= np.outer(g, g) / (d @ g + s)
                g = 10 / experts * d
                fast += g * (error - fast @ d) / (d @ g + s)
                rate, loss = 0.5 / (t + 1 + horizon), (issued[t] - z) ** 2
                trust = ((1 - rate) * trust + rate * prior) * np.exp((loss.min() - loss) / (4 * s))
                trust /= trust.sum()
            t += 1
        on = trusted(forecasts[now], low, high, t)
        if on.any():
            state = regret, variance + largest, share, slow, fast
            issued[now] = members(forecasts[now], on, *state)[0]
        prediction[now] = trust @ issued[now] if on.any() else np.nan
    return prediction
