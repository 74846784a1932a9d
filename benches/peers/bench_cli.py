"""The command, from start to exit, beside pandas' reader and the Python call in a warm process."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import race

import switchrs as sw


def _table(rows, experts, series=1):
    rng = np.random.default_rng(0)
    y = 100 + rng.normal(size=rows).cumsum()
    times = pd.date_range("2000-01-01", periods=rows // series, freq="min")
    table = pd.DataFrame({"ds": np.tile(times, series), "y": y})
    for k in range(experts):
        table[f"model{k}"] = y + rng.normal(size=rows) * (1 + k)
    names = np.repeat([f"shop{k}" for k in range(series)], rows // series)
    return table.assign(unique_id=names) if series > 1 else table


def _race(work, table, target=1 / 1.5, **dialect):
    experts = [name for name in table if name.startswith("model")]
    by = "unique_id" if "unique_id" in table else None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        _write(table, path, dialect)

        def command(*options):
            line = [sys.executable, "-m", "switchrs", "combine", path, *options]
            return subprocess.run(line, capture_output=True, check=True).stdout

        def call():
            data = pd.read_csv(path, **dialect)
            return sw.combine("y", experts, data=data, by=by, time=by and "ds")

        def check(_, out):
            found = json.loads(command("--json"))["losses"]["combined"]
            np.testing.assert_allclose(found, out.compare().combined, rtol=1e-6)

        return race(work, command, "pandas.read_csv, then combine", call, target, check=check)


def _write(table, path, dialect):
    import polars as pl

    pl.from_pandas(table).write_csv(
        path,
        separator=dialect.get("sep", ","),
        decimal_comma=bool(dialect),
        datetime_format="%Y-%m-%d %H:%M:%S",
    )


def bench_million():
    yield _race("10⁶ rows, 4 forecasts, full precision", _table(10**6, 4))
    yield _race(
        "10⁶ rows, 4 forecasts, 2 decimals",
        _table(10**6, 4).round({"y": 2} | {f"model{k}": 2 for k in range(4)}),
    )


def bench_others():
    yield _race("10⁶ rows, semicolons, decimal commas", _table(10**6, 4), sep=";", decimal=",")
    yield _race("10⁶ rows in 5,000 series", _table(10**6, 4, 5000))
