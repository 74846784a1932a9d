"""The calls, with the arguments of the ones in memory."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from .. import combining, segmenting
from .._tables import Table
from ..combining import Combination, Combiner, many
from ..combining.columns import as_columns as combination_columns
from ..segmenting.columns import as_columns as change_columns
from .plan import Plan
from .results import PartitionedChangepoints, PartitionedCombination

_Saved = Mapping[Hashable, Combiner]


def combine(
    y: object, forecasts: Any, *settings: Any, data: Any, resume: Any, **options: Any
) -> Any:
    """`switchrs.combine` on a Dask data frame."""
    options = _for_workers(options)
    if resume is not None:
        many.as_saved(resume, [])
    if not isinstance(forecasts, Mapping | str) and hasattr(forecasts, "__iter__"):
        forecasts = list(forecasts)
    run = partial(_combine, (y, forecasts, *settings), options)
    experts = list(forecasts) if isinstance(forecasts, Mapping | list) else [forecasts]
    plan = Plan.of(data, options["by"], run, partial(combination_columns, experts=experts), resume)
    return PartitionedCombination(plan, resume or {})


def changepoints(y: object, *, data: Any, **options: Any) -> Any:
    """`switchrs.changepoints` on a Dask data frame."""
    run = partial(_changepoints, y, _for_workers(options))
    return PartitionedChangepoints(Plan.of(data, options["by"], run, change_columns))


def _for_workers(options: dict[str, Any]) -> dict[str, Any]:
    if options["progress"]:
        raise TypeError("a Dask frame is computed later, so leave progress= out and use Dask's own")
    # Dask already runs a task on every core.
    return options | {"threads": 1 if options["threads"] is None else options["threads"]}


def _combine(
    arguments: tuple[Any, ...], options: dict[str, Any], piece: Any, saved: _Saved | None
) -> Combination:
    if saved is not None:
        saved = {key: saved[key] for key in Table(piece).split(options["by"]).keys if key in saved}
    return combining.combine(*arguments, data=piece, resume=saved, **options)


def _changepoints(y: object, options: dict[str, Any], piece: Any) -> Any:
    return segmenting.changepoints(y, data=piece, **options)
