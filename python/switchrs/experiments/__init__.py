"""The thesis's examples, each a function whose result prints as a summary and has ``plot``."""

from ._learning_experts import learning_experts
from ._rate_regret import rate_regret

__all__ = [
    "learning_experts",
    "rate_regret",
]
