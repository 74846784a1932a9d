"""Where the order of the rows is the clock, a pandas index of times must agree with it."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._tables import Split

_TIMES = frozenset(["datetime64", "timedelta64", "period", "datetime", "date"])
_ISO = re.compile(r"\d{4}-\d\d(-\d\d([ T].*)?)?")


def require_time_order(index: Any, name: str, split: Split | None = None) -> None:
    """Refuses an index that goes back in time. With ``split``, each series may start anew.

    So may each value of the other levels of a MultiIndex. A time may repeat.
    """
    if index is None:
        return
    levels = index.levels if index.nlevels > 1 else [index]
    timed = [place for place, level in enumerate(levels) if _holds_times(level)]
    if not timed or index.is_monotonic_increasing:
        return
    keys = [index.codes[place] for place in range(len(levels)) if place != timed[-1]]
    if split is not None:
        keys.append(split.scatter(np.arange(len(split)).repeat(np.diff(split.bounds))))
    if fall := _first_fall(index.get_level_values(timed[-1]), keys):
        advice = "" if split is None else ", or name the columns of time= and by="
        raise ValueError(
            f"the index of {name} goes back in time at row {fall[1]}, from {index[fall[0]]} to "
            f"{index[fall[1]]}, but rows are learned in the order given. Call sort_index() "
            f"first{advice}. If the rows are in the right order, call reset_index(drop=True)"
        )


def _holds_times(level: Any) -> bool:
    kind = level.inferred_type
    if kind == "string":
        return len(level) > 0 and bool(_ISO.fullmatch(str(level[0])))
    return kind in _TIMES or level.dtype.kind == "M"


def _first_fall(times: Any, keys: list[Any]) -> tuple[int, int] | None:
    """Two rows with the same keys, of which the second has the earlier time."""
    if times.inferred_type == "string":
        import pandas as pd

        times = pd.to_datetime(times, format="ISO8601", utc=True, errors="coerce")
    rows = np.lexsort(keys) if keys else np.arange(len(times))
    rows = rows[times.notna()[rows]]
    before, after = rows[:-1], rows[1:]
    falls = np.array(times[after] < times[before], bool)
    for key in keys:
        falls &= key[after] == key[before]
    return (int(before[falls][0]), int(after[falls][0])) if falls.any() else None
