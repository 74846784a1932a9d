"""The thesis's examples, each a function whose result prints as a summary and has ``plot``."""

__all__ = []
