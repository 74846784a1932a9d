"""Markov chains over text, bytes or any hashable symbols."""

import numbers
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from .._arrays import as_count, as_number
from .._core import models as core
from ._family import BuiltIn, Family
from ._symbols import Symbols
from .markov_fit import MarkovFit

_MAX_LISTED = 2**21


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
    if not 0 < len(symbols := list(islice(alphabet, _MAX_LISTED + 1))) <= _MAX_LISTED:
        raise ValueError(f"alphabet must list from 1 to {_MAX_LISTED} symbols, or be their number")
    return tuple(dict.fromkeys(symbols))
