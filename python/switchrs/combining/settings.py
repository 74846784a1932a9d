"""The arguments that `combine` and `Combiner` share."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._arrays import as_count, as_floats
from .._core import combine as _core
from ..rules import Aggregating, Auto, Exponential, Rule
from . import keys

type Quantile = float | Sequence[float] | None
MAX_PENDING = 100_000
_DEFAULT = Auto()


def as_levels(quantile: Quantile) -> list[float] | None:
    if quantile is None:
        return None
    levels = as_floats(quantile, "quantile")
    if levels.ndim > 1:
        raise ValueError(f"quantile must be a number or a list, but its shape is {levels.shape}")
    return [float(level) for level in np.atleast_1d(levels)]


def as_loss(name: str, levels: list[float] | None, classes: int | None = None) -> _core.Loss:
    if not isinstance(name, str):
        raise TypeError(f"loss must be a name such as 'square', not {type(name).__name__}")
    loss = _core.Loss(name, levels or [], classes)
    if name == "pinball" and levels is None:
        raise ValueError("loss='pinball' needs quantile=, such as 0.9 or [0.05, 0.5, 0.95]")
    if name != "pinball" and levels is not None:
        raise ValueError(f"quantiles need loss='pinball', but the loss is {name!r}")
    return loss


def as_rule(rule: object) -> _core.Rule:
    if isinstance(rule := _DEFAULT if rule is None else rule, Rule):
        return rule._rule
    raise TypeError(f"rule must be one of sw.rules, such as sw.rules.MLpol(), not {rule!r}")


def start(
    experts: int | Sequence[Hashable],
    loss: _core.Loss,
    rule: Rule | None,
    block: int,
    delay: int,
    max_pending: int = MAX_PENDING,
) -> _core.Combiner:
    """A combiner that has seen nothing."""
    names = None if isinstance(experts, int) else [keys.to_text(name) for name in experts]
    if isinstance(rule, Exponential | Aggregating) and not isinstance(experts, int):
        rule.scheme._check_order([str(name) for name in experts])
    return _core.Combiner(
        experts if isinstance(experts, int) else len(experts),
        names,
        loss,
        as_rule(rule),
        as_count(block, "block", least=1),
        as_count(delay, "delay"),
        as_count(max_pending, "max_pending", least=1),
    )


def describe(core: _core.Combiner) -> str:
    """A combiner's settings in a few words."""
    loss, (block, delay, _) = core.loss, core.timing
    words = [core.rule.name, f"{loss.name} loss"]
    if loss.levels:
        words[-1] += f" at {', '.join(f'{level:g}' for level in loss.levels)}"
    if loss.classes:
        words[-1] += f" over {loss.classes} classes"
    return ", ".join(words + [f"block={block}"] * (block > 1) + [f"delay={delay}"] * (delay > 0))
