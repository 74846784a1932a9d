"""Outcomes and forecasts from arrays, frames, dicts or named columns."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._arrays import Floats, Indices, as_floats
from .._frames import Labels
from .._tables import Table
from .._time_index import require_time_order
from .rows import in_order

type _Reader = Callable[[Any, Hashable], Floats]


@dataclass(frozen=True, eq=False)
class Inputs:
    """Nothing here is a copy, unless the user's numbers were not floats."""

    y: Floats
    forecasts: Floats | list[list[Floats]]
    """(T, Q, K), or each expert's Q columns. Point forecasts have Q = 1."""
    names: Sequence[Hashable] | None
    levels: list[float] | None
    layered: bool
    """Whether the forecasts had an axis of quantiles or classes."""
    labels: Labels

    @property
    def shape(self) -> tuple[int, int]:
        """Q and K."""
        if isinstance(self.forecasts, list):
            return len(self.forecasts[0]), len(self.forecasts)
        return self.forecasts.shape[1], self.forecasts.shape[2]

    def for_core(self, outputs: int) -> Floats | list[Floats]:
        """The forecasts for each of ``outputs``. Point forecasts serve every quantile."""
        if isinstance(self.forecasts, list):
            return [own[q % len(own)] for q in range(outputs) for own in self.forecasts]
        if self.forecasts.shape[1] == outputs:
            return self.forecasts
        return np.broadcast_to(self.forecasts, (len(self.y), outputs, self.shape[1]))

    def layer(self, output: int, rows: slice | Indices) -> Floats:
        """The (T, K) forecasts of one quantile or class in these rows."""
        output %= self.shape[0]
        if isinstance(self.forecasts, list):
            return np.array([own[output][rows] for own in self.forecasts]).T
        return self.forecasts[rows, output]

    def widened(self, names: Sequence[Hashable]) -> Inputs:
        """With absent experts for the names beyond its own."""
        outputs, experts = self.shape
        if len(names) == experts:
            return self
        own = self.forecasts
        columns = own if isinstance(own, list) else [list(layers) for layers in own.T]
        absent = [[_absent(len(self.y))] * outputs] * (len(names) - experts)
        return replace(self, forecasts=columns + absent, names=names)


def from_arrays(y: object, forecasts: object, levels: list[float] | None) -> Inputs:
    if isinstance(y, str):
        raise TypeError("y is a column's name, so data= must give the table")
    outcomes, labels = as_floats(y, "y"), Labels.of(y)
    if outcomes.ndim != 1 and outcomes.shape[1:] != (1,):
        raise ValueError(f"y must have one dimension, but its shape is {outcomes.shape}")
    outcomes = outcomes.reshape(-1)
    require_time_order(labels.index, "y")

    def read(values: object, name: Hashable) -> Floats:
        _require_same_order(labels, Labels.of(values))
        column = as_floats(values, f"the forecasts of expert {name!r}")
        if column.shape != outcomes.shape:
            raise ValueError(f"y has {len(outcomes)} rounds, but {name!r} has shape {column.shape}")
        return column

    if isinstance(forecasts, Mapping):
        return _from_columns(outcomes, forecasts, read, levels, labels)
    array, own = as_floats(forecasts, "forecasts"), Labels.of(forecasts)
    if array.ndim not in (2, 3) or len(array) != len(outcomes):
        raise ValueError(
            f"y has {len(outcomes)} rounds, so forecasts must have the shape ({len(outcomes)}, "
            f"experts), or ({len(outcomes)}, quantiles or classes, experts). It has {array.shape}"
        )
    _require_same_order(labels, own)
    layers = array if array.ndim == 3 else array[:, None]
    labels = labels if own.library is None else own
    return Inputs(outcomes, layers, own.columns, levels, array.ndim == 3, labels)


def from_table(
    y: object, forecasts: object, table: Table, labels: Labels, levels: list[float] | None
) -> Inputs:
    outcomes = table.numbers(y, "y")

    def read(column: object, _: Hashable) -> Floats:
        values = table.numbers(column, "forecasts")
        if column == y:
            raise ValueError(f"column {y!r} holds the outcomes, so it cannot be a forecast")
        return values

    if not isinstance(forecasts, Mapping):
        many = isinstance(forecasts, Iterable) and not isinstance(forecasts, str)
        names = list(forecasts) if many else [forecasts]  # type: ignore[call-overload]
        forecasts = {table.column(name, "forecasts").name: name for name in names}
        if len(forecasts) < len(names):
            raise ValueError("forecasts names a column twice")
    return _from_columns(outcomes, forecasts, read, levels, labels)


def _from_columns(
    y: Floats, experts: Mapping[Any, Any], read: _Reader, levels: list[float] | None, labels: Labels
) -> Inputs:
    """Each expert has one column, or a mapping from quantiles or class numbers to columns."""
    if not experts:
        raise ValueError("there must be at least one expert")
    found = {label for own in experts.values() if isinstance(own, Mapping) for label in own}
    layers = levels or sorted(as_floats(list(found), "the quantiles or classes").tolist())
    if found and levels is None and all(0 < label < 1 for label in layers):
        levels = layers
    elif found and levels is None:
        layers = list(range(len(found)))

    def columns(name: Hashable, own: object) -> list[Floats]:
        if not isinstance(own, Mapping):
            return [read(own, name)] * (len(layers) if found else 1)
        parts = in_order(own, layers, name)
        return [_absent(len(y)) if part is None else read(part, name) for part in parts]

    forecasts = [columns(name, own) for name, own in experts.items()]
    return Inputs(y, forecasts, list(experts), levels, bool(found), labels)


def _absent(rounds: int) -> Floats:
    return np.broadcast_to(np.nan, rounds)


def _require_same_order(first: Labels, second: Labels) -> None:
    """Rows pair up by position, which pandas users would not expect of indexes that differ."""
    a, b = first.index, second.index
    alike = a is not None and b is not None and len(a) == len(b) and a.dtype.kind == b.dtype.kind
    if not alike:
        require_time_order(b, "forecasts")
    elif not a.equals(b):
        raise ValueError(
            "y and forecasts have different indexes. Align them, or pass y.to_numpy() to pair rows "
            "by position"
        )
