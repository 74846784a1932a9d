"""Model selection: :func:`select` by one method, and :func:`compare` by all."""

from ._methods import METHODS
from .choice import Choice, select
from .comparison import Comparison, compare
from .forecast import Forecast

__all__ = ["METHODS", "Choice", "Comparison", "Forecast", "compare", "select"]
