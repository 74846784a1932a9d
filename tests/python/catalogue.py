"""Every scheme, for the conformance suite. A new scheme needs one entry in `MAKERS`.

A maker gets a random generator and an order of the experts, and must permute its per-expert
parameters by that order.
"""

import numpy as np

import switchrs as sw

RATES = {
    "constant": lambda rng: float(rng.choice([0.0, 1e-200, 0.01, 0.3, 1.0])),
    "decreasing": lambda rng: sw.rates.Decreasing(),
    "default": lambda rng: None,
    "grid": lambda rng: sw.rates.Grid(
        rng.choice([0.0, 1e-6, 0.1, 0.5, 0.9, 1.0], rng.integers(1, 11))
    ),
    "learn_alpha": lambda rng: sw.rates.LearnAlpha(int(rng.integers(1, 30))),
    "refine_online": lambda rng: sw.rates.RefineOnline(),
    "switching_method": lambda rng: sw.rates.SwitchingMethod(),
}


def distributions(rng, rows, columns):
    """Dense, banded or scattered rows that sum to 1."""
    table = rng.random((rows, columns)) + 0.01
    row, column = np.indices(table.shape)
    kept = [True, abs(row - column) <= 1, rng.random(table.shape) < 0.25][rng.integers(3)]
    table *= kept | (column == np.minimum(row, columns - 1))
    return table / table.sum(axis=1, keepdims=True)


def prior(rng, order):
    return None if rng.random() < 0.3 else distributions(rng, 1, len(order))[0][order]


def ehmm(rng, order):
    if rng.random() < 0.5:
        transition = distributions(rng, len(order), len(order))
        return sw.EHMM(distributions(rng, 1, len(order))[0][order], transition[order][:, order])
    states = rng.choice([1, 2, 3, 6, 13])
    production = distributions(rng, states, len(order))[:, order]
    return sw.EHMM(distributions(rng, 1, states)[0], distributions(rng, states, states), production)


def switch(rng, order):
    def members():
        chosen = (rng.random(len(order)) < 0.6) | (np.arange(len(order)) == 0)
        return None if rng.random() < 0.5 else np.flatnonzero(chosen[order])

    first_round = rng.integers(0, 9, len(order)) * (np.arange(len(order)) > 0) * rng.integers(2)
    theta, rate = rng.choice([0.0, 0.3, 0.5, 1.0]), [0.1, sw.rates.Decreasing()][rng.integers(2)]
    return sw.Switch(prior(rng, order), theta, members(), members(), first_round[order], rate)


RESETS = {
    "share": lambda rng, order, rate: sw.FixedShare(rate, prior(rng, order)),
    "others": lambda rng, order, rate: sw.FixedShare(rate, prior(rng, order), self_switch=False),
    "freezing": lambda rng, order, rate: sw.Freezing(ehmm(rng, order), rate),
    "sleeping": lambda rng, order, rate: sw.Sleeping(ehmm(rng, order), rate),
    "past": lambda rng, order, rate: sw.PastPosteriors(rate, prior(rng, order)),
    "past_learning": lambda rng, order, rate: sw.PastPosteriors(
        rate, ehmm=ehmm(rng, order), sleeping=rng.random() < 0.5
    ),
}


def tracking(reset, rate):
    return lambda rng, order: RESETS[reset](rng, order, RATES[rate](rng))


MAKERS = {
    "bayes": lambda rng, order: sw.Bayes(prior(rng, order)),
    "switch": switch,
    "ehmm": ehmm,
    **{f"{reset}-{rate}": tracking(reset, rate) for reset in RESETS for rate in RATES},
}
MARKOV = [name for name in MAKERS if not name.startswith("past")]


def make(name, seed, experts, order=None):
    return MAKERS[name](np.random.default_rng(seed), np.arange(experts) if order is None else order)


def scores(seed, rounds, experts):
    """Log-likelihoods that are mild or far apart, at times with zeros, and a mask or None."""
    rng = np.random.default_rng([seed, 1])
    loglik = rng.normal(size=(rounds, experts)) * rng.choice([0.3, 3, 40, 2000])
    loglik += rng.choice([0, -500, 900]) * rng.random((rounds, 1))
    loglik[rng.random(loglik.shape) < rng.choice([0, 0, 0.15])] = -np.inf
    if rng.random() < 0.65:
        return loglik, None
    awake = rng.random(loglik.shape) < 0.7
    return np.where(awake, loglik, np.nan), awake
