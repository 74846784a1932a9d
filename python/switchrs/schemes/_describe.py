"""The summary that runs and states share."""

import math
from collections.abc import Sequence

import numpy as np

from .._arrays import Floats
from .._summary import Summary

_MOST_ROWS = 10


def bits_of(log_likelihood: float) -> str:
    return f"{0.0 - log_likelihood / math.log(2):,.2f} bits"


def weights_summary(
    title: str, names: Sequence[str] | None, weights: Floats, mean_rate: float | None
) -> Summary:
    """The weightiest experts, in the order of their columns."""
    shown = np.sort(np.argsort(-weights, kind="stable")[:_MOST_ROWS]).tolist()
    rows = [(str(k) if names is None else names[k], f"{weights[k]:.4g}") for k in shown]
    remarks = [] if mean_rate is None else [f"Mean switching rate: {mean_rate:.3g}."]
    if hidden := len(weights) - len(shown):
        remarks.insert(
            0, f"{hidden} more experts have {np.delete(weights, shown).sum():.3g} in all."
        )
    return Summary(title, ("expert", "next weight"), rows, remarks)
