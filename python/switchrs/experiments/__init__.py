"""The thesis's examples, each a function whose result prints as a summary and has ``plot``."""

from ._bernoulli_regret import bernoulli_regret
from ._histogram_inconsistency import histogram_inconsistency
from ._histogram_selection import histogram_selection
from ._learning_experts import learning_experts
from ._mdl_convergence import mdl_convergence
from ._normal_location_regret import normal_location_regret
from ._partition_inconsistency import partition_inconsistency
from ._polynomial_selection import polynomial_selection
from ._rate_regret import rate_regret
from ._single_switch import single_switch

__all__ = [
    "bernoulli_regret",
    "histogram_inconsistency",
    "histogram_selection",
    "learning_experts",
    "mdl_convergence",
    "normal_location_regret",
    "partition_inconsistency",
    "polynomial_selection",
    "rate_regret",
    "single_switch",
]
