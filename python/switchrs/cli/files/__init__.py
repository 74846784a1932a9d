"""Tables as people save them: reading, and writing results beside them."""

from .sheet import Sheet
from .source import Source

__all__ = ["Sheet", "Source"]
