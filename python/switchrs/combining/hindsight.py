"""The best convex mix and the best sequence of experts, in hindsight."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from .._arrays import Floats, Indices
from .._core import combine as _core
from .scoring import Scored, Stream

# Under losses other than square, the mix is fitted to at most about this many rounds.
_MOST_FITTED = 50_000
# Of more experts than this, only the best take part in the mix.
_MOST_MIXED = 1000


class Sequences:
    """The least total loss with so many switches in each series, from the losses piece by piece."""

    def __init__(self, bounds: Indices, experts: int, switches: int) -> None:
        longest = int(np.diff(bounds).max(initial=0))
        self._best = _core.BestSequence(experts, min(switches, longest))
        self._bounds, self._series, self._total = bounds, 0, 0.0

    def extend(self, rounds: Indices, losses: Floats) -> None:
        series = self._bounds.searchsorted(rounds, "right")
        firsts = np.flatnonzero(np.diff(series, prepend=self._series))
        sizes = np.diff(firsts, prepend=0) * losses.shape[1]
        self._total += self._best.extend(losses.ravel(), sizes.tolist())
        self._series = series[-1]

    def finish(self) -> float:
        return self._total + self._best.extend(np.empty(0), [0])


def best_convex(scored: Scored, totals: Floats, rounds: int) -> float:
    """The least total loss of a fixed convex mix for each quantile, averaged over these."""
    best = slice(None) if len(totals) <= _MOST_MIXED else totals.argsort()[:_MOST_MIXED]

    def pieces() -> Iterator[list[Stream]]:
        for piece in scored:
            yield [replace(own, forecasts=own.forecasts[:, best]) for own in piece.streams]

    if scored.loss.name == "square":
        errors = (own.forecasts - own.y[:, None] for (own,) in pieces())
        mixes = [_nearest_to_origin(reduce(np.add, (part.T @ part for part in errors)))]
    else:
        mixes = [_reweighted(own) for own in _sample(pieces(), _MOST_FITTED / rounds)]
    losses = (
        own.losses(own.forecasts @ mix).sum()
        for streams in pieces()
        for own, mix in zip(streams, mixes, strict=True)
    )
    return float(sum(losses)) / len(mixes)


def _sample(pieces: Iterator[list[Stream]], share: float) -> list[Stream]:
    """Each quantile's outcomes and forecasts in about this share of the rounds."""
    rng, parts = np.random.default_rng(0), []
    for streams in pieces:
        drawn = rng.random(len(streams[0].y)) < share
        parts.append([(own.y[drawn], own.forecasts[drawn]) for own in streams])
    joined = (map(np.concatenate, zip(*own, strict=True)) for own in zip(*parts, strict=True))
    return [replace(own, y=y, forecasts=x) for own, (y, x) in zip(streams, joined, strict=True)]


def _reweighted(stream: Stream) -> Floats:
    """Iteratively reweighted least squares, which shortens any step that does not help."""
    y, errors = stream.y[:, None], stream.forecasts - stream.y[:, None]
    weights = np.full(errors.shape[1], 1 / errors.shape[1])
    total = _total(stream, weights)
    for iteration in range(60):
        # Early rounds are smoothed, or weights would stick at the first kink that they meet.
        error = errors @ weights[:, None]
        least = max(0.1 * 0.7**iteration, 1e-7) * abs(error).mean() + 1e-300
        smoothed = np.where(abs(error) < least, np.copysign(least, error), error)
        slopes = stream.loss.slopes(stream.weighting, y + smoothed, y)
        scaled = errors * np.sqrt(abs(slopes) / abs(smoothed))
        target = _nearest_to_origin(scaled.T @ scaled)
        for step in 2.0, 1.0, 0.5, 0.1, 0.01:
            trial = np.maximum(weights + step * (target - weights), 0)
            if (found := _total(stream, trial := trial / trial.sum())) < total:
                weights, total = trial, found
                break
    return weights


def _total(stream: Stream, weights: Floats) -> float:
    # Infinite log loss counts as the largest finite one, so that mixes still compare.
    losses = stream.losses(stream.forecasts @ weights)
    return float(np.where(losses < np.inf, losses, 745).sum())


def _nearest_to_origin(gram: Floats) -> Floats:
    """The convex mix of vectors with the least norm, from their inner products (Wolfe 1976)."""
    weights = np.zeros(len(gram))
    weights[gram.diagonal().argmin()] = 1
    for _ in range(4 * len(gram) + 20):
        pull = gram @ weights
        entering = pull.argmin()
        if pull[entering] >= (1 - 1e-10) * (weights @ pull) or weights[entering] > 0:
            break
        support = np.append(np.flatnonzero(weights), entering)
        weights[support] = _within(gram[np.ix_(support, support)], weights[support])
    return weights


def _within(gram: Floats, weights: Floats) -> Floats:
    """Moves towards the best affine mix, and drops each column whose weight reaches 0."""
    sizes = np.sqrt(gram.diagonal())
    # Unit columns keep one that is far off from swamping the rest.
    cosines = gram / np.outer(sizes, sizes) + 1e-13 * np.eye(len(gram))
    active = np.ones(len(gram), bool)
    while True:
        target = np.zeros(len(gram))
        target[active] = np.linalg.solve(cosines[np.ix_(active, active)], 1 / sizes[active])
        target /= sizes
        target /= target.sum()
        if not (falling := target < 0).any():
            return target
        steps = np.where(falling, weights, np.inf) / np.where(falling, weights - target, 1)
        weights = np.maximum(weights + steps.min() * (target - weights), 0)
        active[steps.argmin()] = False
