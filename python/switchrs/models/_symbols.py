"""Text, bytes and other hashable symbols as numbers."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _frames
from .._arrays import as_array

type Codes = NDArray[np.uint32]
_OWN_CODES = 2**21
"""Smaller integers are their own codes, as characters are, so codes can index an array."""


@dataclass(frozen=True)
class Symbols:
    """A sequence in which equal symbols have equal codes."""

    codes: Codes
    symbol: Callable[[int], Hashable]

    @classmethod
    def of(cls, y: object) -> Symbols:
        if isinstance(y, str):
            return cls(np.frombuffer(y.encode("utf-32-le", "surrogatepass"), "<u4"), chr)
        if isinstance(y, bytes | bytearray):
            return cls(np.frombuffer(y, np.uint8).astype(np.uint32), int)
        if isinstance(y, np.ndarray) or _frames.wrap(y) is not None:
            return cls._of_array(y)
        if not isinstance(y, Iterable) or isinstance(y, Set | Mapping):
            raise TypeError(
                f"y must be text, bytes or a sequence of symbols, not {type(y).__name__}"
            )
        return cls._of_list(list(y))

    @classmethod
    def _of_array(cls, y: object) -> Symbols:
        array = as_array(y, "y")
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise ValueError(f"y must be one column, but its shape is {array.shape}")
        array = array.ravel()
        whole = array.dtype.kind in "iu" and array.size and not np.ma.is_masked(array)
        if whole and array.min() >= 0 and array.max() < _OWN_CODES:
            return cls(np.array(array, np.uint32), int)
        return cls._of_list(array.tolist())

    @classmethod
    def _of_list(cls, symbols: list[Any]) -> Symbols:
        try:
            index = {symbol: code for code, symbol in enumerate(dict.fromkeys(symbols))}
        except TypeError as error:
            raise TypeError(f"y must hold hashable symbols: {error}") from None
        codes = np.fromiter(map(index.__getitem__, symbols), np.uint32, len(symbols))
        if (missing := next(filter(_is_missing, index), index)) is not index:
            row = int(np.argmax(codes == index[missing]))
            raise ValueError(f"y is missing at row {row}. Drop that row, or give it a symbol.")
        return cls(codes, list(index).__getitem__)

    def vocabulary(self) -> dict[Hashable, int]:
        """The code of each symbol that occurs."""
        present = np.flatnonzero(np.bincount(self.codes))
        return {self.symbol(code): code for code in present.tolist()}

    def require_within(self, alphabet: Collection[Hashable], advice: str = "") -> None:
        known = set(alphabet)
        if strangers := [code for symbol, code in self.vocabulary().items() if symbol not in known]:
            row = int(np.argmax(np.isin(self.codes, strangers)))
            symbol = self.symbol(int(self.codes[row]))
            raise ValueError(f"y is {symbol!r} at row {row}, which is not in the alphabet{advice}")

    def recoded(self, codes: Mapping[Hashable, int]) -> Codes:
        """The sequence under other codes."""
        vocabulary, table = self.vocabulary(), np.zeros(self.codes.max(initial=0) + 1, np.uint32)
        table[list(vocabulary.values())] = [codes[symbol] for symbol in vocabulary]
        return table.take(self.codes)


def _is_missing(symbol: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA cannot say.
    same = symbol == symbol
    return symbol is None or not isinstance(same, bool | np.bool_) or not same
