"""Models to choose between with :func:`switchrs.select`.

A class of your own is a model if it has ``log_predictive(y, x=None)``: the log density of each
row, given only the rows before it.
"""

from .histogram import Histogram, HistogramFit
from .markov import Markov
from .markov_fit import MarkovFit
from .refit import Refit, RefitFit
from .regression import AR, Linear, Polynomial
from .regression_fit import RegressionFit

__all__ = [
    "AR",
    "Histogram",
    "HistogramFit",
    "Linear",
    "Markov",
    "MarkovFit",
    "Polynomial",
    "Refit",
    "RefitFit",
    "RegressionFit",
]
