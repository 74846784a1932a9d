"""Whether the rows are shuffled, and the canonical order that the shuffles start from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import as_count
from ..models import Refit
from ..models._custom import name_of
from ..models._family import Family


def count_shuffles(models: Sequence[Any], rows: int, order: object, wanted: object) -> int:
    """The number of shuffles, or 0 for the given order."""
    if order is not None and not (isinstance(order, str) and order == "given"):
        raise ValueError(f'order must be None or "given", but it is {order!r}')
    ordered = [model for model in models if not getattr(model, "exchangeable", False)]
    if wanted is not None and (order or ordered):
        cause = 'order="given"' if order else f"{name_of(ordered[0])}, which is not exchangeable"
        raise ValueError(f"shuffles cannot be combined with {cause}")
    if wanted is not None:
        return as_count(wanted, "shuffles", least=1)
    if order or ordered:
        return 0
    if any(isinstance(model, Refit) for model in models):
        return 1
    return 64 if rows <= 200 else 16 if rows <= 10_000 else 4


def canonical_order(families: Sequence[Family]) -> NDArray[np.intp]:
    """The rows by y and then by x: an order that depends neither on theirs nor on any units."""
    keys = [family.sort_keys() for family in families]
    if not keys[0][0]:
        return np.arange(families[0].rows)
    (y, *other_y), x = keys[0][0], [column for _, columns in keys for column in columns]
    rows = np.argsort(y)
    same = y[rows[1:]] == y[rows[:-1]]
    if (other_y or x) and same.any():
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        ties = rows[tied]
        columns = [y, *other_y, *_by_likeness(x, y)]
        rows[tied] = ties[np.lexsort([column[ties] for column in reversed(columns)])]
    return rows


def _by_likeness(columns: Sequence[NDArray[Any]], y: NDArray[Any]) -> list[NDArray[Any]]:
    """The columns in an order that does not depend on the one they came in."""

    def correlation(column: NDArray[Any]) -> float:
        with np.errstate(all="ignore"):
            return float(np.nan_to_num(np.corrcoef(_unit(column), _unit(y))[0, 1]).round(7))

    return sorted(columns, key=correlation) if len(columns) > 1 else list(columns)


def _unit(column: NDArray[Any]) -> Any:
    return column / np.abs(column).max()
