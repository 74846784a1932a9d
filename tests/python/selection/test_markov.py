import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import switchrs as sw
from selection import oracles
from switchrs.models import Markov


@given(st.text("abc", min_size=1, max_size=80), st.integers(0, 12), st.sampled_from([0.5, 1.0]))
def test_scores_are_the_dirichlet_predictions(text, order, prior):
    scores = Markov(order, "abcd", prior).log_predictive(text)
    np.testing.assert_allclose(scores, oracles.markov(text, order, 4, prior), rtol=1e-13)


def test_orders_with_gaps_share_their_counts(simd_level):
    block = np.random.default_rng(0).integers(0, 200, 700, np.uint8).tobytes()
    text, orders = block * 3 + block[::-1], [100, 0, 1, 7, 8, 3, 10**9]
    expected = [oracles.markov(text, order, len(set(text))) for order in orders]
    np.testing.assert_allclose(sw.select(text, map(Markov, orders)).scores.T, expected, rtol=1e-13)


@pytest.mark.parametrize(
    "form",
    [
        str.encode,
        list,
        lambda text: text.replace("a", "𝄞"),
        lambda text: [(letter, 1) for letter in text],
        lambda text: np.array([-ord(letter) for letter in text]),
        lambda text: np.array([ord(letter) << 24 for letter in text], ">u4"),
        lambda text: pd.Series(list(text), dtype="category"),
        lambda text: pl.Series(list(text)),
    ],
)
def test_every_kind_of_symbol_scores_alike(form):
    text = "abracadabra" * 3
    np.testing.assert_allclose(Markov(2).log_predictive(form(text)), oracles.markov(text, 2, 5))


def test_a_fit_continues_the_sequence_with_frozen_counts():
    fit = pickle.loads(pickle.dumps(Markov(1, "abc").fit("aabab")))
    np.testing.assert_allclose(np.exp(fit.log_density("abbc")), [2 / 4, 3 / 6, 1 / 4, 1 / 4])
    assert fit.probabilities() == pytest.approx({"a": 1 / 2, "b": 1 / 4, "c": 1 / 4})
    assert fit.probabilities("ba") == pytest.approx({"a": 2 / 6, "b": 3 / 6, "c": 1 / 6})
    assert fit.max_log_likelihood == pytest.approx(math.log(1 / 3 * 1 / 3 * (2 / 3) ** 2))
    assert fit.n_parameters == 6


def test_leave_one_out_drops_one_transition_at_a_time():
    choice = sw.select("aabab", [Markov(1)], method="loo")
    assert 2**-choice.bits == pytest.approx(1 / 2 * 1 / 4 * 2 / 4 * 1 / 2 * 2 / 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Markov(1, "ab").log_predictive("abc"), "'c' at row 2"),
        (lambda: Markov(1, 2).log_predictive("abc"), "3 different symbols"),
        (lambda: Markov(1).log_predictive(["a", None]), "missing at row 1"),
        (lambda: Markov(1).log_predictive(np.array([1, 2, np.nan])), "missing at row 2"),
        (lambda: Markov(1).log_predictive(np.ma.array([1, 2], mask=[0, 1])), "missing at row 1"),
        (lambda: Markov(1).log_predictive(pd.Series(["a", pd.NA], dtype="string")), "at row 1"),
        (lambda: Markov(1).fit("ab").log_density("ac"), "'c' at row 1.*alphabet="),
        (lambda: Markov(-1), "order must be at least 0"),
        (lambda: Markov(1, concentration=0), "concentration"),
    ],
)
def test_bad_symbols_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_alice_has_the_code_lengths_of_the_thesis(shared):
    text = (shared / "data/text/alice.txt").read_bytes()
    choices = sw.compare(text, [Markov(1), Markov(2)], methods=["switch", "bayes"])
    np.testing.assert_allclose(choices["switch"].model_bits, [603_905.11, 554_493.84], 0, 0.01)
    assert choices["bayes"].bits == pytest.approx(554_494.84, abs=0.01)
    assert choices["switch"].bits == pytest.approx(546_748.68, abs=0.01)
    scores = choices["switch"].scores
    assert sw.Switch(theta=1).run(scores).bits == pytest.approx(546_697.21, abs=0.01)
    lead = np.cumsum(scores[:, 0] - scores[:, 1]) / math.log(2)
    assert lead.max() == pytest.approx(7_197.4, abs=0.05)
    assert choices["switch"].index == 1


def _add(a, b):
    return max(a, b) + math.log1p(math.exp(-abs(a - b)))


def test_dorian_gray_agrees_with_a_plain_recursion_in_logs(shared):
    text = (shared / "data/text/dorian_gray.txt").read_bytes()
    scores = np.array([oracles.markov(text, order, len(set(text))) for order in (1, 2)])
    a = b = last_a = last_b = math.log(1 / 4)
    for t, (first, second) in enumerate(scores.T.tolist(), 1):
        pool, stay = _add(a + first, b + second) - math.log(4 * (t + 1)), math.log(t / (t + 1))
        a, b = _add(a + first + stay, pool), _add(b + second + stay, pool)
        last_a, last_b = _add(last_a + first, pool), _add(last_b + second, pool)
    totals = scores.sum(axis=1)
    expected = [_add(_add(a, b), _add(last_a, last_b)), _add(*totals) - math.log(2), *totals]
    choices = sw.compare(text, [Markov(1), Markov(2)], methods=["switch", "bayes"])
    found = [choices["switch"].bits, choices["bayes"].bits, *choices["bayes"].model_bits]
    np.testing.assert_allclose(found, np.array(expected) / -math.log(2), 0, 0.01)


def test_the_demo_reports_and_draws(tmp_path):
    (tmp_path / "book.txt").write_text("to be or not to be " * 200)
    demo = Path(__file__).parents[3] / "examples/catch_up.py"
    output = subprocess.check_output([sys.executable, demo, "book.txt"], cwd=tmp_path, text=True)
    assert "switch chooses Markov(2)" in output
    assert "bits over Bayes" in output
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_the_parameters_are_the_probabilities_of_the_transitions_seen():
    parameters = Markov(1).fit("abcabd").parameters
    assert parameters.keys() == {("a",), ("b",), ("c",)}
    assert parameters["a",] == pytest.approx({"b": 3 / 6})
    assert parameters["b",] == pytest.approx({"c": 2 / 6, "d": 2 / 6})
