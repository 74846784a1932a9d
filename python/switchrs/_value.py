"""Definitions that are immutable, printable, comparable and picklable."""

from typing import Any, NoReturn

_LONGEST_SHOWN = 8


class Value:
    """An object that is defined by its constructor's arguments, which become its attributes."""

    _arguments: dict[str, Any]

    def _define(self, arguments: dict[str, Any], **derived: Any) -> None:
        """Takes every argument, in the constructor's order and in a hashable form."""
        vars(self).update(arguments, _arguments=arguments, **derived)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one instead")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: make a new one instead")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value) or type(self) is not type(other):
            return NotImplemented
        return self._arguments == other._arguments

    def __hash__(self) -> int:
        return hash((type(self), *self._arguments.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(self._arguments.values())

    def __repr__(self) -> str:
        defaults = reversed(type(self).__init__.__defaults__ or ())
        optional = dict(zip(reversed(self._arguments), defaults, strict=False))
        shown = (
            f"{name}={_shown(value)}"
            for name, value in self._arguments.items()
            if name not in optional or value != optional[name]
        )
        return f"{type(self).__name__}({', '.join(shown)})"


def _shown(value: object) -> str:
    if not isinstance(value, tuple):
        return repr(value)
    if len(value) <= _LONGEST_SHOWN:
        return repr(list(value))
    return f"[{value[0]!r}, {value[1]!r}, … {len(value) - 2} more]"
