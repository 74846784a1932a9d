"""Every form of input gives the same answer, and bad input gets a clear error."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import switchrs as sw

LOGLIK = np.random.default_rng(0).integers(-9, 0, (70, 3)).astype(float)
NAMES = ["ar", "$gam$", "<gbm>"]
FRAME = pd.DataFrame(LOGLIK, pd.date_range("2020-01-01", periods=70), NAMES)
CHAIN = sw.EHMM([1, 0], [[0.5, 0.5], [0, 1]])


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


FORMS = {
    "list": LOGLIK.tolist(),
    "integers": LOGLIK.astype(np.int8),
    "float32": LOGLIK.astype(np.float32),
    "fortran": np.asfortranarray(LOGLIK),
    "strided": np.repeat(LOGLIK, 2, axis=1)[:, ::2],
    "reversed": LOGLIK[::-1, ::-1].copy()[::-1, ::-1],
    "byte-swapped": LOGLIK.astype(">f8"),
    "unaligned and read-only": unaligned(LOGLIK),
    "masked": np.ma.array(LOGLIK),
    "pandas": FRAME,
    "nullable": FRAME.astype("Float64"),
    "polars": pl.DataFrame(LOGLIK, NAMES),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("scheme", [sw.Bayes(), sw.FixedShare()], ids=repr)
def test_every_form_gives_the_same_answer(scheme, form):
    loglik, run, state = FORMS[form], scheme.run(LOGLIK), scheme.start(3)
    assert_array_equal(scheme.run(loglik).weights, run.weights)
    assert_allclose(scheme.run(loglik).filtered, run.filtered, rtol=1e-13)
    assert_array_equal(scheme.smooth(loglik), scheme.smooth(LOGLIK))
    assert_array_equal(scheme.viterbi(loglik), scheme.viterbi(LOGLIK))
    assert scheme.log_likelihood(loglik) == pytest.approx(run.log_likelihood)
    state.extend(loglik)
    assert state.log_likelihood == run.log_likelihood
    if form not in ("pandas", "nullable", "polars"):
        assert scheme.start(3).update(loglik[0]) == pytest.approx(run.log_predictive[0])


def test_a_memory_map_is_read_in_place(tmp_path):
    loglik = np.memmap(tmp_path / "scores", np.float32, "w+", shape=(10**6, 4))
    tracemalloc.start()
    assert sw.Switch().log_likelihood(loglik) == pytest.approx(0, abs=1e-9)
    assert tracemalloc.get_traced_memory()[1] < 10**5
    tracemalloc.stop()


def test_masked_entries_are_absent_experts():
    awake = LOGLIK < -2
    masked = sw.Switch().run(np.ma.array(LOGLIK, mask=~awake))
    assert_array_equal(masked.weights, sw.Switch().run(LOGLIK, awake).weights)


def test_names_and_index_carry_through():
    run = sw.FixedShare().run(FRAME)
    for table in (run.weights, run.filtered, run.log_weights, sw.Switch().smooth(FRAME)):
        assert list(table.columns) == NAMES
        assert table.index.equals(FRAME.index)
    assert list(run.next_weights.index) == NAMES
    assert sw.Switch().switch_probability(FRAME).index.equals(FRAME.index[:-1])
    assert sw.Switch().run(FORMS["polars"]).weights.columns == NAMES


def test_named_columns_are_matched_by_name():
    scheme, awake = sw.FixedShare(0.1), FRAME < -2
    run = scheme.run(FRAME, awake)
    assert scheme.run(FRAME, awake[NAMES[::-1]]).log_likelihood == run.log_likelihood
    state = scheme.start(NAMES)
    state.extend(FRAME[NAMES[::-1]][:68], awake[:68])
    state.update(FRAME.iloc[68][::-1], awake.iloc[68])
    state.update(FRAME.iloc[69][::-1].to_dict(), awake.iloc[69])
    assert_allclose(state.weights, run.next_weights)
    assert_allclose(run.state().weights, run.next_weights)
    with pytest.raises(ValueError, match="prior is for the experts"):
        sw.Bayes(pd.Series([1, 2, 3], NAMES[::-1])).run(FRAME)


def test_fields_on_demand_ignore_later_changes_to_the_input():
    loglik = LOGLIK.copy()
    run = sw.Switch().run(loglik)
    loglik[:] = 0
    assert_array_equal(run.filtered, sw.Switch().run(LOGLIK).filtered)


def test_fields_on_demand_refuse_a_large_input_that_has_changed():
    loglik = np.tile(LOGLIK, (3000, 1))
    run = sw.FixedShare().run(loglik)
    assert_allclose(np.exp(run.log_weights), run.weights, atol=1e-12)
    assert_allclose(sw.FixedShare().run(loglik).filtered[:70], sw.FixedShare().run(LOGLIK).filtered)
    loglik[1000, 1] += 1
    for read in (lambda: run.filtered, run.state):
        with pytest.raises(ValueError, match="has changed since this run"):
            read()


@pytest.mark.parametrize(
    "sparse", [scipy.sparse.csr_array, scipy.sparse.coo_matrix, scipy.sparse.dia_array]
)
def test_sparse_and_dense_matrices_make_the_same_ehmm(sparse):
    dense = sw.EHMM.drifting_mean(0.3, 30)
    assert sw.EHMM(dense.initial, sparse(dense.transition)) == dense


def test_results_print_and_plot_with_names_as_text():
    run = sw.FixedShare().run(FRAME)
    for result in (run, run.state()):
        assert "<gbm>" in repr(result)
        assert "&lt;gbm&gt;" in result._repr_html_()
        result.plot().canvas.draw()
    assert "3 series" in repr(sw.Bayes().run(np.zeros((3, 5, 2))))
    assert repr(sw.FixedShare(0.1, self_switch=False)) == "FixedShare(rate=0.1, self_switch=False)"


class Draws(np.ndarray):
    dims = ("chain", "draw", "observation")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: sw.Bayes().run(FRAME.mask(np.eye(70, 3, -39) * [0, 0, 1] > 0)),
            "NaN at round 41, expert '<gbm>'",
        ),
        (
            lambda: sw.Bayes().run([[[0, 0]], [[0, np.inf]]]),
            r"\+inf at series 1, round 0, expert 1",
        ),
        (lambda: sw.Bayes().run([0, 1]), r"shape \(rounds, experts\)"),
        (lambda: sw.Bayes().run([[0, 1], [0]]), "equal length"),
        (lambda: sw.Bayes().run(np.zeros((4, 0))), "at least one expert"),
        (lambda: sw.Bayes().run(np.zeros((2, 3, 4)).view(Draws)), "posterior draws"),
        (lambda: sw.Bayes().run(LOGLIK, [True] * 3), "awake must have the shape"),
        (lambda: sw.Bayes().run(LOGLIK, LOGLIK), r"awake\[0, 0\] is"),
        (lambda: sw.Bayes().run(LOGLIK, threads=0), "threads must be at least 1"),
        (lambda: sw.Bayes([1, 1]).run(LOGLIK), "prior has 2 entries"),
        (lambda: sw.Bayes([1, -1]), r"prior\[1\] is -1"),
        (lambda: sw.Bayes([0, 0]), "positive entry"),
        (lambda: sw.Bayes().start(2).update([0.0]), "1 columns, but there are 2"),
        (lambda: sw.Bayes().start(10**12), "past the limit"),
        (lambda: sw.FixedShare(1.5), "rate must be in"),
        (lambda: sw.FixedShare(np.nan), "rate must be in"),
        (lambda: sw.rates.Grid([0.1, 2]), r"rates\[1\] is 2"),
        (lambda: sw.rates.LearnAlpha(10**18), "past the limit"),
        (lambda: sw.FixedShare(sw.rates.LearnAlpha(10**12)).start(1000), "past the limit"),
        (lambda: sw.FixedShare(sw.rates.SwitchingMethod()).run(np.zeros((10**7, 1))), "quadratic"),
        (lambda: sw.Switch(theta=2), "theta must be in"),
        (lambda: sw.Switch(rate=None), "a number or Decreasing"),
        (lambda: sw.Switch(final=[5]).run(LOGLIK), "final names column 5"),
        (lambda: sw.Switch(first_round=[1, 1, 1]).run(LOGLIK), "joins at round 0"),
        (lambda: sw.EHMM([1, 0], [[1, 0], [0.5, 0.4]]), "transition row 1 sums to 0.9"),
        (lambda: sw.EHMM([1, 0], [[1, 0], [2, -1]]), "row 1, column 1 is -1"),
        (lambda: sw.EHMM([1, 0], np.eye(2), [[1, 0]]), "production has 1 rows"),
        (lambda: sw.EHMM(np.ones(10**6), np.broadcast_to(1e-6, (10**6, 10**6))), "past the limit"),
        (lambda: sw.EHMM.drifting_mean(0.1, 10**12), "past the limit"),
        (lambda: CHAIN.run(LOGLIK), "over 2 experts, but there are 3"),
        (lambda: sw.PastPosteriors().smooth(LOGLIK), "no hidden Markov model"),
        (lambda: sw.PastPosteriors().viterbi(LOGLIK), "no hidden Markov model"),
    ],
)
def test_bad_values_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: sw.Bayes().run("text"),
        lambda: sw.Bayes().run(None),
        lambda: sw.Bayes().run(LOGLIK * 1j),
        lambda: sw.Bayes().run(FRAME.assign(note="x")),
        lambda: sw.Bayes().start(2.5),
        lambda: sw.FixedShare("0.1"),
        lambda: sw.FixedShare(sw.rates.Decreasing),
        lambda: sw.FixedShare(self_switch="no"),
        lambda: sw.Switch(final=[0.5]),
        lambda: sw.Freezing(sw.Bayes()),
        lambda: sw.State(3),
    ],
)
def test_wrong_types_are_refused(call):
    with pytest.raises(TypeError):
        call()


@pytest.mark.parametrize("dtype", [np.float64, np.float32, ">f8"])
def test_a_row_in_any_layout_streams_as_a_plain_one(dtype):
    table = np.asfortranarray(np.arange(12).reshape(4, 3) % 5 / -4, dtype)[:, ::-1]
    packed = np.zeros(3, [("pad", "u1"), ("row", dtype)])
    state = sw.Switch().start(3)
    for row in table:
        packed["row"] = row
        state.update(row)
        state.update(packed["row"])
    expected = sw.Switch().log_likelihood(np.repeat(table.tolist(), 2, axis=0))
    assert state.log_likelihood == pytest.approx(expected, rel=1e-13)


def test_a_second_small_call_does_not_depend_on_the_first():
    scheme, table = sw.FixedShare(0.1), np.arange(12.0).reshape(4, 3) % 5
    scheme.log_likelihood(pd.DataFrame(table, columns=["a", "b", "c"]))
    assert scheme.log_likelihood(table) == sw.FixedShare(0.1).log_likelihood(table)
    assert scheme.log_likelihood(table[:, :2]) == sw.FixedShare(0.1).log_likelihood(table[:, :2])
    with pytest.raises(ValueError, match="NaN at round 0, expert 0"):
        scheme.log_likelihood(table[:, :2] * np.nan)


def test_any_byte_but_zero_in_a_mask_is_true():
    awake = LOGLIK > -7
    odd, state = (awake * np.uint8(255)).view(bool), sw.Switch().start(3)
    for row, flags in zip(LOGLIK, odd, strict=True):
        state.update(row, flags)
    expected = pytest.approx(sw.Switch().log_likelihood(LOGLIK, awake), rel=1e-12)
    assert [sw.Switch().log_likelihood(LOGLIK, odd), state.log_likelihood] == [expected] * 2
