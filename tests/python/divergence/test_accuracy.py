import json

import mpmath as mp
import numpy as np
import pytest

import renyi_truth as truth
import switchrs as sw
from renyi_truth import KINDS, ORDERS, assert_twelve_digits
from switchrs import divergence


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/renyi.json").read_text())


def numbers(case, *keys):
    return [np.array(case[key], dtype=float) for key in keys]


def test_reference_divergences(reference, simd_level):
    groups = {"divergence": ("p", "q"), "log_divergence": ("log_p", "log_q")}
    for group, keys in groups.items():
        for case in reference[group]:
            p, q, alpha, nats = numbers(case, *keys, "alpha", "nats")
            logs = group != "divergence"
            alone = sw.renyi_divergence(p, q, float(alpha), log_input=logs)
            among_others = sw.renyi_divergence(p, q, [alpha, 0.7], log_input=logs)[0]
            in_matrix = divergence.pairwise([p], [q], float(alpha), log_input=logs)[0, 0]
            in_batch = sw.renyi_divergence([p] * 9, q, alpha, log_input=logs)[3]
            assert_twelve_digits(
                [alone, among_others, in_matrix, in_batch], nats, name=case["name"]
            )


def test_reference_entropies(reference, simd_level):
    for case in reference["entropy"]:
        p, alpha, nats = numbers(case, "p", "alpha", "nats")
        assert_twelve_digits(sw.renyi_entropy(p, alpha), nats, name=case["name"])


def test_reference_chernoff_information(reference, simd_level):
    for case in reference["chernoff"]:
        value, order = sw.chernoff_information(*numbers(case, "p", "q"))
        assert_twelve_digits(value, float(case["nats"]), name=case["name"])
        expected = 0.5 if case["alpha"] is None else case["alpha"]
        assert order == pytest.approx(expected, abs=1e-9), case["name"]


@pytest.mark.parametrize("logs", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_fresh_cases_agree_with_mpmath(kind, logs):
    rng = np.random.default_rng([KINDS.index(kind), logs])
    for n in (2, 3, 5, 11):
        p, q = truth.hard_pair(kind, rng, n)
        if logs:
            p, q = truth.as_logits(p, rng), truth.as_logits(q, rng)
        expected = truth.divergences(p, q, ORDERS, logs)
        assert_twelve_digits(sw.renyi_divergence(p, q, ORDERS, log_input=logs), expected)
        alone = [sw.renyi_divergence(p, q, order, log_input=logs) for order in ORDERS]
        assert_twelve_digits(alone, expected)
        entropies = sw.renyi_entropy(p, ORDERS, log_input=logs)
        assert_twelve_digits(entropies, truth.entropies(p, ORDERS, logs))


@pytest.mark.parametrize("kind", KINDS)
def test_repeating_the_outcomes_changes_nothing_at_any_thread_count(kind):
    p, q = truth.hard_pair(kind, np.random.default_rng(5), 7)
    long = np.tile(p, 20_001), np.tile(q, 20_001)
    found = sw.renyi_divergence(*long, ORDERS)
    assert_twelve_digits(found, truth.divergences(p, q, ORDERS))
    assert found.tolist() == sw.renyi_divergence(*long, ORDERS, threads=1).tolist()
    assert_twelve_digits(
        sw.renyi_entropy(long[0], ORDERS), sw.renyi_entropy(p, ORDERS) + np.log(20_001)
    )
    assert_twelve_digits(sw.chernoff_information(*long).value, sw.chernoff_information(p, q).value)


@pytest.mark.parametrize("mask", [-np.inf, -1e30, np.finfo(float).min])
def test_a_masked_logit_counts_as_zero_in_chernoff_information(mask):
    p, q = [mask, 3, 2.5], [0, 3, 2.5]
    expected = np.log1p(1 / (np.exp(3) + np.exp(2.5)))
    assert_twelve_digits(sw.chernoff_information([p, q], [q, p], log_input=True).value, expected)


@pytest.mark.parametrize("order", [0.1, 0.5, 0.9, 1, 1.001, 2, 5])
def test_equal_roundings_do_not_add_up(order):
    for shift in np.geomspace(0.02, 1, 12):
        p, q = np.array([0.3, 0.3]), np.array([0.7 + shift, 0.7])
        expected = truth.divergences(p, q, [order])[0]
        for copies in (64, 3000):
            own, other = np.repeat([[p] * 3, [q] * 3], copies, axis=-1)
            assert_twelve_digits(sw.renyi_divergence(own, other, order), expected)
            assert_twelve_digits(divergence.pairwise(own, other, order), expected)


def test_proportional_inputs_give_exactly_zero():
    counts = np.array([3.0, 0, 17, 1e9, 5])
    assert not sw.renyi_divergence(counts, 7 * counts, ORDERS).any()
    assert not sw.renyi_divergence(counts, counts - 64, ORDERS, log_input=True).any()


def test_a_probability_that_underflows_still_counts():
    p, q = [0, -800], [0, -1e300]
    assert_twelve_digits(sw.renyi_divergence(p, q, 1, log_input=True), float(mp.exp(-800) * 1e300))


@pytest.mark.parametrize("logs", [False, True])
@pytest.mark.parametrize("n", [3, 12, 40])
def test_matrices_and_batches_equal_single_calls(n, logs, simd_level):
    rng = np.random.default_rng(n)
    rows = [row for kind in KINDS for row in truth.hard_pair(kind, rng, n)]
    rows = np.array([truth.as_logits(row, rng) for row in rows] if logs else rows)
    singly = np.array(
        [[sw.renyi_divergence(p, q, ORDERS, log_input=logs) for q in rows[1:]] for p in rows]
    )
    for order, expected in zip(ORDERS, np.moveaxis(singly, -1, 0), strict=True):
        assert_twelve_digits(divergence.pairwise(rows, rows[1:], order, log_input=logs), expected)
        batch = sw.renyi_divergence(rows[:, None], rows[1:], order, log_input=logs)
        assert_twelve_digits(batch, expected)
        entropies = [sw.renyi_entropy(row, order, log_input=logs) for row in rows]
        assert_twelve_digits(sw.renyi_entropy(rows, order, log_input=logs), entropies)


def test_a_matrix_of_several_tiles_does_not_depend_on_threads():
    p, q = np.random.default_rng(0).random((2, 300, 20))
    found = divergence.pairwise(p, q, 0.5)
    assert_twelve_digits(found, sw.renyi_divergence(p[:, None], q, 0.5))
    assert (found == divergence.pairwise(p, q, 0.5, threads=1)).all()


@pytest.mark.parametrize("kind", ["ordinary", "close", "counts", "tail", "peaked"])
def test_relatives_agree_with_their_definitions(kind):
    p, q = truth.hard_pair(kind, np.random.default_rng(2), 6)
    with mp.workdps(700):
        a, b = (np.array([mp.exp(x) for x in truth.log_probabilities(v, False)]) for v in (p, q))
        weights = a**0.25 * b**0.75
        expected = {
            divergence.kullback_leibler: sum(a * list(map(mp.log, a / b))),
            divergence.bhattacharyya: -mp.log(sum((a * b) ** 0.5)),
            divergence.squared_hellinger: sum((a**0.5 - b**0.5) ** 2),
            divergence.chi_squared: sum((a - b) ** 2 / b),
            divergence.total_variation: sum(abs(a - b)),
        }
        assert_twelve_digits(divergence.tilted(p, q, 0.25), (weights / sum(weights)).astype(float))
    for measure, value in expected.items():
        assert_twelve_digits(measure(p, q), float(value), measure=measure)
