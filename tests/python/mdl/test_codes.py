import itertools
import json
import math

import mpmath as mp
import numpy as np
import pytest

from switchrs import mdl


def test_reference_complexities(shared):
    for case in json.loads((shared / "reference/nml.json").read_text()):
        found = mdl.multinomial_complexity(case["n"], case["k"])
        assert found == pytest.approx(case["nats"], rel=1e-13, abs=0), case


def test_a_huge_complexity_agrees_with_its_expansion():
    n = 10**12
    expected = math.log(math.sqrt(n * math.pi / 2) + 2 / 3 + math.sqrt(2 * math.pi / n) / 24)
    assert mdl.multinomial_complexity(n, 2) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize(("n", "k"), [(0, 2), (1, 1), (6, 2), (4, 3), (2, 5)])
def test_codes_are_complete_and_nml_has_the_least_worst_regret(n, k):
    sequences = list(itertools.product(range(k), repeat=n))
    counts = [[sequence.count(symbol) for symbol in range(k)] for sequence in sequences]
    best = [-sum(c * math.log(c / n) for c in row if c) for row in counts]
    for codes in (
        [mdl.nml_code(row) for row in counts],
        [mdl.bayes_code(row, 0.3) for row in counts],
        [mdl.plug_in_code(sequence, k, 1) for sequence in sequences],
        [mdl.plug_in_code(sequence, k, 0) for sequence in sequences],
    ):
        assert mdl.kraft([code.length for code in codes]).value == pytest.approx(1)
        assert [code.length for code in codes] == pytest.approx(
            np.add([c.regret for c in codes], best)
        )
        assert max(code.regret for code in codes) >= mdl.multinomial_complexity(n, k) - 1e-12


def test_the_smoothed_plug_in_code_is_the_bayesian_code():
    symbols = np.random.default_rng(0).integers(0, 300, 5000)
    code, bayes = (
        mdl.plug_in_code(symbols, 310),
        mdl.bayes_code(np.bincount(symbols, minlength=310)),
    )
    assert (code.bits, code.regret) == pytest.approx((bayes.bits, bayes.regret), rel=1e-11)
    assert code.plot().axes[0].lines[0].get_ydata()[-1] == code.regret


@pytest.mark.parametrize("concentration", [1e-6, 0.5, 40, 1e9])
@pytest.mark.parametrize("counts", [[3, 0, 12], [10**14, 3 * 10**14, 1]])
def test_bayesian_regret_keeps_its_digits_on_long_data(counts, concentration):
    with mp.workdps(60):
        start, n = mp.mpf(concentration), sum(counts)
        parts = sum(mp.log(mp.rf(start, c) / (mp.mpf(c) / n) ** c) for c in counts)
        expected = float(mp.log(mp.rf(3 * start, n)) - parts)
    assert mdl.bayes_code(counts, concentration).regret == pytest.approx(expected, rel=1e-12)


def test_the_mixture_code_beats_the_two_part_code_without_underflow():
    loglik, lengths = [-1e6, -1e6 - math.log(2)], np.log([4, 2])
    mixture = mdl.mixture_code(loglik, lengths)
    assert mixture.regret == pytest.approx(math.log(2))
    assert mdl.two_part(loglik, lengths).length - mixture.length == pytest.approx(math.log(2))


def test_the_integer_code_is_complete():
    assert mdl.integer_code_length(16) / math.log(2) == pytest.approx(1.5186 + 4 + 2 + 1, abs=1e-4)
    assert mdl.integer_code_length(2**65536) / math.log(2) == pytest.approx(1.5186 + 65536 + 23)
    masses = np.exp(-mdl.integer_code_length(np.arange(1, 65537)))
    # Beyond 2^16 the sum is an integral, which is a geometric series in ln 2.
    tail = masses[0] * math.log(2) ** 5 / (1 - math.log(2)) - masses[-1] / 2
    assert 1 - 1e-7 < masses.sum() + tail <= 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mdl.multinomial_complexity(-1, 2), "n must be at least 0"),
        (lambda: mdl.multinomial_complexity(5, 0), "k must be at least 1"),
        (lambda: mdl.multinomial_complexity(10**16, 2), "limit"),
        (lambda: mdl.nml_code([1, 0.5]), r"counts\[1\] is 0.5"),
        (lambda: mdl.bayes_code([1, 2], 0), "concentration"),
        (lambda: mdl.plug_in_code([0, 2], 2), r"symbols\[1\] is 2"),
        (lambda: mdl.integer_code_length(0), "n is 0"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
