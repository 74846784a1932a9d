"""The command, from start to exit, beside pandas' reader and the Python call."""

import json
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import switchrs as sw
from harness import Row, best_times

TARGET = 1 / 1.5
MODELS = ["m0", "m1", "m2", "m3"]
GERMAN = {"separator": ";", "decimal_comma": True, "datetime_format": "%d.%m.%Y %H:%M"}
# Each command's options, and the Python call that it stands for.
CALLS = {
    "changepoints": ("--target y", lambda table: sw.changepoints(table.y)),
    "select": (
        "--family polynomial --x m0",
        lambda table: sw.select(table.y, map(sw.models.Polynomial, range(9)), table.m0),
    ),
    "track": ("", lambda table: sw.FixedShare().run(table[MODELS])),
    "divergence": (
        "--p m0 --q m1 --log-input",
        lambda table: sw.renyi_divergence(
            table.m0, table.m1, [0, 0.5, 1, 2, np.inf], log_input=True
        ),
    ),
}


@contextmanager
def _file(rows, series=1, **dialect):
    rng = np.random.default_rng(0)
    y = rng.normal(size=rows) + rng.normal(size=rows // 50).repeat(50) + 100
    times = pd.date_range("2000-01-01", periods=rows // series, freq="min")
    columns = {name: y + rng.normal(size=rows) * (1 + k) for k, name in enumerate(MODELS)}
    if series > 1:
        columns["unique_id"] = np.repeat([f"shop{k}" for k in range(series)], rows // series)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        table = pl.DataFrame({"ds": np.tile(times, series), "y": y} | columns)
        table.write_csv(path, **{"datetime_format": "%Y-%m-%d %H:%M:%S"} | dialect)
        yield path


def _python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True)


def _command(*arguments):
    return _python("-m", "switchrs", *arguments)


def _combine(work, path, reading="", grouping=""):
    program = (
        f"import pandas as pd, switchrs as sw; table = pd.read_csv({path!r}, {reading}); "
        f"out = sw.combine('y', {MODELS}, data=table, {grouping})"
    )
    exec(program, names := {})
    found = json.loads(_command("combine", path, "--json")().stdout)["losses"]["combined"]
    np.testing.assert_allclose(found, names["out"].compare().combined, rtol=1e-6)
    sides = _command("combine", path), _python("-c", program), lambda: exec(program, {})
    ours, script, warm = best_times(*sides)
    yield Row(work, "a script of pandas.read_csv and combine", ours, script, TARGET)
    yield Row(work, "those two calls in a running Python", ours, warm, TARGET)


def bench_million():
    with _file(10**6) as path:
        yield from _combine("10⁶ rows, full precision", path)
    with _file(10**6, float_precision=2) as path:
        yield from _combine("10⁶ rows, 2 decimals", path)


def bench_dialects():
    with _file(10**6, float_precision=2, **GERMAN) as path:
        yield from _combine("10⁶ rows, German", path, "sep=';', decimal=','")
    with _file(10**6, 5000, float_precision=2) as path:
        yield from _combine("10⁶ rows, 5,000 series", path, "", "by='unique_id', time='ds'")


def bench_commands():
    with _file(10**6, float_precision=2) as path:
        for name, (options, call) in CALLS.items():
            command = _command(name, path, *options.split())
            times = best_times(command, lambda call=call: call(pd.read_csv(path)))
            yield Row(
                f"{name}, 10⁶ rows", "pandas.read_csv and the call, in a running Python", *times
            )


def bench_tiny():
    with _file(100) as path:
        lines = [["combine", path], *([name, path, *own[0].split()] for name, own in CALLS.items())]
        lines.append(["reproduce", "partition-inconsistency"])
        floor, *times = best_times(
            _python("-c", "import gc, os; gc.disable(); import numpy, polars, click; os._exit(0)"),
            *(_command(*line) for line in lines),
        )
    for line, ours in zip(lines, times, strict=True):
        yield Row(f"{line[0]}, tiny", "starting Python with NumPy, polars and click", ours, floor)
