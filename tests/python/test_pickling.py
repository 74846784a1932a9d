"""Every result pickles and copies, whichever library its data came from."""

import copy
import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import switchrs as sw
from switchrs.models import AR, Histogram, Markov, Polynomial

LONG = {"by": "shop", "time": "t"}
RESULTS = {
    "combine": lambda d: sw.combine(d["y"], d[["a", "b"]]),
    "combine by": lambda d: sw.combine("y", ["a", "b"], data=d, **LONG),
    "losses": lambda d: sw.combine(d["y"], d[["a", "b"]]).compare(),
    "combiners": lambda d: sw.combine("y", ["a", "b"], data=d, **LONG).combiner(),
    "changepoints": lambda d: sw.changepoints(d["y"]),
    "changepoints by": lambda d: sw.changepoints("y", data=d, **LONG),
    "verdicts": lambda d: sw.ChangeDetector().extend(d["y"]),
    "run": lambda d: sw.FixedShare().run(d[["a", "b"]]),
    "polynomial": lambda d: sw.select(d["y"], [Polynomial(0), Polynomial(1)], d["a"]),
    "histogram": lambda d: sw.select(d["y"], [Histogram(1), Histogram(2)]),
    "markov": lambda d: sw.select(d["shop"], [Markov(0), Markov(1)]),
    "compare": lambda d: sw.compare(d["y"], [AR(0), AR(1)]),
    "forecast": lambda d: sw.select(d["y"], [AR(0), AR(1)]).forecast(2),
    "fit": lambda d: Polynomial(1).fit(d["y"], d["a"]),
    "curve": lambda d: sw.divergence.curve(d["a"] ** 2, d["b"] ** 2),
}


def fields(result):
    """What its properties give. Reading them also fills the caches that a copy must cope with."""
    kind = type(result)
    names = [name for name in dir(kind) if name[0] != "_" and not callable(getattr(kind, name))]
    found = {"repr": repr(result)}
    for name in names:
        try:
            found[name] = repr(getattr(result, name))
        except (TypeError, ValueError) as error:
            found[name] = str(error)
    return found


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
@pytest.mark.parametrize("name", RESULTS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_a_copy_answers_as_the_result_does(library, name, clone):
    y, a, b = np.random.default_rng(0).normal(size=(3, 60))
    columns = {"y": y + 9 * (np.arange(60) > 30), "a": a, "b": b}
    result = RESULTS[name](library.DataFrame(columns | {"shop": ["n", "s"] * 30, "t": range(60)}))
    early = clone(result)
    assert fields(early) == fields(result) == fields(clone(result))


@pytest.mark.parametrize("name", [name for name in sw.__all__ if callable(getattr(sw, name))])
def test_every_public_callable_has_a_signature(name):
    inspect.signature(getattr(sw, name))
