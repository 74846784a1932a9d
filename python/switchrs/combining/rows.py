"""One round's forecasts in any form, for a live combiner."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _frames
from .._arrays import Floats, as_floats
from .._core import combine as _core
from . import keys


def read(core: _core.Combiner, forecasts: object) -> tuple[_core.Combiner, Floats]:
    """The forecasts as (outputs, experts), and the combiner that they fit.

    That is a copy if experts join or if this round tells the number of classes.
    """
    named = _by_name(forecasts, core)
    if named is None:
        row = as_floats(forecasts, "forecasts")
    else:
        core, row = _arranged(core, named)
    loss = core.loss
    if loss.name == "log" and row.ndim == 2 and len(row) > 1 and not (loss.classes or core.rounds):
        loss = _core.Loss("log", [], len(row))
        core = _core.Combiner(core.experts, core.names, loss, core.rule, *core.timing)
    shape = (loss.outputs, core.experts)
    if row.shape != shape and (row.shape != shape[1:] or loss.classes):
        expected = shape if loss.outputs > 1 else shape[1:]
        raise ValueError(f"forecasts must have the shape {expected}, but it has {row.shape}")
    return core, np.ascontiguousarray(np.broadcast_to(row, shape))


def _by_name(forecasts: Any, core: _core.Combiner) -> Mapping[Hashable, Any] | None:
    if isinstance(forecasts, Mapping):
        return forecasts
    labels = _frames.Labels.of(forecasts)
    names = labels.index if labels.columns is None else labels.columns
    if names is None or core.names is None:
        return None
    if len(set(names)) < len(names):
        raise ValueError("forecasts names an expert twice")
    values = as_floats(forecasts, "forecasts")
    if labels.columns is None and list(names) == list(range(len(names))) and "0" not in core.names:
        return None  # A series that was given no index has no names.
    return dict(zip(names, values.T, strict=True))


def _arranged(core: _core.Combiner, named: Mapping[Hashable, Any]) -> tuple[_core.Combiner, Floats]:
    given = {keys.to_text(name): _numbers(value, name, core) for name, value in named.items()}
    names = core.names or list(map(str, range(core.experts)))
    known = set(names)
    if joining := [name for name in given if name not in known]:
        names += joining
        core = core.with_names(names)
    sizes = {len(values) for values in given.values()} - {1}
    if len(sizes) > 1:
        raise ValueError(f"experts must give equally many numbers, but they give {sorted(sizes)}")
    row = np.full((sizes.pop() if sizes else core.loss.outputs, len(names)), np.nan)
    for column, name in enumerate(names):
        row[:, column] = given.get(name, np.nan)
    return core, row


def _numbers(value: object, name: Hashable, core: _core.Combiner) -> Floats:
    if isinstance(value, Mapping):
        loss = core.loss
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
