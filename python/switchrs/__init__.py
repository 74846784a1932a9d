"""Which of several models or forecasts to trust now.

Logs are natural, and only names that contain ``bits`` are in bits. Indices start at 0.
"""

from ._core import __version__

__all__ = [
    "__version__",
]
