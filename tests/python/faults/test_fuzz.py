"""Any argument of any public call may be odd: the call then answers, or refuses with a reason."""

import contextlib
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import switchrs as sw
from switchrs import divergence as dv
from switchrs import mdl, models

X = np.linspace(-1, 1, 24)
Y = np.sin(9 * X) + X
TABLE = -np.abs(np.column_stack([X, Y, X * Y]))
P, Q = np.array([0.2, 0.3, 0.5]), np.array([0.6, 0.3, 0.1])
MOVES = np.array([P, Q, P[::-1]])
CHAIN = sw.EHMM(P, MOVES)


def tracked(scheme, loglik=TABLE, awake=None):
    run = scheme.run(loglik, awake)
    repr(run)
    answers = [
        run.weights,
        run.filtered,
        run.log_predictive,
        run.mean_rate,
        scheme.log_likelihood(loglik, awake),
    ]
    if not isinstance(scheme, sw.PastPosteriors):
        answers += [scheme.smooth(loglik, awake), scheme.viterbi(loglik, awake)]
    return answers


def streamed(experts, row, awake, rows):
    state = sw.FixedShare().start(experts)
    score = state.update(row, awake)
    state.extend(rows)
    return score, state.weights, state.weights_among(awake)


def chosen(y, candidates, x=None, method="switch", order=None):
    choice = sw.select(y, candidates, x, method, order)
    repr(choice)
    return choice.posterior


def predicted(y, x, new_x, level):
    choice = sw.select(y, [models.Polynomial(degree) for degree in range(3)], x)
    return choice.predict(new_x), choice.interval(new_x, level)


def combined(y, forecasts, **options):
    """A prediction is NaN where there is no forecast, as documented. Weights never are."""
    out = sw.combine(y, forecasts, **options)
    repr(out)
    return out.next_weights


def live(experts, forecasts, y, key):
    combiner = sw.Combiner(experts)
    for _ in range(5):
        combiner.predict(forecasts, key)
        combiner.update(y, key)
    return sw.Combiner.from_bytes(combiner.to_bytes()).predict([1.0, 2, 3])


def segmented(y, family, starts):
    found = sw.changepoints(y, family=family, starts=starts)
    repr(found)
    return found.probability


def detected(family, window, rows, row):
    detector = sw.ChangeDetector(family, window=window)
    detector.extend(rows)
    detector.update(row)
    return sw.ChangeDetector.from_bytes(detector.to_bytes()).probability


def closed(family):
    return lambda a, b, c, d, alpha: sw.renyi_divergence(family(a, b), family(c, d), alpha)


