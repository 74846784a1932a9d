"""One round's forecasts in any form, for a live combiner."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _frames
from .._arrays import Floats, as_floats
from .._core import combine as _core
from . import keys


def read(forecasts: Any, core: _core.Combiner) -> tuple[Floats, list[str] | None]:
    """A row of forecasts for each quantile or class, and the names of the columns if any."""
    if isinstance(forecasts, Mapping):
        return _stacked(forecasts, core.loss), [*map(keys.to_text, forecasts)]
    table = as_floats(forecasts, "forecasts")
    if table.ndim not in (1, 2):
        raise ValueError(
            f"forecasts must have one or two dimensions, but its shape is {table.shape}"
        )
    return np.atleast_2d(table), _names(forecasts, core)


def _names(forecasts: object, core: _core.Combiner) -> list[str] | None:
    labels = _frames.Labels.of(forecasts)
    names = labels.index if labels.columns is None else labels.columns
    if names is None or (known := core.names) is None:
        return None
    if labels.columns is None and list(names) == list(range(len(names))) and "0" not in known:
        return None  # A series that was given no index has no names.
    return [*map(keys.to_text, names)]


def _stacked(named: Mapping[Hashable, Any], loss: _core.Loss) -> Floats:
    columns = [_numbers(value, name, loss) for name, value in named.items()]
    sizes = {len(values) for values in columns} - {1}
    if len(sizes) > 1:
        raise ValueError(f"experts must give equally many numbers, but they give {sorted(sizes)}")
    table = np.empty((sizes.pop() if sizes else loss.outputs, len(columns)))
    for place, values in enumerate(columns):
        table[:, place] = values
    return table


def _numbers(value: object, name: Hashable, loss: _core.Loss) -> Floats:
    if isinstance(value, Mapping):
        value = in_order(value, loss.levels or range(loss.classes or len(value)), name)
    values = as_floats(np.nan if value is None else value, f"the forecast of expert {name!r}")
    return values.ravel()


def in_order(parts: Mapping[Any, Any], labels: Sequence[float], expert: Hashable) -> list[Any]:
    """An expert's part for each quantile or class, or None where it has none."""
    if unknown := [label for label in parts if label not in labels]:
        raise ValueError(
            f"expert {expert!r} has a forecast for {unknown[0]!r}, which is none of {list(labels)}"
        )
    return [parts.get(label) for label in labels]
