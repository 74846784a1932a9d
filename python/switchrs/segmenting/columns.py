"""Changes as named columns, to put beside the table that they came from."""

from typing import Any

import numpy as np

from .grouped import ChangepointsBySeries
from .result import Changepoints


def as_columns(found: Changepoints | ChangepointsBySeries) -> dict[str, Any]:
    """``change`` (1 where a new segment starts), ``probability``, and the fitted values."""
    probability, fitted = found.probability, found.fitted
    change = np.zeros(len(probability), np.int8)
    if isinstance(found, ChangepointsBySeries):
        change[found.rows] = 1
    else:
        order = None if found._split is None else found._split.order
        change[found.locations if order is None else order[found.locations]] = 1
    columns = {"change": change, "probability": probability}
    if not hasattr(fitted, "columns"):
        return columns | {"fitted": fitted}
    return columns | {f"fitted_{name}": fitted[name] for name in fitted.columns}
