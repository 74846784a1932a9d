"""The ``progress`` argument of long calls."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

type Progress = bool | Callable[[int, int], object] | None
"""True shows a progress bar. A function is called now and then with ``(done, total)``."""


@contextmanager
def reporting(
    progress: Progress, total: int, unit: str = "round"
) -> Iterator[Callable[[int], object] | None]:
    """The function that the core calls with the work done so far, if anyone is listening."""
    if progress is None or progress is False:
        yield None
    elif progress is True:
        from tqdm.auto import tqdm

        with tqdm(total=total, unit=unit, unit_scale=True) as bar:
            yield lambda done: bar.update(done - bar.n)
    elif callable(progress):
        yield lambda done: progress(done, total)
    else:
        raise TypeError(f"progress must be True or a function, not {type(progress).__name__}")
