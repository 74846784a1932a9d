"""The outcomes and the forecasts in a table, for ``combine``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import roles
from .files import Sheet


@dataclass(frozen=True)
class Forecasts:
    experts: dict[str, Any]
    """Each expert's column, or its columns by quantile."""
    ignored: dict[str, str]

    @classmethod
    def of(
        cls, sheet: Sheet, y: str, named: list[str], taken: list[str], saved: list[str]
    ) -> Forecasts:
        """The columns that were named, or else all that can be. ``saved`` names earlier experts."""
        known = {column: name for name in saved if (column := sheet.lookup(name))}
        known |= {name: name for name in saved if name in sheet.names}
        used, ignored = (named, {}) if named else roles.measurements(sheet, [y, *taken], known)
        for name in [] if named else used:
            if name not in known and _is_code(sheet, name, y, used):
                ignored[name] = "whole numbers far from the outcomes"
        return cls({known.get(name, name): name for name in used if name not in ignored}, ignored)

    @property
    def columns(self) -> list[str]:
        parts = (own.values() if isinstance(own, dict) else [own] for own in self.experts.values())
        return [name for own in parts for name in own]

    def as_quantiles(self, levels: Sequence[float]) -> Forecasts:
        """With the ends of intervals as the forecasts, if they cover the levels asked for."""
        found = roles.intervals([*self.columns, *self.ignored])
        chosen = {
            model: ends
            for model, own in found.items()
            if (
                ends := {
                    level: name for level, name in own.items() if level in levels or not levels
                }
            )
        }
        if not chosen or not set(levels) <= {level for own in found.values() for level in own}:
            return self
        used = Forecasts(chosen, {}).columns
        reasons = self.ignored | dict.fromkeys(self.columns, "a point forecast")
        return Forecasts(chosen, {name: why for name, why in reasons.items() if name not in used})


def _is_code(sheet: Sheet, name: str, y: str, others: list[str]) -> bool:
    """In a table of rows that still wait, a forecast with decimals stands in for the outcomes."""
    columns = (sheet.numbers(own) for own in [y, *others])
    scale = next(
        (own for own in columns if own.count() and (own.name == y or (own % 1 != 0).any())), None
    )
    with np.errstate(all="ignore"):
        return scale is not None and roles.is_code(sheet.numbers(name).to_numpy(), scale.to_numpy())
