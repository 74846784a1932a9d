"""Online combination of point, quantile and probability forecasts."""

from .batch import combine
from .comparison import Comparison
from .live import Combiner
from .many import Combiners
from .result import Combination

__all__ = ["Combination", "Combiner", "Combiners", "Comparison", "combine"]