CALLS = {
    "Bayes": (lambda prior, *scores: tracked(sw.Bayes(prior), *scores), P, TABLE, None),
    "FixedShare": (
        lambda rate, prior, own, *scores: tracked(sw.FixedShare(rate, prior, own), *scores),
        None,
        P,
        False,
        TABLE,
        TABLE < -0.2,
    ),
    "Switch": (
        lambda *settings: tracked(sw.Switch(*settings)),
        P,
        0.5,
        [0, 1],
        [0, 2],
        [0, 0, 3],
        0.1,
    ),
    "EHMM": (lambda a, b, c, loglik: tracked(sw.EHMM(a, b, c), loglik), P, MOVES, MOVES, TABLE),
    "mixture": (lambda *parts: tracked(sw.EHMM.mixture(*parts)), [CHAIN, CHAIN], [1, 2]),
    "drifting_mean": (lambda *parts: tracked(sw.EHMM.drifting_mean(*parts)), 0.3, 3),
    "Freezing": (
        lambda ehmm, rate, loglik: tracked(sw.Freezing(ehmm, rate), loglik),
        CHAIN,
        0.1,
        TABLE,
    ),
    "Sleeping": (
        lambda rates, loglik: tracked(sw.Sleeping(CHAIN, sw.rates.Grid(rates)), loglik),
        P,
        TABLE,
    ),
    "PastPosteriors": (
        lambda *settings: tracked(sw.PastPosteriors(*settings)),
        0.1,
        None,
        CHAIN,
        True,
    ),
    "State": (streamed, 3, TABLE[0], P > 0.25, TABLE),
    "from_bytes": (lambda data: sw.State.from_bytes(data).weights, CHAIN.start(3).to_bytes()),
    "select": (chosen, Y, [models.Polynomial(1), models.Polynomial(3)], X, "switch", None),
    "predict": (predicted, Y, X, P, 0.9),
    "AR": (lambda y, order, sigma: chosen(y, [models.AR(0), models.AR(order, sigma)]), Y, 2, 1.0),
    "forecast": (
        lambda y, steps: sw.select(y, [models.AR(0), models.AR(1)]).forecast(steps).mean,
        Y,
        3,
    ),
    "Linear": (
        lambda y, columns, x: chosen(y, [models.Linear([0]), models.Linear(columns)], x),
        Y,
        [0, 2],
        TABLE,
    ),
    "Histogram": (lambda y, *model: chosen(y, [models.Histogram(*model)]), Y, 4, (-2, 2)),
    "Markov": (
        lambda y, *model: chosen(y, [models.Markov(0), models.Markov(*model)]),
        "abracadabra",
        1,
        None,
        0.5,
    ),
    "compare": (
        lambda y, x, methods: [
            choice.posterior
            for choice in sw.compare(
                y, [models.Polynomial(0), models.Polynomial(2)], x, methods
            ).values()
        ],
        Y,
        X,
        None,
    ),
    "combine": (
        lambda y, x, loss, block, delay: combined(y, x, loss=loss, block=block, delay=delay),
        Y,
        TABLE,
        "square",
        2,
        1,
    ),
    "quantiles": (
        lambda y, x, levels: combined(y, x, loss="pinball", quantile=levels),
        Y,
        TABLE,
        P,
    ),
    "log loss": (lambda y, x: combined(y, x, loss="log"), Y > 0, np.exp(TABLE)),
    "MLpol": (lambda y, x, gradient: combined(y, x, rule=sw.rules.MLpol(gradient)), Y, TABLE, True),
    "BOA": (lambda y, x, rule: combined(y, x, rule=rule), Y, TABLE, sw.rules.BOA()),
    "Exponential": (
        lambda y, x, *rule: combined(y, x, rule=sw.rules.Exponential(*rule)),
        Y,
        TABLE,
        sw.Bayes(),
        1.0,
    ),
    "Aggregating": (
        lambda y, x, *rule: combined(y, x, rule=sw.rules.Aggregating(*rule)),
        Y,
        TABLE,
        sw.Switch(),
        (-3, 3),
    ),
    "Combiner": (live, 3, P, 0.4, "key"),
    "changepoints": (segmented, Y, None, None),
    "counts": (segmented, np.arange(24) % 5, "counts", None),
    "ChangeDetector": (detected, "real", 5, Y, 0.5),
    "renyi_divergence": (sw.renyi_divergence, MOVES, Q, 0.7, -1, False, 2),
    "log_input": (
        lambda p, q, alpha: sw.renyi_divergence(p, q, alpha, log_input=True),
        TABLE,
        -P,
        P * 5,
    ),
    "renyi_entropy": (sw.renyi_entropy, MOVES, 2.0, 0),
    "chernoff_information": (sw.chernoff_information, P, Q),
    "pairwise": (dv.pairwise, MOVES, MOVES, 0.5),
    "tilted": (dv.tilted, P, Q, 0.5),
    **{
        relative.__name__: (relative, P, Q)
        for relative in (
            dv.kullback_leibler,
            dv.squared_hellinger,
            dv.bhattacharyya,
            dv.chi_squared,
            dv.total_variation,
        )
    },
    **{
        family.__name__: (closed(family), 1.0, 2.0, 1.5, 3.0, 0.7)
        for family in (dv.Normal, dv.Gamma, dv.Beta, dv.Laplace)
    },
    "Poisson": (
        lambda a, b, alpha: sw.renyi_divergence(dv.Poisson(a), dv.Poisson(b), alpha),
        1.0,
        2.0,
        2.0,
    ),
    "Dirichlet": (
        lambda a, b, alpha: sw.renyi_divergence(dv.Dirichlet(a), dv.Dirichlet(b), alpha),
        P,
        Q,
        0.5,
    ),
    "MultivariateNormal": (closed(dv.MultivariateNormal), P, np.eye(3), Q, np.diag(P), 0.5),
    "MarkovChain": (
        lambda a, b, alpha: sw.renyi_divergence(dv.MarkovChain(a), dv.MarkovChain(b), alpha),
        MOVES,
        MOVES[::-1],
        2.0,
    ),
    "multinomial_complexity": (mdl.multinomial_complexity, 10, 3),
    "integer_code_length": (mdl.integer_code_length, 7),
    "codes": (
        lambda counts, a: (mdl.nml_code(counts).length, mdl.bayes_code(counts, a).length),
        [3, 0, 4],
        0.5,
    ),
    "plug_in_code": (lambda *given: mdl.plug_in_code(*given).length, [0, 1, 1, 2], 3, 0.5),
    "two_part": (
        lambda loglik, lengths, lam: repr(mdl.two_part(loglik, lengths, lam=lam)),
        TABLE,
        P + 2,
        2.0,
    ),
    "mixture_code": (lambda *given: mdl.mixture_code(*given).length, TABLE, P + 2),
    "resolvability": (lambda *given: repr(mdl.resolvability(*given)), P, MOVES, 10, P + 2),
    "checks": (
        lambda model, n, lengths: repr(
            (mdl.kraft(lengths), mdl.light_tails(lengths), mdl.condition_5_1(model, n, lengths))
        ),
        MOVES,
        10,
        P + 2,
    ),
}

