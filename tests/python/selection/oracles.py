"""Model selection written from the definitions, slowly."""

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp


def markov(symbols, order, letters, prior=1.0):
    grams, contexts, scores = {}, {}, []
    for t in range(len(symbols)):
        if t < order:
            scores.append(1 / letters)
            continue
        gram, context = symbols[t - order : t + 1], symbols[t - order : t]
        hits, total = grams.get(gram, 0), contexts.get(context, 0)
        scores.append((hits + prior) / (total + prior * letters))
        grams[gram], contexts[context] = hits + 1, total + 1
    return np.log(scores)


def powers(x, degree):
    return np.vander(x, degree + 1, increasing=True)


def lags(y, order):
    padded = np.r_[np.full(order, y[0]), y]
    return np.column_stack(
        [np.ones(len(y)), *(padded[order - k : -k] for k in range(1, order + 1))]
    )


def predictive(design, y, new_design, sigma=None):
    """The flat prior's predictive distribution at new rows."""
    inverse = np.linalg.pinv(design)
    mean, inflation = (
        new_design @ inverse @ y,
        np.sqrt(1 + ((new_design @ inverse) ** 2).sum(axis=1)),
    )
    if sigma is not None:
        return stats.norm(mean, sigma * inflation)
    freedom = len(y) - design.shape[1]
    return stats.t(
        freedom, mean, np.linalg.norm(y - design @ inverse @ y) / freedom**0.5 * inflation
    )


def log_marginal(design, y, sigma=None):
    freedom = len(y) - design.shape[1]
    squares = np.linalg.lstsq(design, y)[1][0]
    volume = np.log(np.linalg.svd(design, compute_uv=False)).sum()
    if sigma is not None:
        return -volume - freedom / 2 * np.log(2 * np.pi * sigma**2) - squares / (2 * sigma**2)
    return -volume - freedom / 2 * np.log(np.pi * squares) + gammaln(freedom / 2)


def switch(final, transient, joined=None):
    """Algorithm 2.1 in logs, with uniform priors. Returns the log predictives and the log weights
    of the two bands for each round and the one after. `joined(t)` counts the transient experts."""
    width = transient.shape[1]

    def target(t):
        count = width if joined is None else joined(t)
        return np.where(np.arange(width) < count, -np.log(2 * count), -np.inf)

    last_target = np.full(final.shape[1], -np.log(2 * final.shape[1]))
    last, moving, totals, history = last_target, target(0), [], []
    for t in range(len(final)):
        history.append(np.r_[last, moving])
        last, moving = last + final[t], moving + transient[t]
        totals.append(logsumexp(np.r_[last, moving]))
        pool = logsumexp(moving) - np.log(t + 2) - totals[-1]
        last = np.logaddexp(last - totals[-1], pool + last_target)
        moving = np.logaddexp(moving - totals[-1] + np.log((t + 1) / (t + 2)), pool + target(t + 1))
    return np.array(totals), np.exp([*history, np.r_[last, moving]])
