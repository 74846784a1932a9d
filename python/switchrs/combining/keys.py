"""Names and keys as text that a checkpoint can hold. Equal keys get equal text."""

import datetime
import numbers
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np


def to_text(key: object) -> str:
    """A key as a Python literal, in which a dict marks a type that has no literal."""
    kind = type(key)
    return repr(key if kind is str or kind is int else _literal(key))


@lru_cache(maxsize=4096)
def from_text(text: str) -> Hashable:
    """The key that `to_text` was given, or one that equals it."""
    import ast

    try:
        return _value(ast.literal_eval(text))
    except ValueError, SyntaxError, TypeError, KeyError:
        return text  # Names given in Rust are plain text.


def _literal(key: Any) -> object:
    if isinstance(key, np.datetime64):
        key = key.astype("datetime64[us]").item()
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, bytes):
        return bytes(key)
    if isinstance(key, datetime.datetime):
        return {"time": (key.astimezone(datetime.UTC) if key.tzinfo else key).isoformat()}
    if isinstance(key, datetime.date):
        return {"date": key.isoformat()}
    if isinstance(key, numbers.Real | np.bool_) and np.isfinite(float(key)):
        return int(key) if int(key) == key else float(key)  # type: ignore[arg-type]
    if isinstance(key, tuple):
        return tuple(map(_literal, key))
    import uuid

    if isinstance(key, uuid.UUID):
        return {"uuid": str(key)}
    raise TypeError(
        "names and keys must be text, numbers, dates, UUIDs or tuples of these, "
        f"not {type(key).__name__}. Pass str(key)"
    )


def _value(literal: Any) -> Hashable:
    import uuid

    if isinstance(literal, dict):
        ((kind, text),) = literal.items()
        makers = {"time": datetime.datetime.fromisoformat, "date": datetime.date.fromisoformat}
        return uuid.UUID(text) if kind == "uuid" else makers[kind](text)
    hash(literal := tuple(map(_value, literal)) if isinstance(literal, tuple) else literal)
    return literal  # type: ignore[no-any-return]