NUMBERS = [
    0.0,
    -0.0,
    -1.0,
    1.0,
    0.5,
    5e-324,
    1e-200,
    1e15,
    1e200,
    1.7e308,
    -1e30,
    -1.7e308,
    math.inf,
    -math.inf,
    math.nan,
]
OTHERS = [
    None,
    True,
    "text",
    b"bytes",
    -1,
    0,
    2,
    10**18,
    10**30,
    1j,
    [],
    [[]],
    [None],
    [[1], [1, 2]],
    {},
    {"a": 1},
    object(),
    np.zeros((0, 3)),
    np.ones((2, 2, 2, 2)),
    np.array(["a", "b", "c"]),
    pd.DataFrame(),
    pd.Series([1, None, 3], dtype="Int64"),
]


@st.composite
def variants_of(draw, value):
    """Mostly the same shape with odd numbers in it, and sometimes anything."""
    if not isinstance(value, np.ndarray) or draw(st.integers(0, 3)) == 0:
        return draw(st.sampled_from(NUMBERS + OTHERS))
    array, number = value.astype(float), draw(st.sampled_from(NUMBERS))
    match draw(st.integers(0, 4)):
        case 0:
            return array[: draw(st.integers(0, 3))]
        case 1:
            with np.errstate(all="ignore"):
                return array * number
        case 2:
            array[..., draw(st.integers(0, array.shape[-1] - 1))] = number
        case 3:
            array[draw(st.integers(0, len(array) - 1)) :] = number
        case _:
            array.flat[draw(st.integers(0, array.size - 1))] = number
    return array


def holds_nan(answer):
    if isinstance(answer, tuple | list):
        return any(map(holds_nan, answer))
    return "nan" in answer if isinstance(answer, str) else np.isnan(np.asarray(answer, float)).any()


@pytest.mark.parametrize("name", CALLS)
def test_the_ordinary_call_answers(name):
    call, *arguments = CALLS[name]
    assert not holds_nan(call(*arguments))


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=100)
@given(st.data())
def test_an_odd_argument_gives_an_answer_or_a_refusal(name, data):
    call, *arguments = CALLS[name]
    for index in data.draw(st.sets(st.integers(0, len(arguments) - 1), min_size=1, max_size=2)):
        arguments[index] = data.draw(variants_of(arguments[index]))
    with contextlib.suppress(ValueError, TypeError):
        assert not holds_nan(call(*arguments))
