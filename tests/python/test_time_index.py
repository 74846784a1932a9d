"""Where the rows' order is the clock, an index that goes back in time is refused."""

import numpy as np
import pandas as pd
import pytest

import switchrs as sw
from switchrs.models import AR, Histogram, Markov, Polynomial, Refit

DAYS = pd.date_range("2024-01-01", periods=40)
INDEXES = {
    "dates": DAYS,
    "zoned": DAYS.tz_localize("Europe/Paris"),
    "periods": DAYS.to_period(),
    "durations": DAYS - DAYS[0],
    "objects": pd.Index(DAYS.date),
    "text": DAYS.astype(str),
    "levels": pd.MultiIndex.from_product([["north"], DAYS]),
    "with a gap": DAYS.where(DAYS.day != 5),
    "repeats": DAYS[::2].repeat(2),
}
LAST_VALUE = Refit(lambda y, x: 0, lambda _, y, x, at: np.zeros(len(y) - at), exchangeable=False)
CALLS = {
    "combine": lambda d: sw.combine(d.y, d[["a", "b"]]),
    "combine, plain y": lambda d: sw.combine(d.y.to_numpy(), d[["a", "b"]]),
    "combine, dict": lambda d: sw.combine(d.y.to_numpy(), {"a": d.a}),
    "combine, table": lambda d: sw.combine("y", ["a", "b"], data=d),
    "changepoints": lambda d: sw.changepoints(d.y),
    "changepoints, table": lambda d: sw.changepoints("y", data=d),
    "detector": lambda d: sw.ChangeDetector().extend(d.y),
    "select": lambda d: sw.select(d.y, [Polynomial(0), AR(1)]),
    "compare": lambda d: sw.compare(d.y > 0, [Markov(0), Markov(1)]),
    "fit": lambda d: AR(1).fit(d.y),
    "log_predictive": lambda d: Markov(1).log_predictive(d.y > 0),
    "log_density": lambda d: AR(1).fit(d.y.to_numpy()).log_density(d.y),
    "symbols' log_density": lambda d: Markov(1).fit([True, False]).log_density(d.y > 0),
    "refit": lambda d: LAST_VALUE.log_predictive(d.y.to_numpy(), d),
    "run": lambda d: sw.FixedShare().run(d),
    "log_likelihood": lambda d: sw.Switch().log_likelihood(d),
    "extend": lambda d: sw.Switch().start(3).extend(d),
}


def table(index=DAYS):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), index, ["y", "a", "b"])


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("call", CALLS)
def test_the_newest_row_may_not_come_first(call, index):
    data = table(INDEXES[index])
    CALLS[call](data)
    with pytest.raises(ValueError, match=r"back in time at row [12],.*sort_index\(\)"):
        CALLS[call](data[::-1])


def test_order_is_free_where_it_is_no_clock():
    data, models = table(), [Histogram(1), Histogram(2)]
    assert sw.select(data.y[::-1], models).bits == sw.select(data.y, models).bits
    sw.changepoints(data.y.reset_index(drop=True)[::-1])
    sw.Bayes().start(3).update(pd.Series([-1.0, -2, -3], DAYS[:3][::-1]))
    found = sw.combine("y", ["a", "b"], data=data.rename_axis("ds")[::-1], time="ds")
    assert found.prediction[::-1].equals(sw.combine("y", ["a", "b"], data=data).prediction)


@pytest.mark.parametrize("levels", [False, True])
def test_each_series_of_a_long_table_has_its_own_clock(levels):
    long = pd.concat([table().assign(shop=shop) for shop in "ba"])
    long = long.set_index("shop", append=True) if levels else long
    expected = sw.combine("y", ["a", "b"], data=table()).prediction.to_list()
    assert sw.combine("y", ["a", "b"], data=long, by="shop").prediction.to_list() == expected * 2
    with pytest.raises(ValueError, match=r"back in time at row 79,.*time="):
        sw.changepoints("y", data=long.iloc[[*range(78), 79, 78]], by="shop")
