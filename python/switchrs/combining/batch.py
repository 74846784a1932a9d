"""`combine`: a whole history at once."""

from collections.abc import Hashable, Mapping

import numpy as np

from .._arrays import as_threads
from .._core import combine as _core
from .._frames import Labels
from .._progress import Progress, reporting
from .._tables import Split, Table
from ..rules import Rule
from . import inputs, many, settings
from .inputs import Inputs
from .live import Combiner
from .result import Combination, Run
from .small import SmallCombination

_MOST_WEIGHTS = 4 * 10**9


def combine(
    y: object,
    forecasts: object,
    loss: str = "square",
    quantile: settings.Quantile = None,
    rule: Rule | None = None,
    block: int = 1,
    delay: int = 0,
    *,
    data: object = None,
    by: Hashable | list[Hashable] = None,
    time: Hashable = None,
    cutoff: Hashable = None,
    resume: Combiner | Mapping[Hashable, Combiner] | None = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Combination:
    """Combines forecasts online: each round's weights know only outcomes that had arrived by then.

    Args:
        y: The T outcomes. A NaN teaches nothing but is still predicted, so future rows get
            forecasts. Under log loss, 0 or 1, or class numbers.
        forecasts: A (T, K) array or data frame, or a dict of columns. NaN means that the expert
            is absent. For quantiles or classes, (T, Q, K) or a dict of dicts, such as
            ``{"ets": {0.05: low, 0.95: high}}``.
        loss: "square", "absolute", "percentage", "pinball", "hellinger" or "log".
        quantile: The level or levels for pinball loss. Predictions never cross.
        rule: One of `switchrs.rules`. The default is ``Auto()``.
        block: Outcomes arrive this many at a time.
        delay: Outcomes arrive this many rounds late.
        data: A table. Then ``y`` and ``forecasts`` name its columns, and results keep its row
            order. A Dask frame gives a lazy `switchrs.partitioned.PartitionedCombination`.
        by: The column, or list of columns, that tells series apart. Each learns on its own.
        time: The column that orders a series' rows.
        cutoff: The column that says when each forecast was made. A row learns only from outcomes
            whose time is at or before its cutoff. The default is a column called "cutoff", if
            there is one, and False ignores that.
        resume: What ``combiner()`` of an earlier result gave, to go on from there. It is not
            changed. With ``time``, rows that it has counted are not learned or predicted again.
        threads: At most this many threads for many series. Results do not depend on it.
        progress: True for a progress bar, or a function of (done, total).
    """
    if (
        quantile is data is by is time is cutoff is resume is None
        and progress is None
        and (type(loss), type(block), type(delay)) == (str, int, int)
        and (loss, block, delay) == ("square", 1, 0)
        and (threads is None or (type(threads) is int and threads > 0))
        and (found := _core.run_small(y, forecasts, settings.as_rule(rule)))
    ):
        return SmallCombination(y, forecasts, found)
    if hasattr(data, "__dask_graph__"):
        from .. import partitioned

        return partitioned.combine(  # type: ignore[no-any-return]
            *(y, forecasts, loss, quantile, rule, block, delay),
            data=data,
            by=by,
            time=time,
            cutoff=cutoff,
            resume=resume,
            threads=threads,
            progress=progress,
        )
    levels = settings.as_levels(quantile)
    if data is not None:
        table = Table(data)
        given = inputs.from_table(y, forecasts, table, Labels.of(data), levels)
        split = _split(table, by, time, cutoff)
    elif by is None and time is None and (cutoff is None or cutoff is False):
        given = inputs.from_arrays(y, forecasts, levels)
        split = Split.whole(len(given.y))
    else:
        raise TypeError("by, time and cutoff name columns, so data= must give the table")
    series = split.keys if split.groups and resume is not None else None
    saved = {} if resume is None else many.as_saved(resume, series)
    resumed = [saved.pop(key, None) for key in ([None] if series is None else series)]
    if given.names is not None and resume is not None:
        given = given.widened(many.all_names([core for core in resumed if core], given.names))
    scoring = _loss(loss, given)
    fresh = settings.start(given.names or given.shape[1], scoring, rule, block, delay)
    starts = [fresh] * len(split) if resume is None else many.aligned(resumed, fresh)
    run = _run(starts, given, split, scoring, as_threads(threads), progress)
    layered = (
        given.layered
        or scoring.outputs > 1
        or (quantile is not None and np.ndim(np.asarray(quantile)) > 0)
    )
    idle = {key: Combiner._of(core) for key, core in saved.items()}
    return Combination(given, split, Combiner._of(fresh), run, layered, idle)


def _split(table: Table, by: object, time: Hashable, cutoff: Hashable) -> Split:
    if cutoff is None and "cutoff" in table.columns:
        cutoff = "cutoff"
    if cutoff is None or cutoff is False:
        return table.split(by, time=time)
    if time is None:
        raise ValueError(
            f"the column {cutoff!r} says when forecasts were made, so time= must name the column "
            "that says what time they are for. Pass cutoff=False if it means something else"
        )
    split = table.split(by, cutoff=cutoff, time=time)
    if (early := split.times["time"] <= split.times["cutoff"]).any():
        raise ValueError(
            f"at row {split.scatter(early).argmax()}, {time!r} is not after {cutoff!r}, so the "
            "outcome was already known when the forecast was made. Leave such rows out"
        )
    return split


def _loss(name: str, given: Inputs) -> _core.Loss:
    layers = given.shape[0]
    loss = settings.as_loss(name, given.levels, layers if given.layered else None)
    if given.layered and layers != loss.outputs:
        raise ValueError(
            f"each expert has {layers} forecasts in a round, but {name} loss "
            + (f"has {loss.outputs} quantiles" if given.levels else "takes one")
        )
    return loss


def _run(
    starts: list[_core.Combiner],
    given: Inputs,
    split: Split,
    loss: _core.Loss,
    threads: int | None,
    progress: Progress,
) -> Run:
    rounds, sets = len(given.y), 1 if loss.classes else loss.outputs
    if (size := rounds * sets * given.shape[1]) > _MOST_WEIGHTS:
        raise ValueError(
            f"the result would hold {size:,} weights, and the limit is {_MOST_WEIGHTS:,}. "
            "Combine the rows in parts, with resume="
        )
    predictions, offsets = np.empty((rounds, loss.outputs)), np.zeros((rounds, sets))
    weights = np.empty((rounds, sets, given.shape[1]))
    times = split.times
    with reporting(progress, rounds) as report:
        ends, repeated = _core.run(
            starts,
            split.bounds.astype(np.uintp),
            np.ascontiguousarray(split.gather(given.y)),
            given.for_core(loss.outputs),
            None if split.order is None else split.order.view(np.uintp),
            (split.unit, times["time"], times.get("cutoff")) if times else None,
            (predictions, offsets, weights),
            threads,
            report,
        )
    return Run(predictions, offsets, weights, ends, repeated)
