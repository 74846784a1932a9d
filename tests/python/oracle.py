"""Schemes written out from their definitions, as explicit chains over whole states, in logs."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

import switchrs as sw

logsumexp = np.logaddexp.reduce


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, float))


def normalised(weights):
    weights = np.asarray(weights, float)
    return weights / weights.sum() if weights.any() else weights


def angles(level):
    steps = 2**level
    return np.array([0.5, *range(1, steps), steps - 0.5]) / steps * math.pi / 2


def online_level(t):
    return math.floor(0.5 * math.log2(t) + math.log2(math.log2(t + 1))) + 1


def candidate_rates(rate, t):
    """The rates held in round t, counted from 1."""
    match rate:
        case None:
            return 1 / (1 + 2.0 ** np.arange(29, -11, -1))
        case sw.rates.Decreasing():
            return np.array([1 / (t + 1)])
        case sw.rates.Grid():
            return np.array(rate.rates)
        case sw.rates.LearnAlpha():
            level = math.ceil(0.5 * math.log2(rate.horizon * math.pi**2 * (2 - math.sqrt(2))))
            return np.sin(angles(level)) ** 2
        case sw.rates.RefineOnline():
            return np.sin(angles(online_level(t))) ** 2
        case sw.rates.SwitchingMethod():
            return (np.arange(t) + 0.5) / t
    return np.array([rate])


def slot_moves(rate, t):
    """From the slots of round t to those of the next: without a switch, and with one."""
    rates = candidate_rates(rate, t)
    stay = switch = np.eye(len(rates))
    if isinstance(rate, sw.rates.SwitchingMethod):
        stay, switch = np.eye(t, t + 1), np.eye(t, t + 1, 1)
    elif isinstance(rate, sw.rates.RefineOnline) and online_level(t + 1) > online_level(t):
        old, new = angles(online_level(t)), angles(online_level(t + 1))
        near = np.zeros((len(old), len(new)))
        for index, angle in enumerate(new):
            if (same := np.isclose(old, angle, rtol=1e-12)).any():
                near[same, index] = 1
            else:
                near[np.flatnonzero(old < angle)[-1:], index] = 1
                near[np.flatnonzero(old > angle)[:1], index] = 1
        stay = switch = near / near.sum(axis=1, keepdims=True)
    return (1 - rates)[:, None] * stay, rates[:, None] * switch


@dataclass
class Hindsight:
    experts: np.ndarray
    states: np.ndarray
    switches: np.ndarray


class Chain:
    """A whole state is (rate slot, band, hidden state)."""

    def __init__(self, scheme, experts):
        self.scheme, self.rate = scheme, getattr(scheme, "rate", 0.0)
        self.ehmm = scheme if isinstance(scheme, sw.EHMM) else getattr(scheme, "ehmm", None)
        self.prior = normalised(getattr(scheme, "prior", None) or np.ones(experts))
        self.evolve = self.production = np.eye(experts)
        if self.ehmm is not None:
            self.prior, self.evolve = normalised(self.ehmm.initial), self.ehmm.transition
            if self.ehmm.production is not None:
                self.production = self.ehmm.production
        self.size = len(self.prior)
        start = self.bands(0) if isinstance(scheme, sw.Switch) else self.prior
        self.initial = log(np.kron(normalised(np.ones(len(candidate_rates(self.rate, 1)))), start))

    def bands(self, round_):
        scheme, columns = self.scheme, np.arange(self.size)
        joined = self.prior * (np.array(scheme.first_round or 0) <= round_)
        sets = [(scheme.transient, scheme.theta), (scheme.final, 1 - scheme.theta)]
        return np.concatenate(
            [
                mass * normalised(joined * (True if members is None else np.isin(columns, members)))
                for members, mass in sets
            ]
        )

    def moves(self, t):
        """The logs of the move after round t, counted from 1: without a switch, and with one."""
        scheme, size = self.scheme, self.size
        stay, switch = slot_moves(self.rate, t)
        if isinstance(scheme, sw.Switch):
            kept = np.diag(np.repeat([stay[0, 0], 1], size))
            return log(kept), log(np.outer(np.repeat([switch[0, 0], 0], size), self.bands(t)))
        target = np.tile(self.prior, (size, 1))
        if isinstance(scheme, sw.Sleeping):
            target = target @ np.linalg.matrix_power(self.evolve, t)
        elif not getattr(scheme, "self_switch", True):
            if size == 1:
                return log(stay + switch), log(0 * switch)
            target = (1 - np.eye(size)) / (size - 1)
        return log(np.kron(stay, self.evolve)), log(np.kron(switch, target))

    def by_state(self, whole):
        return logsumexp(whole.reshape(-1, self.size), axis=0)

    def by_expert(self, whole):
        return logsumexp(self.by_state(whole)[:, None] + log(self.production), axis=0)

    def likelihoods(self, row, whole):
        return np.resize(logsumexp(log(self.production) + row, axis=1), len(whole))

    def advance(self, whole, t):
        return logsumexp(whole[:, None] + np.logaddexp(*self.moves(t)), axis=0)

    def forward(self, loglik, awake=None):
        """The log predictives, and the log weights of each round and the next."""
        whole, scores, weights, self.history, self.filled = self.initial, [], [], [], []
        for t, row in enumerate(loglik):
            present = np.ones(len(row), bool) if awake is None else awake[t]
            experts = self.by_expert(whole)
            among = np.where(present, experts, -np.inf)
            score, row = 0.0, np.where(present, row, 0.0)
            if np.isfinite(mass := logsumexp(among)):
                experts = among - mass
                score = logsumexp(experts + row)
            filled = np.where(present, row, score) - score if np.isfinite(score) else 0 * present
            scores.append(score)
            weights.append(experts)
            self.history.append(whole)
            self.filled.append(filled)
            whole = whole + self.likelihoods(filled, whole)
            whole = self.advance(whole - logsumexp(whole), t + 1)
        self.last = whole
        return np.array(scores), np.array([*weights, self.by_expert(whole)])

    def smooth(self):
        """After `forward`."""
        value, experts, states, switches = np.zeros(len(self.last)), [], [], []
        for t in reversed(range(len(self.history))):
            whole, row = self.history[t], self.filled[t]
            stay, switch = (logsumexp(move + value, axis=1) for move in self.moves(t + 1))
            likelihoods = self.likelihoods(row, whole)
            value = np.logaddexp(stay, switch) + likelihoods
            total = logsumexp(whole + value)
            states.append(self.by_state(whole + value) - total)
            experts.append(self.by_expert(whole + np.logaddexp(stay, switch)) + row - total)
            switches.append(logsumexp(whole + likelihoods + switch) - total)
        return Hindsight(np.exp(experts[::-1]), np.exp(states[::-1]), np.exp(switches[:0:-1]))

    def best_score(self, states=None):
        """After `forward`: the score of the best path, or of the best through these states."""
        score = self.initial
        for t, row in enumerate(self.filled):
            if t:
                score = (score[:, None] + np.logaddexp(*self.moves(t))).max(axis=0)
            score = score + self.likelihoods(row, score)
            if states is not None:
                score = np.where(np.arange(len(score)) % self.size == states[t], score, -np.inf)
        return score.max()

    def enumerate(self, loglik):
        """The log-likelihood, as the sum over every path."""
        moves = [np.logaddexp(*self.moves(t)) for t in range(1, len(loglik))]
        sizes = [len(self.initial), *(move.shape[1] for move in moves)]
        paths = np.array(list(itertools.product(*map(range, sizes)))).T
        scores = self.initial[paths[0]]
        for t, row in enumerate(loglik):
            scores = scores + self.likelihoods(row, range(sizes[t]))[paths[t]]
            if t:
                scores = scores + moves[t - 1][paths[t - 1], paths[t]]
        return logsumexp(scores)


class PastChain(Chain):
    """Its switches draw from a mean of posteriors, of which each rate keeps its own."""

    def forward(self, loglik, awake=None):
        self.means = np.tile(log(self.prior), (len(candidate_rates(self.rate, 1)), 1))
        return super().forward(loglik, awake)

    def advance(self, whole, t):
        def evolved(table):
            return logsumexp(table[:, :, None] + log(self.evolve), axis=1)

        def moved(move, table):
            return logsumexp(log(move)[:, :, None] + table[:, None, :], axis=0)

        def shares(table):
            mass = logsumexp(table, axis=1, keepdims=True)
            return table - np.where(np.isfinite(mass), mass, 0), mass

        posterior, mass = shares(evolved(whole.reshape(-1, self.size)))
        means = evolved(self.means) if self.scheme.sleeping else self.means
        means = np.logaddexp(means + math.log(t), posterior) - math.log(t + 1)
        stay, switch = slot_moves(self.rate, t)
        self.means, _ = shares(moved(stay + switch, mass + means))
        return np.logaddexp(moved(stay, mass + posterior), moved(switch, mass + means)).ravel()


def chain_of(scheme, experts):
    return (PastChain if isinstance(scheme, sw.PastPosteriors) else Chain)(scheme, experts)
