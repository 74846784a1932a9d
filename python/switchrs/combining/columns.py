"""A combination as named columns, to put beside the table that it came from."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._arrays import Floats
from .result import Combination


def as_columns(out: Combination, experts: Sequence[Hashable]) -> dict[str, Floats]:
    """``prediction``, ``offset`` and ``weight_<expert>``, each followed by its quantile if any.

    Rows that were not predicted have NaN throughout.
    """
    run, scatter = out._run, out._split.scatter
    predictions, offsets, weights = map(scatter, (run.predictions, run.offsets, run.weights))
    outputs = [f"_{label:g}" for label in out.quantiles or range(predictions.shape[1])]
    if len(outputs) == 1:
        outputs = [""]
    sets = outputs if len(outputs) == offsets.shape[1] else [""]
    columns = {f"prediction{label}": predictions[:, q] for q, label in enumerate(outputs)}
    places = {name: place for place, name in enumerate(out.experts)}
    for q, label in enumerate(sets):
        explained = {f"offset{label}": offsets[:, q]}
        explained |= {f"weight_{name}{label}": weights[:, q, places[name]] for name in experts}
        if (skipped := np.isnan(predictions[:, q])).any():
            explained = {name: np.where(skipped, np.nan, own) for name, own in explained.items()}
        columns |= explained
    return columns
