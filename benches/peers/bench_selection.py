"""`select` beside numba, statsmodels and NumPy."""

import os
import time
from functools import partial
from pathlib import Path
from pydoc_data.topics import topics

import numba
import numpy as np
import statsmodels.api as sm
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import ar_select_order

import switchrs as sw
from harness import Row, best_times, race, same
from switchrs.models import AR, Histogram, Linear, Markov, Polynomial


@numba.njit(fastmath=True)
def _count(keys, counts, key, shift):
    """The number of earlier visits to `key`: in an array if `shift` is 0, or by open addressing."""
    slot = key
    if shift:
        slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(shift))
        while counts[slot] and keys[slot] != key:
            slot = (slot + 1) & (len(counts) - 1)
        keys[slot] = key
    counts[slot] += 1
    return counts[slot] - 1


@numba.njit(fastmath=True)
def numba_markov(text, orders):
    """Each length of substring is counted once, and serves the next order as its context."""
    code = np.zeros(256, np.int64)
    for byte in text:
        code[byte] = 1
    letters = code.sum()
    code = np.cumsum(code) - 1
    scores, contexts = np.empty((len(text), orders)), np.arange(len(text)).astype(np.int32)
    for order in range(orders):
        size, top, bits = letters ** (order + 1), letters**order, int(np.log2(len(text))) + 1
        shift = 0 if size <= 2**20 else 64 - bits
        keys, counts = (
            np.empty(2**bits if shift else 0, np.int64),
            np.zeros(2**bits if shift else size, np.int32),
        )
        key = last = 0
        for t in range(len(text)):
            key = (key - top * code[text[t - order - 1]] if t > order else key) * letters + code[
                text[t]
            ]
            hits = _count(keys, counts, key, shift) if t >= order else 0
            scores[t, order] = np.log((hits + 1) / (contexts[t] + letters))
            contexts[t], last = last, hits
    return scores


@numba.njit(fastmath=True)
def numba_switch(scores):
    """The scaled forward pass. It returns the total, and the mean weights of the last quarter."""
    rounds, experts = scores.shape
    moving, last = np.full(experts, 0.5 / experts), np.full(experts, 0.5 / experts)
    total, posterior = 0.0, np.zeros(experts)
    for t in range(rounds):
        pool = mass = 0.0
        for k in range(experts):
            likelihood = np.exp(scores[t, k])
            moving[k] *= likelihood
            last[k] *= likelihood
            pool += moving[k]
            mass += moving[k] + last[k]
        total += np.log(mass)
        scale, rate = 1 / mass, 1 / (t + 2)
        share = pool * scale * rate * 0.5 / experts
        for k in range(experts):
            moving[k] = moving[k] * scale * (1 - rate) + share + 1e-200
            last[k] = last[k] * scale + share + 1e-200
            if t >= 3 * rounds // 4:
                posterior[k] += moving[k] + last[k]
    return total, posterior / posterior.sum()


def bench_markov():
    texts = {"Python's documentation": "\n".join(topics.values()).encode()}
    if shared := os.environ.get("SWITCHRS_SHARED"):
        texts["Dorian Gray"] = Path(shared, "data/text/dorian_gray.txt").read_bytes()
    texts["2,000 bytes"] = texts["Python's documentation"][:2000]
    models = [Markov(order) for order in range(5)]
    for name, text in texts.items():
        # The peer floors its weights to stay clear of subnormals, and so gets another code length.
        array = np.frombuffer(text, np.uint8)
        same(sw.select(text, models).scores, numba_markov(array, 5))
        yield race(
            f"Markov orders 0 to 4, {name}",
            lambda text=text: sw.select(text, models, threads=1),
            "numba counting and loop",
            lambda array=array: numba_switch(numba_markov(array, 5)),
            2 if name == "Dorian Gray" else None,
            check=lambda ours, theirs: same(ours.index, theirs[1].argmax()),
        )


def bench_autoregression():
    for rows, most, target in ((200, 7, None), (10**4, 20, 10), (10**6, 20, 10), (10**4, 50, None)):
        y = lfilter([1], [1, -0.6, 0.3, -0.2], np.random.default_rng(0).normal(size=rows))
        models = [AR(order) for order in range(most + 1)]
        # The peer takes many seconds on a million rows, so there it runs just once.
        start, lags = time.perf_counter(), ar_select_order(y, most).ar_lags
        once = time.perf_counter() - start
        calls = [partial(sw.select, y, models, threads=1), partial(ar_select_order, y, most)]
        assert rows == 200 or calls[0]().index == len(lags)
        times = [*best_times(calls[0]), once] if once > 1 else best_times(*calls)
        yield Row(f"AR orders 0 to {most}, n = {rows:,}", "ar_select_order", *times, target)


def _both_orders(work, y, models, x, peer, theirs, targeted, check):
    for order, label, target in (("given", "given order", 2), (None, "shuffled", 0.5)):
        yield race(
            f"{work}, n = {len(y):,}, {label}",
            lambda order=order: sw.select(y, models, x, order=order, threads=1).index,
            peer,
            theirs,
            target if targeted else None,
            check=check,
            budget=0.5,
        )


def _bic_choice(y, designs):
    return np.argmin([sm.OLS(y, design).fit().bic for design in designs])


def bench_regression():
    random = np.random.default_rng(0)
    for rows in (100, 10**3, 10**5):
        x = random.uniform(-1, 1, rows)
        y = 4 * x**3 - 2 * x + 0.3 * random.normal(size=rows)

        def peer(x=x, y=y):
            powers = np.vander(x, 11, increasing=True)
            return _bic_choice(y, (powers[:, : degree + 1] for degree in range(11)))

        models = [Polynomial(degree) for degree in range(11)]
        yield from _both_orders(
            "degrees 0 to 10", y, models, x, "statsmodels' BIC", peer, rows > 100, same
        )
    x = random.normal(size=(3000, 7))
    y, design = x[:, 1] - x[:, 4] + random.normal(size=3000), sm.add_constant(x)
    subsets = [[k for k in range(7) if bits >> k & 1] for bits in range(128)]

    def peer():
        return _bic_choice(y, (design[:, [0, *(k + 1 for k in own)]] for own in subsets))

    models = list(map(Linear, subsets))
    yield from _both_orders(
        "all subsets of 7 columns", y, models, x, "statsmodels' BIC", peer, False, same
    )


def bench_histogram():
    models = [Histogram(bins) for bins in range(1, 101)]
    for rows in (100, 10**3, 10**4, 10**5):
        y = np.random.default_rng(0).beta(2, 3, rows)

        def peer(y=y):
            return np.histogram_bin_edges(y, bins="stone")

        yield from _both_orders(
            "1 to 100 bins",
            y,
            models,
            None,
            "NumPy's stone rule",
            peer,
            rows in (10**3, 10**5),
            None,
        )
