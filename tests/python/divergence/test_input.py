import _thread
import threading

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import switchrs as sw
from switchrs import divergence

P, Q = np.random.default_rng(0).integers(1, 50, (2, 3, 4, 5)).astype(float)


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_axes_and_bases_follow_scipy(axis):
    found = sw.renyi_divergence(P, Q, 1, axis=axis, base=2)
    np.testing.assert_allclose(found, stats.entropy(P, Q, axis=axis, base=2), rtol=1e-11)
    np.testing.assert_allclose(sw.renyi_entropy(P, 1, axis), stats.entropy(P, axis=axis))
    np.testing.assert_allclose(divergence.tilted(P, Q, 1, axis), P / P.sum(axis, keepdims=True))


def test_arrays_broadcast_and_orders_lead():
    orders = np.array([[0.5, 1, 3], [0, 2, np.inf]])
    found = sw.renyi_divergence(P[:, :1], Q[0], orders)
    assert found.shape == (2, 3, 3, 4)
    for i, j, row, column in np.ndindex(found.shape):
        alone = sw.renyi_divergence(P[row, 0], Q[0, column], orders[i, j])
        assert type(alone) is float
        assert found[i, j, row, column] == pytest.approx(alone, rel=1e-12)


def test_no_distributions_or_no_orders_give_empty_results():
    assert sw.renyi_divergence(P[:0], Q[0], 2).shape == (0, 4)
    assert sw.renyi_divergence(P, Q, []).shape == (0, 3, 4)
    assert divergence.pairwise(P[0], Q[0, :0], 2).shape == (4, 0)
    assert divergence.pairwise(P[0, :0], Q[0], 2).shape == (0, 4)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.ma.array,
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(">f8"),
        lambda x: x.repeat(2, axis=-1)[..., ::2],
        lambda x: x[..., ::-1].copy()[..., ::-1],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
        lambda x: pd.DataFrame(x) if x.ndim == 2 else pd.Series(x),
        lambda x: pl.DataFrame(x, orient="row") if x.ndim == 2 else pl.Series(x),
    ],
)
def test_every_container_gives_the_same_answer(convert):
    for p, q in [(P[0], Q[0]), (P[0, 0], Q[0, 0])]:
        found = sw.renyi_divergence(convert(p), convert(q), 0.7)
        assert np.array_equal(found, sw.renyi_divergence(p, q, 0.7))


def test_labelled_outcomes_are_matched_by_label():
    p, q = pd.Series(list("aaabbc")).value_counts(), pd.Series(list("abbccc")).value_counts()
    assert sw.renyi_divergence(p, q, 2) == sw.renyi_divergence([3, 2, 1], [1, 2, 3], 2)
    assert divergence.tilted(p, q, 0).to_dict() == pytest.approx((q / 6).to_dict())
    with pytest.raises(ValueError, match="only one has 'c'"):
        sw.renyi_divergence(p, q.rename({"c": "d"}), 2)
    chain = pd.DataFrame(P[0, :3, :3], index=list("abc"), columns=list("abc"))
    chains = map(divergence.MarkovChain, [chain, chain.loc[list("cab"), list("bac")]])
    assert sw.renyi_divergence(*chains, 2) == 0


def test_a_frames_labels_reach_the_result():
    frame = pd.DataFrame(P[0], index=list("wxyz"), columns=list("abcde"))
    assert sw.renyi_divergence(frame, frame.loc["x"][::-1], 2)["x"] == 0
    assert list(sw.renyi_entropy(frame, 2, axis=0).index) == list("abcde")
    assert list(divergence.squared_hellinger(Q[0, 0], frame).index) == list("wxyz")
    matrix = divergence.pairwise(frame, frame[:2], 0.5)
    assert (list(matrix.index), list(matrix.columns)) == (list("wxyz"), list("wx"))


def spoiled(value, place=(1, 2, 3)):
    array = P.copy()
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"p": spoiled(-1)}, r"p\[1, 2, 3\] is -1.0, but weights cannot be negative"),
        ({"q": spoiled(np.nan), "axis": 0}, r"q\[1, 2, 3\] is NaN"),
        ({"q": spoiled(np.inf)[1]}, r"q\[2, 3\] is inf"),
        ({"q": spoiled(np.inf), "log_input": True}, r"q\[1, 2, 3\] is inf"),
        ({"q": spoiled(np.nan), "log_input": True}, r"q\[1, 2, 3\] is NaN"),
        ({"p": spoiled(0, np.s_[2, :, 1]), "axis": 1}, r"p\[2, :, 1\] is all zero"),
        ({"p": [-np.inf] * 5, "log_input": True}, "p is all -inf"),
        ({"p": np.ma.array(P[0, 0], mask=[0, 1, 0, 0, 0]), "q": Q[0, 0]}, r"p\[1\] is NaN"),
        ({"p": np.array([1.0, -2]), "q": np.ones(2)}, r"p\[1\] is -2.0"),
        ({"p": np.ones(0), "q": np.ones(0)}, "p has no outcomes"),
        ({"q": Q[..., :1]}, "p has 5 and q has 1"),
        ({"q": Q[:2]}, "do not broadcast"),
        ({"q": Q[0, 0], "axis": 0}, "q has shape"),
        ({"p": 0.5}, "one number"),
        ({"alpha": -0.5}, "alpha must be from 0 to inf, but it is -0.5"),
        ({"alpha": [1, np.nan]}, r"alpha\[1\] is NaN"),
        ({"axis": 3}, "axis is 3"),
        ({"base": 1}, "base must be"),
        ({"p": np.ones((10**5, 1, 2)), "q": np.ones((10**5, 2))}, "100000, 100000.* too large"),
    ],
)
def test_bad_input_is_named_with_its_place(arguments, message):
    with pytest.raises(ValueError, match=message):
        sw.renyi_divergence(**{"p": P, "q": Q, "alpha": 2} | arguments)


@pytest.mark.parametrize(
    "arguments", [{"p": ["a"]}, {"alpha": "2"}, {"axis": None}, {"log_input": 1}]
)
def test_wrong_types_are_type_errors(arguments):
    with pytest.raises(TypeError, match=next(iter(arguments))):
        sw.renyi_divergence(**{"p": P, "q": Q, "alpha": 2} | arguments)


@pytest.mark.parametrize(("q", "alpha"), [([0, 0, 1], 0.5), ([1, 0, 1], 2)])
def test_an_infinite_divergence_has_no_tilted_distribution(q, alpha):
    with pytest.raises(ValueError, match="p and q have no tilted distribution"):
        divergence.tilted([1, 1, 0], q, alpha)


@pytest.mark.parametrize(
    "call",
    [
        lambda rows: sw.renyi_divergence(
            rows.ravel(), rows[::-1].ravel(), np.linspace(3, 4, 10**5)
        ),
        lambda rows: sw.chernoff_information(rows[:, None], rows),
        lambda rows: divergence.pairwise(1e9 + rows, 1e9 + rows, 0.5),
        lambda rows: sw.mdl.multinomial_complexity(10**15, 10**10),
    ],
)
def test_ctrl_c_stops_a_call_that_would_take_minutes(call):
    rows = np.random.default_rng(0).random((2000, 2000))
    threading.Timer(0.15, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        call(rows)


def test_the_curve_shows_where_the_divergence_is_infinite():
    curve = divergence.curve([1, 1], [1, 0])
    assert curve.landmarks[0.5] == pytest.approx(np.log(2))
    assert "Kullback-Leibler" in repr(curve)
    assert "infinite" in curve.plot().axes[0].get_legend_handles_labels()[1]
