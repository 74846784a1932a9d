"""The thesis's examples, each a function whose result prints as a summary and has ``plot``."""

from ._bernoulli_regret import bernoulli_regret
from ._histogram_inconsistency import histogram_inconsistency
from ._learning_experts import learning_experts
from ._mdl_convergence import mdl_convergence
from ._normal_location_regret import normal_location_regret
from ._partition_inconsistency import partition_inconsistency
from ._rate_regret import rate_regret

__all__ = [
    "bernoulli_regret",
    "histogram_inconsistency",
    "learning_experts",
    "mdl_convergence",
    "normal_location_regret",
    "partition_inconsistency",
    "rate_regret",
]
