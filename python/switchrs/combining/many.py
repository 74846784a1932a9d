"""The combiners of many series, and how saved ones go on in batch."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Self

from .._core import combine as _core
from . import keys, settings
from .live import Combiner


class Combiners(dict[Hashable, Combiner]):
    """A dict with a `Combiner` for each series, which saves as one file."""

    def __init__(
        self, combiners: Mapping[Hashable, Combiner] | Iterable[tuple[Hashable, Combiner]] = (), /
    ) -> None:
        super().__init__(combiners)  # Spelled out, because `dict` shows `inspect` no signature.

    def _packed(self) -> _core.Combiners:
        return _core.Combiners([(keys.to_text(key), live._core) for key, live in self.items()])

    @classmethod
    def _unpacked(cls, packed: _core.Combiners) -> Self:
        names = enumerate(map(keys.from_text, packed.keys()))
        return cls({key: Combiner._of(packed.get(series)) for series, key in names})

    def to_bytes(self) -> bytes:
        """A checkpoint of all series."""
        return self._packed().to_bytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Opens a checkpoint. A damaged one is refused, and no code in it is ever run."""
        return cls._unpacked(_core.Combiners.from_bytes(bytes(memoryview(data))))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a checkpoint. The file holds either its old contents or all of the new ones."""
        self._packed().save(path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Reads a checkpoint from a file."""
        return cls._unpacked(_core.Combiners.load(path))

    def __repr__(self) -> str:
        shown = ", ".join(repr(key) for key, _ in zip(self, range(5), strict=False))
        return f"Combiners of {len(self):,} series: {shown}{', …' * (len(self) > 5)}"


def as_saved(resume: Any, series: Sequence[Hashable] | None) -> dict[Hashable, _core.Combiner]:
    """Copies of the combiners to go on from, by series. A lone series has the key None."""
    if series is None and isinstance(resume, Combiner):
        return {None: resume._core.copy()}
    many = isinstance(resume, Mapping) and all(isinstance(v, Combiner) for v in resume.values())
    if series is None or not many:
        raise TypeError(
            "resume must be a Combiner for one series, and a dict of them with by=, "
            f"but it is a {type(resume).__name__} and by= is {'not ' * (series is None)}given"
        )
    return {key: live._core.copy() for key, live in resume.items()}


def all_names(saved: Sequence[_core.Combiner], given: Sequence[Hashable]) -> list[Hashable]:
    """The given experts, and then those that only the saved combiners know."""
    names = {keys.to_text(name): name for name in given}
    for known in dict.fromkeys(tuple(core.names or ()) for core in saved):
        names |= {text: keys.from_text(text) for text in known if text not in names}
    return list(names.values())


def aligned(saved: Sequence[_core.Combiner | None], fresh: _core.Combiner) -> list[_core.Combiner]:
    """Where each series starts: with the experts of ``fresh``, and as it if there is none saved."""
    names, wanted = fresh.names, _settings(fresh)

    def align(core: _core.Combiner) -> _core.Combiner:
        if _settings(core) != wanted:
            raise ValueError(
                f"resume has other settings ({settings.describe(core)}) than this call "
                f"({settings.describe(fresh)}). Repeat its loss, quantile, rule, block and delay"
            )
        if names is not None and core.names is not None:
            core.set_names(names)
        elif core.experts != fresh.experts:
            raise ValueError(f"resume has {core.experts} experts, and forecasts {fresh.experts}")
        return core

    return [fresh if core is None else align(core) for core in saved]


def _settings(core: _core.Combiner) -> tuple[object, ...]:
    return core.loss, core.rule, core.timing[:2]
