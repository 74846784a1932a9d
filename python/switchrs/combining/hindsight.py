"""One stream of scored forecasts, and its best convex mix in hindsight."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from .._arrays import Bools, Floats
from .._core import combine as _core

# Under losses other than square, the mix is fitted to at most about this many rounds.
_MOST_FITTED = 50_000
# Of more experts than this, only the best take part in the mix.
_MOST_MIXED = 1000


@dataclass(frozen=True, eq=False)
class Stream:
    loss: _core.Loss
    weighting: int
    y: Floats
    forecasts: Floats
    """(T, K), with the mean in place of absent experts."""
    present: Bools
    mean: Floats
    prediction: Floats

    @classmethod
    def of(
        cls, loss: _core.Loss, weighting: int, y: Floats, forecasts: Floats, prediction: Floats
    ) -> Stream:
        present = forecasts == forecasts
        if present.all():
            mean = forecasts @ np.full(forecasts.shape[1], 1 / forecasts.shape[1])
        else:
            mean = np.where(present, forecasts, 0).sum(axis=1) / present.sum(axis=1)
            forecasts = np.where(present, forecasts, mean[:, None])
        return cls(loss, weighting, y, forecasts, present, mean, prediction)

    def losses(self, forecasts: Floats) -> Floats:
        """The losses of (T,) or (T, K) forecasts."""
        if self.loss.name in ("log", "hellinger"):
            forecasts = forecasts.clip(0, 1)  # A mean of probabilities can round to above 1.
        table = forecasts if forecasts.ndim == 2 else forecasts[:, None]
        return self.loss.losses(self.weighting, table, self.y[:, None]).reshape(forecasts.shape)

    def best_convex(self) -> float:
        """The least total loss of a fixed convex mix."""
        forecasts = self.forecasts
        if forecasts.shape[1] > _MOST_MIXED:
            forecasts = forecasts[:, self.losses(forecasts).sum(axis=0).argsort()[:_MOST_MIXED]]
        if self.loss.name == "square":
            parts = (np.array_split(a, 1 + forecasts.size // 2**20) for a in (forecasts, self.y))
            errors = (rows - y[:, None] for rows, y in zip(*parts, strict=True))
            weights = _nearest_to_origin(reduce(np.add, (part.T @ part for part in errors)))
        else:
            sample: slice | Bools = slice(None)
            if len(self.y) > _MOST_FITTED:
                sample = np.random.default_rng(0).random(len(self.y)) < _MOST_FITTED / len(self.y)
            weights = replace(self, y=self.y[sample], forecasts=forecasts[sample])._reweighted()
        return float(self.losses(forecasts @ weights).sum())

    def _reweighted(self) -> Floats:
        """Iteratively reweighted least squares, which halves any step that does not help."""
        errors = self.forecasts - self.y[:, None]
        weights = np.full(errors.shape[1], 1 / errors.shape[1])
        total = self._total(weights)
        for iteration in range(60):
            # Early rounds are smoothed, or weights would stick at the first kink that they meet.
            error = errors @ weights
            least = max(0.1 * 0.7**iteration, 1e-7) * abs(error).mean() + 1e-300
            smoothed = np.where(abs(error) < least, np.copysign(least, error), error)
            moved = self.y + smoothed
            slopes = self.loss.slopes(self.weighting, moved[:, None], self.y[:, None])[:, 0]
            scaled = errors * np.sqrt(abs(slopes) / abs(smoothed))[:, None]
            target = _nearest_to_origin(scaled.T @ scaled)
            for step in 2.0, 1.0, 0.5, 0.1, 0.01:
                trial = np.maximum(weights + step * (target - weights), 0)
                if (found := self._total(trial := trial / trial.sum())) < total:
                    weights, total = trial, found
                    break
        return weights

    def _total(self, weights: Floats) -> float:
        # Infinite log loss counts as the largest finite one, so that mixes still compare.
        losses = self.losses(self.forecasts @ weights)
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
