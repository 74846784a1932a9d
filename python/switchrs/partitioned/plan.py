"""The task graph: gather each series into one partition, run there, and put the rows back."""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import persist
from dask.delayed import delayed

_PARTITION, _ROW, _INDEX = "__switchrs_partition", "__switchrs_row", "__switchrs_index"

Run = Callable[..., Any]
"""From a pandas frame of whole series to its result."""
Columns = Callable[[Any], Mapping[str, Any]]
"""From that result to the columns that it adds."""


@dataclass(frozen=True, eq=False)
class Plan:
    """Nothing here has been computed, unless it was persisted."""

    data: Any
    columns: Columns
    empty: Any
    """The result for no rows, which shows the names and types of the new columns."""
    pieces: list[Any]
    """A delayed frame for each group of whole series."""
    parts: list[Any]
    """The delayed result for each piece."""

    @classmethod
    def of(cls, data: Any, by: Any, run: Run, columns: Columns, *shared: object) -> Plan:
        """``shared`` is sent to the workers once, and follows the frame in each call of ``run``."""
        if by is None:
            raise TypeError(
                "a Dask frame is shared out by series, so by= must name the column that tells "
                "them apart. For one series, pass data.compute()"
            )
        meta = _tag(data._meta, {"number": 0})
        empty = run(_labelled(meta), *shared)  # This also refuses bad arguments at once.
        keys = list(by) if isinstance(by, list | tuple) else [by]
        pieces = data.map_partitions(_tag, meta=meta).shuffle(on=keys).to_delayed()
        sent = [delayed(own, traverse=False) for own in shared]
        parts = [delayed(_noting)(run, piece, *sent) for piece in pieces]
        return cls(data, columns, empty, pieces, parts)

    def persisted(self) -> Plan:
        pieces, parts = persist(self.pieces, self.parts)
        return replace(self, pieces=pieces, parts=parts)

    @cached_property
    def added(self) -> dict[str, str]:
        """Each new column's name in the frame, which differs where the input has one like it."""
        return {name: _free(name, self.data.columns) for name in self.columns(self.empty)}

    @cached_property
    def frame(self) -> Any:
        """The input's rows, in its partitions and order, with the new columns."""
        extended = [
            delayed(_extended)(piece, part, self.columns, self.added)
            for piece, part in zip(self.pieces, self.parts, strict=True)
        ]
        meta = _extended(_tag(self.data._meta, {"number": 0}), self.empty, self.columns, self.added)
        return _restored(dd.from_delayed(extended, meta, verify_meta=False), self.data)


def _free(name: str, taken: Any) -> str:
    return _free(f"switchrs_{name}", taken) if name in taken else name


def _tag(partition: Any, partition_info: Any = None) -> Any:
    tags = {_PARTITION: partition_info["number"], _ROW: np.arange(len(partition))}
    return partition.assign(**tags, **{_INDEX: partition.index}).reset_index(drop=True)


def _in_order(piece: Any) -> Any:
    """A shuffle delivers rows in any order, but without a time column theirs is the clock."""
    return piece.take(np.lexsort([piece[_ROW], piece[_PARTITION]])).reset_index(drop=True)


def _labelled(piece: Any) -> Any:
    """Under the user's index, so that one of times is checked as it is in memory."""
    return piece.set_axis(pd.Index(piece[_INDEX]).rename(None))


def _noting(run: Run, piece: Any, *shared: object) -> Any:
    piece = _in_order(piece)
    try:
        return run(_labelled(piece), *shared)
    except (TypeError, ValueError) as error:
        raise type(error)(_located(str(error), piece)) from error


def _located(message: str, piece: Any) -> str:
    """With rows named by their place in the user's frame, and not in the shuffled one."""

    def place(row: str) -> str:
        if int(row) >= len(piece):
            return row
        return f"{piece[_ROW].iloc[int(row)]} of partition {piece[_PARTITION].iloc[int(row)]}"

    def places(match: re.Match[str]) -> str:
        return f"{match[1]} {' and '.join(map(place, filter(None, match.groups()[1:])))}"

    return re.sub(r"\b(rows?) (\d+)(?: and (\d+))?\b", places, message)


def _extended(piece: Any, result: Any, columns: Columns, added: dict[str, str]) -> Any:
    new = {added[name]: np.asarray(own) for name, own in columns(result).items()}
    return pd.concat([_in_order(piece), pd.DataFrame(new)], axis=1)


def _restored(shuffled: Any, data: Any) -> Any:
    home = shuffled.set_index(_PARTITION, divisions=list(range(data.npartitions + 1)))
    name: Hashable = data.index.name
    return home.map_partitions(_untag, name, meta=_untag(home._meta, name), clear_divisions=True)


def _untag(partition: Any, name: Hashable) -> Any:
    return partition.sort_values(_ROW).set_index(_INDEX).rename_axis(name).drop(columns=_ROW)
