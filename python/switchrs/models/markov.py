"""Markov chains over text, bytes or any hashable symbols."""

from __future__ import annotations

import math
import numbers
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Floats, as_count, as_number
from .._core import models as core
from .._frames import Labels
from .._summary import Summarised, Summary
from ._family import BuiltIn, Family
from ._symbols import Codes, Symbols


class _Chains(Family):
    def __init__(self, models: Sequence[Markov], y: object, x: object) -> None:
        self.models, self.symbols = models, Symbols.of(y)
        self.rows = len(self.symbols.codes)
        for alphabet in {model.alphabet for model in models}:
            if isinstance(alphabet, Collection):
                self.symbols.require_within(alphabet)

    @cached_property
    def core(self) -> core.MarkovChains:
        chains = [(model.order, model._letters, model.concentration) for model in self.models]
        return core.MarkovChains(self.symbols.codes, chains)

    def fits(self) -> list[MarkovFit]:
        vocabulary = self.symbols.vocabulary()
        index = {symbol: code for code, symbol in enumerate(vocabulary)}
        codes = self.symbols.recoded(index)
        return [MarkovFit(model, codes, index) for model in self.models]

    def leave_one_out(self, first: int) -> list[float]:
        return [float(fit._scores(fit._codes, own=1).sum()) for fit in self.fits()]


@dataclass(frozen=True, repr=False)
class Markov(BuiltIn):
    """Predicts each symbol from the ``order`` before it, and the first ``order`` uniformly.

    ``alphabet`` holds the possible symbols, or their number. By default they are those that occur.
    ``concentration`` is the Dirichlet prior's count for each: 1 is Laplace's rule, ½ is Jeffreys'.
    """

    order: int
    alphabet: Collection[Hashable] | int | None = None
    concentration: float = 1.0
    exchangeable = False
    _family = _Chains

    def __post_init__(self) -> None:
        concentration = as_number(self.concentration, "concentration")
        if not 1e-100 <= concentration <= 1e100:
            raise ValueError(f"concentration must be from 1e-100 to 1e100, not {concentration}")
        order, alphabet = as_count(self.order, "order"), _as_alphabet(self.alphabet)
        self._set(order=order, alphabet=alphabet, concentration=concentration)

    def fit(self, y: object, x: object = None) -> MarkovFit:
        """The chain with the counts of all of ``y``."""
        fit: MarkovFit = self._fit(y, x)
        return fit

    @property
    def _size(self) -> int:
        return self.order

    @property
    def _letters(self) -> int | None:
        return len(self.alphabet) if isinstance(self.alphabet, Collection) else self.alphabet


def _as_alphabet(alphabet: object) -> tuple[Hashable, ...] | int | None:
    if alphabet is None:
        return None
    if isinstance(alphabet, numbers.Number) or not isinstance(alphabet, Iterable):
        return as_count(alphabet, "alphabet", least=1)
    if not (symbols := tuple(dict.fromkeys(alphabet))):
        raise ValueError("alphabet is empty")
    return symbols


class MarkovFit(Summarised):
    """A Markov chain with its counts."""

    def __init__(self, model: Markov, codes: Codes, index: dict[Hashable, int]) -> None:
        self.model = model
        self._codes, self._index = codes, index
        self._letters = model._letters or max(len(index), 1)
        if len(index) > self._letters:
            raise ValueError(f"{len(index)} different symbols occur, more than the alphabet holds")

    @property
    def n_parameters(self) -> float:
        """A free probability for each context and each symbol but one."""
        if self.model.order * math.log(self._letters) > 600:
            return math.inf
        return float(self._letters) ** self.model.order * (self._letters - 1)

    @cached_property
    def max_log_likelihood(self) -> float:
        """The log-likelihood under the observed frequencies."""
        grams, contexts = core.markov_counts(self._codes, self.model.order, len(self._codes))
        uniform = (len(self._codes) - len(grams)) * math.log(self._letters)
        return float(np.log(grams / contexts).sum()) - uniform

    @property
    def log_complexity(self) -> float:
        """The log of the NML normaliser, which only order 0 has here."""
        if self.model.order > 0:
            raise AttributeError("log_complexity")
        from ..mdl import multinomial_complexity

        return float(multinomial_complexity(len(self._codes), self._letters))

    def log_density(self, y: object, x: object = None) -> Any:
        """The log probability of each symbol of ``y``, which continues the fitted sequence."""
        new, alphabet = Symbols.of(y), self.model.alphabet
        if alphabet is None:
            new.require_within(self._index, ". Pass alphabet= with every symbol that can occur.")
        elif isinstance(alphabet, Collection):
            new.require_within(alphabet)
        index = {symbol: code for code, symbol in enumerate(self._index | new.vocabulary())}
        if len(index) > self._letters:
            raise ValueError(f"{len(index)} different symbols occur, more than the alphabet holds")
        scores = self._scores(np.concatenate([self._codes, new.recoded(index)]), own=0)
        return Labels.of(y).by_row(scores[len(self._codes) :], "log_density")

    def _scores(self, codes: Codes, own: int) -> Floats:
        """Each symbol's log probability under the fitted counts, less ``own`` of each count."""
        grams, contexts = core.markov_counts(codes, self.model.order, len(self._codes))
        prior = self.model.concentration
        scores = np.full(len(codes), -math.log(self._letters))
        ratios = (grams - own + prior) / (contexts - own + prior * self._letters)
        scores[len(codes) - len(grams) :] = np.log(ratios)
        return scores

    def probabilities(self, context: object = None) -> dict[Hashable, float]:
        """Each symbol's probability after ``context``, or by default after the fitted sequence."""
        order, tail = self.model.order, self._codes
        if context is not None:
            given = Symbols.of(context)
            tail = given.recoded(dict.fromkeys(given.vocabulary(), len(self._index)) | self._index)
        starts = np.arange(len(self._codes) - order if len(tail) >= order else 0)
        for offset, code in enumerate(tail[len(tail) - order :].tolist()):
            starts = starts[self._codes[starts + offset] == code]
        seen = np.bincount(self._codes[starts + order], minlength=len(self._index)).tolist()
        alphabet, prior = self.model.alphabet, self.model.concentration
        counts = dict.fromkeys(alphabet if isinstance(alphabet, Collection) else (), 0)
        counts |= zip(self._index, seen, strict=True)
        total = len(starts) + prior * self._letters
        return {symbol: (count + prior) / total for symbol, count in counts.items()}

    def summary(self) -> Summary:
        """The sizes of the chain and its data."""
        sizes = f"{len(self._codes):,} symbols from an alphabet of {self._letters:,}"
        return Summary(f"{self.model!r} fitted to {sizes}")
