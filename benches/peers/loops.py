"""The loops that a skilled user writes from the formulas, compiled by numba."""

import numba
import numpy as np

# All of fastmath but the promise that there are no infinities.
fast = numba.njit(
    fastmath={"nsz", "arcp", "contract", "afn", "reassoc", "nnan"}, error_model="numpy"
)


@fast
def largest(row):
    top = row[0]
    for k in range(1, len(row)):
        top = max(top, row[k])
    return top


@fast
def bayes(loglik):
    sums = np.zeros(loglik.shape[1])
    for t in range(len(loglik)):
        for k in range(len(sums)):
            sums[k] += loglik[t, k]
    return sums.max() + np.log(np.exp(sums - sums.max()).mean())


@fast
def fixed_share(loglik, rate):
    experts = loglik.shape[1]
    weights, total = np.full(experts, 1 / experts), 0.0
    for t in range(len(loglik)):
        top, mass = largest(loglik[t]), 0.0
        for k in range(experts):
            weights[k] *= np.exp(loglik[t, k] - top)
            mass += weights[k]
        total += top + np.log(mass)
        stay = (1 - rate) / mass
        for k in range(experts):
            weights[k] = stay * weights[k] + rate / experts
    return total


@fast
def switch(loglik):
    experts = loglik.shape[1]
    transient, final, total = np.full(experts, 0.5 / experts), np.full(experts, 0.5 / experts), 0.0
    for t in range(len(loglik)):
        top, moving, settled = largest(loglik[t]), 0.0, 0.0
        for k in range(experts):
            likelihood = np.exp(loglik[t, k] - top)
            transient[k] *= likelihood
            final[k] *= likelihood
            moving += transient[k]
            settled += final[k]
        total += top + np.log(moving + settled)
        scale, rate = 1 / (moving + settled), 1 / (t + 2)
        pool = 0.5 * rate * moving * scale / experts
        for k in range(experts):
            transient[k] = (1 - rate) * scale * transient[k] + pool
            final[k] = scale * final[k] + pool
    return total


@fast
def share_over_rates(loglik, weights, rates):
    """Advances `weights[expert, rate]` in place, with the rates in the inner loop."""
    experts = loglik.shape[1]
    masses, pools, stays = np.empty(len(rates)), np.zeros(len(rates)), np.ones(len(rates))
    total = 0.0
    for t in range(len(loglik)):
        top = largest(loglik[t])
        masses[:] = 0
        for k in range(experts):
            likelihood, row = np.exp(loglik[t, k] - top), weights[k]
            for j in range(len(rates)):
                row[j] = (stays[j] * row[j] + pools[j]) * likelihood
                masses[j] += row[j]
        mass = 0.0
        for j in range(len(rates)):
            mass += masses[j]
        total += top + np.log(mass)
        for j in range(len(rates)):
            # The floor keeps hopeless rates from going subnormal, which would slow the loop.
            alive = masses[j] > 1e-200
            stays[j] = (1 - rates[j]) / mass if alive else 0.0
            pools[j] = rates[j] * masses[j] / (mass * experts) if alive else 0.0
    for k in range(experts):
        weights[k] = stays * weights[k] + pools
    return total


@fast
def dense_forward(loglik, initial, transition, filtered):
    """Writes the filtered probabilities. BLAS does the product where that is faster."""
    states = len(initial)
    weights, total = initial.copy(), 0.0
    for t in range(len(loglik)):
        top, mass, row = largest(loglik[t]), 0.0, filtered[t]
        for k in range(states):
            row[k] = weights[k] * np.exp(loglik[t, k] - top)
            mass += row[k]
        total += top + np.log(mass)
        for k in range(states):
            row[k] /= mass
        product(row, transition, weights)
    return total


@fast
def product(vector, matrix, result):
    if len(vector) >= 24:
        np.dot(vector, matrix, result)
        return
    result[:] = 0
    for i in range(len(vector)):
        for j in range(len(vector)):
            result[j] += vector[i] * matrix[i, j]


@fast
def dense_smooth(loglik, initial, transition, posterior):
    dense_forward(loglik, initial, transition, posterior)
    states, backward = len(initial), np.ascontiguousarray(transition.T)
    value, given = np.ones(states), np.empty(states)
    for t in range(len(loglik) - 1, -1, -1):
        top, mass = largest(loglik[t]), 0.0
        for k in range(states):
            posterior[t, k] *= value[k]
            mass += posterior[t, k]
        norm = 0.0
        for k in range(states):
            posterior[t, k] /= mass
            given[k] = value[k] * np.exp(loglik[t, k] - top)
            norm += given[k]
        for k in range(states):
            given[k] /= norm
        product(given, backward, value)
    return posterior


@fast
def dense_viterbi(loglik, initial, transition, scores):
    """Keeps the scores and not pointers, which lets the inner loop vectorise."""
    rounds, states = loglik.shape
    moves = np.log(transition)
    scores[0] = np.log(initial) + loglik[0]
    for t in range(1, rounds):
        before, now = scores[t - 1], scores[t]
        for j in range(states):
            now[j] = before[0] + moves[0, j]
        for i in range(1, states):
            score = before[i]
            for j in range(states):
                now[j] = max(now[j], score + moves[i, j])
        for j in range(states):
            now[j] += loglik[t, j]
    path, into = np.empty(rounds, np.int64), np.ascontiguousarray(moves.T)
    state = path[-1] = scores[-1].argmax()
    for t in range(rounds - 2, -1, -1):
        best, top = 0, scores[t, 0] + into[state, 0]
        for i in range(1, states):
            if scores[t, i] + into[state, i] > top:
                best, top = i, scores[t, i] + into[state, i]
        state = path[t] = best
    return path


@fast
def drifting_mean(loglik, theta):
    states = loglik.shape[1]
    weights, given, total = np.zeros(states), np.zeros(states + 1), 0.0
    weights[0] = 1
    for t in range(len(loglik)):
        top, mass = largest(loglik[t]), 0.0
        for k in range(states):
            given[k + 1] = weights[k] * np.exp(loglik[t, k] - top)
            mass += given[k + 1]
        total += top + np.log(mass)
        for k in range(states):
            weights[k] = ((1 - theta) * given[k + 1] + theta * given[k]) / mass
        weights[-1] += theta * given[-1] / mass
    return total
