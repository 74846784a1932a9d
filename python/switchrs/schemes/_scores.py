"""Users' log-likelihoods and masks, as the core takes them."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bools, as_array, as_floats, as_threads
from .._core import schemes as core
from .._frames import Labels
from .._progress import Progress, reporting
from .._time_index import require_time_order

_FLOAT, _NO_LABELS = np.dtype(np.float64), Labels()


class Scores(NamedTuple):
    """Log-likelihoods with rounds and experts on the last two axes."""

    loglik: NDArray[Any]
    awake: Bools | None
    labels: Labels

    @classmethod
    def of(cls, loglik: object, awake: object) -> Scores:
        if (
            type(loglik) is np.ndarray
            and awake is None
            and loglik.dtype is _FLOAT
            and loglik.flags.aligned
        ):
            return cls(loglik, None, _NO_LABELS)
        if {"chain", "draw"} & set(getattr(loglik, "dims", ())):
            raise ValueError(
                "loglik has chain or draw dimensions, so it holds posterior draws. Those were "
                "fitted to the rows that they score, which always favours the largest model. Row t "
                "must be scored by predictors that had not seen it."
            )
        array = as_array(loglik, "loglik")
        labels = Labels.of(loglik)
        if array.ndim == 2:  # The index of a single row names the experts.
            require_time_order(labels.index, "loglik")
        mask = None if awake is None else as_mask(awake, array.shape, labels.columns)
        if np.ma.is_masked(array):
            shown = ~np.ma.getmaskarray(array)
            mask = shown if mask is None else mask & shown
        return cls(as_floats(array, "loglik", keep_float32=True), mask, labels)

    @property
    def names(self) -> list[str] | None:
        columns = self.labels.columns
        return None if columns is None else [str(column) for column in columns]

    def require_dimensions(self, allowed: Sequence[int], wanted: str) -> None:
        if self.loglik.ndim not in allowed:
            raise ValueError(f"loglik must have the shape {wanted}, not {self.loglik.shape}")

    def take_columns(self, order: Sequence[int]) -> Scores:
        awake = None if self.awake is None else self.awake[..., order]
        return Scores(self.loglik[..., order], awake, _NO_LABELS)

    def feed(
        self,
        call: Callable[..., None],
        start: core.State,
        *outputs: object,
        threads: object = None,
        progress: Progress = None,
    ) -> None:
        """Makes one of the core's calls on every series, from the state ``start``."""
        arrays, limit = (self.loglik, self.awake), as_threads(threads)
        if progress is None:
            return call((start, arrays, limit, None), *outputs)
        with reporting(progress, self.loglik.size // self.loglik.shape[-1]) as listener:
            return call((start, arrays, limit, listener), *outputs)


def names_of(values: object) -> Sequence[Hashable] | None:
    """The names along the last axis of a data frame or series, unless they merely count."""
    labels = Labels.of(values)
    names = labels.columns if labels.columns is not None else labels.index
    if names is None or list(names) == list(range(len(names))):
        return None
    return list(names)


def column_order(given: Sequence[Hashable], wanted: Sequence[Hashable], name: str) -> list[int]:
    """Where each wanted name is among the given ones."""
    found, needed = [str(label) for label in given], [str(label) for label in wanted]
    if found == needed:
        return list(range(len(found)))
    places = {label: place for place, label in enumerate(found)}
    if len(places) != len(found) or sorted(found) != sorted(needed):
        raise ValueError(f"{name} names the experts {found}, but they are {needed}")
    return [places[label] for label in needed]


def as_mask(awake: object, shape: tuple[int, ...], columns: Sequence[Hashable] | None) -> Bools:
    """Truth values, or zeros and ones. Named columns are matched by name."""
    mask = as_array(awake, "awake")
    if mask.shape != shape:
        raise ValueError(f"awake must have the shape {shape}, not {mask.shape}")
    if mask.dtype != np.bool_ or np.ma.isMaskedArray(mask):
        numbers = as_floats(mask, "awake")
        mask = numbers == 1
        if (wrong := ~mask & (numbers != 0)).any():
            place = np.unravel_index(wrong.argmax(), shape)
            where = [int(index) for index in place]
            raise ValueError(f"awake must hold True or False, but awake{where} is {numbers[place]}")
    elif mask.view(np.uint8).max(initial=0) > 1:
        # NumPy takes any byte but 0 for True, and Rust only 1.
        mask = mask.view(np.uint8) != 0
    names = None if columns is None else names_of(awake)
    if columns is None or names is None:
        return mask
    return mask[..., column_order(names, columns, "awake")]
