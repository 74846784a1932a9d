"""Changepoints: restart a learner at every switch, and ask where the switches were."""

from .grouped import ChangepointsBySeries
from .offline import changepoints
from .online import ChangeDetector, Verdicts
from .result import Changepoints, Segment

__all__ = [
    "ChangeDetector",
    "Changepoints",
    "ChangepointsBySeries",
    "Segment",
    "Verdicts",
    "changepoints",
]
