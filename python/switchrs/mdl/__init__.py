"""Minimum description length: two-part estimators, universal codes and their conditions.

Code lengths are in nats. A model's code lengths are minus the logs of a prior on it.
"""

from ._codes import (
    Code,
    SequentialCode,
    bayes_code,
    mixture_code,
    multinomial_complexity,
    nml_code,
    plug_in_code,
)
from ._conditions import Check, condition_5_1, kraft, light_tails
from ._lengths import integer_code_length
from ._two_part import Estimate, Resolvability, resolvability, two_part, two_part_countable

__all__ = [
    "Check",
    "Code",
    "Estimate",
    "Resolvability",
    "SequentialCode",
    "bayes_code",
    "condition_5_1",
    "integer_code_length",
    "kraft",
    "light_tails",
    "mixture_code",
    "multinomial_complexity",
    "nml_code",
    "plug_in_code",
    "resolvability",
    "two_part",
    "two_part_countable",
]
