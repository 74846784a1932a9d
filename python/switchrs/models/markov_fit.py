"""A fitted Markov chain."""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Floats
from .._core import models as core
from .._frames import Labels
from .._summary import Summarised, Summary
from ._family import require_order_for
from ._symbols import Codes, Symbols

if TYPE_CHECKING:
    from .markov import Markov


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

    @property
    def parameters(self) -> dict[tuple[Hashable, ...], dict[Hashable, float]]:
        """For each context that occurred, the probability of each symbol that followed it."""
        order, symbols = self.model.order, np.fromiter(self._index, object)
        table: dict[tuple[Hashable, ...], dict[Hashable, float]] = {}
        if order < len(self._codes):
            windows = np.lib.stride_tricks.sliding_window_view(self._codes, order + 1)
            grams, starts = np.unique(windows, axis=0, return_index=True)
            chances = np.exp(self._scores(self._codes, own=0)[starts + order]).tolist()
            for (*context, symbol), chance in zip(symbols[grams].tolist(), chances, strict=True):
                table.setdefault(tuple(context), {})[symbol] = chance
        return table

    def log_density(self, y: object, x: object = None) -> Any:
        """The log probability of each symbol of ``y``, which continues the fitted sequence."""
        require_order_for(self.model, y)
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
