"""`Auto`'s error as a multiple of MLpol's: ``python benches/accuracy [part ...]``.

The part ``real`` needs SWITCHRS_SHARED to name the folder with the real data.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tasks
from recipe import recipe
from unseen import unseen

import switchrs as sw

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
REAL = {"electric_load": 1, "regional_load_covid": 1, "epf_de_price": 24}
LISTS = {"design": tasks.design, "held out": tasks.held_out, "unseen": unseen}


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|---" + "|--:" * (len(header) - 1) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)


def spread(ratios):
    return f"{np.exp(np.mean(np.log(ratios))):.3f} / {max(ratios):.3f}"


def rmse(y, prediction):
    return np.sqrt(np.nanmean((y - prediction) ** 2))


def square_ratios(y, forecasts, block=1, delay=0):
    """`Auto`, its convex form and the recipe, each over MLpol."""
    y, forecasts = np.array(y), np.array(forecasts, order="C")
    rules = sw.rules.MLpol(), sw.rules.Auto(), sw.rules.Auto(convex=True)
    runs = [sw.combine(y, forecasts, rule=rule, block=block, delay=delay) for rule in rules]
    predictions = [run.prediction for run in runs] + [recipe(y, forecasts, block, delay)]
    errors = [rmse(y, prediction) for prediction in predictions]
    return np.array(errors[1:]) / errors[0]


def square():
    def rows():
        for name, make in LISTS.items():
            chosen = make().values()
            for condition, (change, block, delay) in tasks.CONDITIONS.items():
                ratios = np.array([square_ratios(y, change(x), block, delay) for y, x in chosen])
                yield f"{name} ({len(chosen)}), {condition}", *map(spread, ratios.T)

    table(["RMSE ÷ MLpol's: geometric mean / worst", "`Auto`", "convex", "baseline"], rows())


def real():
    folder, ratios = Path(os.environ["SWITCHRS_SHARED"]) / "data" / "forecasts", {}
    for name, block in REAL.items():
        frame = pd.read_csv(folder / f"{name}.csv")
        ratios[f"{name}, block={block}"] = square_ratios(frame["y"], frame.iloc[:, 2:], block)
    ratios["geometric mean"] = np.exp(np.log(list(ratios.values())).mean(axis=0))
    rows = ([name, *(f"{ratio:.3f}" for ratio in found)] for name, found in ratios.items())
    table(["RMSE ÷ MLpol's", "`Auto`", "convex", "baseline"], rows)


def own_quantiles(y, forecasts):
    """Each expert's forecast plus the quantiles of its last 50 errors."""
    errors = pd.DataFrame(y[:, None] - forecasts).shift().rolling(50, min_periods=1)
    return np.stack([forecasts + errors.quantile(q).fillna(0).to_numpy() for q in LEVELS], axis=1)


def compared(y, forecasts, **settings):
    """`Auto`'s loss over MLpol's, and each one's share of outcomes in its outer interval."""
    losses, inside = [], []
    for rule in sw.rules.Auto(), sw.rules.MLpol():
        out = sw.combine(y, forecasts, rule=rule, **settings)
        losses.append(sum(piece.combined().sum() for piece in out._scored()))
        if out.quantiles:
            inside.append(np.mean((out.prediction[:, 0] <= y) & (y <= out.prediction[:, -1])))
    return losses[0] / losses[1], *inside


def quantiles():
    def rows():
        for name, make in LISTS.items():
            for kind, change in ("own quantiles", own_quantiles), ("points", lambda _, x: x):
                settings = {"loss": "pinball", "quantile": LEVELS}
                found = [compared(y, change(y, x), **settings) for y, x in make().values()]
                ratios, *coverages = np.transpose(found)
                yield f"{name}, {kind}", spread(ratios), *(f"{c.mean():.1%}" for c in coverages)

    table(["Pinball loss", "÷ MLpol's", "`Auto`'s 90% interval covers", "MLpol's"], rows())


def chances(y, forecasts):
    """Whether the outcome beats the experts' last mean, and each expert's chance of that."""
    errors = pd.DataFrame(y[:, None] - forecasts).abs().shift().expanding().mean().to_numpy()
    bar = np.roll(forecasts.mean(axis=1), 1)
    odds = 1.5 * (forecasts - bar[:, None]) / (errors + 1e-9)
    return (y > bar)[5:].astype(float), 1 / (1 + np.exp(-odds[5:].clip(-8, 8)))


def positive(y, forecasts):
    shift = max(0, y.std() - y.min())
    return y + shift, forecasts + shift


def others():
    changes = {"absolute": positive, "percentage": positive, "log": chances, "hellinger": chances}
    chosen = [make().values() for make in LISTS.values()]

    def cell(loss, each):
        return spread([compared(*changes[loss](*task), loss=loss)[0] for task in each])

    rows = ([loss, *(cell(loss, each) for each in chosen)] for loss in changes)
    table(["Loss ÷ MLpol's", *LISTS], rows)


PARTS = {part.__name__: part for part in (square, real, quantiles, others)}
for request in sys.argv[1:] or PARTS:
    PARTS[request]()
