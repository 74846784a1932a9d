"""The online detector and its checkpoints."""

import pickle
import re
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import switchrs as sw
from changepoint_cases import UNCHANGING

RNG = np.random.default_rng(0)
Y = RNG.normal(size=400) + np.repeat([0, 6], 200)
FAMILIES = {"load": "real", "faults": "counts", "mode": "categories"}
FRAME = pd.DataFrame(
    {
        "mode": ["on", "off", None, "on"] * 50 + ["idle"] * 200,
        "load": Y,
        "faults": RNG.poisson(2, 400),
    }
)


def test_a_change_is_recent_for_one_window_and_its_start_stays(simd_level):
    verdicts = sw.ChangeDetector(window=30).extend(Y)
    assert verdicts.probability[:201].max() < 0.5
    assert verdicts.probability[205:230].min() > 0.95
    assert verdicts.probability[230:].max() < 0.5
    assert set(verdicts.start[:201]) == {0}
    assert set(verdicts.start[205:]) == {200}


@pytest.mark.parametrize("noise", ["normal", "Student's t, 3 degrees", "one outlier", "AR(1), 0.9"])
def test_noise_seldom_raises_a_confident_alarm(noise):
    rng = np.random.default_rng(1)
    peaks = [
        sw.ChangeDetector().extend(UNCHANGING[noise](rng, 500)).probability.max()
        for _ in range(200)
    ]
    assert np.mean(np.array(peaks) > 0.95) <= 0.05


@pytest.mark.parametrize(("unit", "offset"), [(1e-200, 0), (-1e200, 0), (3, 1e8)])
@pytest.mark.parametrize("y", [Y, np.concatenate([np.zeros(40), Y])])
def test_units_and_offsets_do_not_matter(y, unit, offset):
    plain, moved = (sw.ChangeDetector().extend(own).probability for own in (y, y * unit + offset))
    np.testing.assert_allclose(moved, plain, atol=1e-5)


@pytest.mark.parametrize("first", [1e-9, 9.97e36])
def test_the_first_values_do_not_fix_the_scale(first):
    detector = sw.ChangeDetector()
    detector.extend([0, first, *Y[:210]])
    assert detector.start == 202


def test_a_step_after_a_long_constant_stretch_is_seen():
    detector = sw.ChangeDetector()
    detector.extend([5] * 1000 + [6] * 5)
    assert (detector.start, detector.probability) == (1000, pytest.approx(1, abs=0.01))


def test_rows_one_by_one_equal_a_batch_whatever_the_column_order():
    batch, detector = sw.ChangeDetector(FAMILIES).extend(FRAME), sw.ChangeDetector(FAMILIES)
    assert [detector.update(row) for row in FRAME.to_dict("records")] == batch.probability.tolist()
    assert detector.start == batch.start.iloc[-1] == 200
    single = sw.ChangeDetector()
    assert list(map(single.update, Y)) == sw.ChangeDetector().extend(Y).probability.tolist()


@pytest.mark.parametrize("cut", [0, 1, 5, 203])
def test_a_checkpoint_goes_on_exactly(cut, tmp_path):
    whole, first = sw.ChangeDetector(FAMILIES), sw.ChangeDetector(FAMILIES)
    expected = whole.extend(FRAME).probability[cut:]
    first.extend(FRAME[:cut])
    first.save(tmp_path / "detector")
    for second in (
        sw.ChangeDetector.load(tmp_path / "detector"),
        pickle.loads(pickle.dumps(first)),
    ):
        assert second.extend(FRAME[cut:]).probability.equals(expected)
        assert second.to_bytes() == whole.to_bytes()


def test_no_rows_are_valid_and_too_many_are_refused_at_once():
    detector = sw.ChangeDetector(FAMILIES)
    assert len(detector.extend([]).probability) == detector.rounds == 0
    with pytest.raises(ValueError, match="more memory than is available"):
        sw.ChangeDetector().extend(np.broadcast_to(0.0, 10**15))


def test_memory_is_bounded():
    detector = sw.ChangeDetector()
    detector.extend(Y)
    size = len(detector.to_bytes())
    detector.extend(np.tile(Y, 250))
    assert len(detector.to_bytes()) <= size + 16


def test_the_first_format_still_opens():
    detector = sw.ChangeDetector.load(Path(__file__).parents[1] / "checkpoints/detector.v1")
    assert (detector.rounds, detector.start, detector.window) == (30, 20, 15)
    assert detector.update({"load": 9, "faults": 1, "mode": "off"}) > 0.99


def reopened(body):
    """With a checksum that fits."""
    return sw.ChangeDetector.from_bytes(bytes(body) + struct.pack("<I", zlib.crc32(body)))


@given(st.lists(st.tuples(st.floats(allow_infinity=False), st.none() | st.integers(0, 2**53 - 1))))
def test_every_state_that_data_can_reach_reopens(rows):
    detector = sw.ChangeDetector(["real", "counts"])
    for row in rows:
        assert 0 <= detector.update(row) <= 1
        assert reopened(detector.to_bytes()[:-4]).probability == detector.probability


@pytest.mark.parametrize("wrong", [0.0, -1.0, 1e60, 1e200, np.nan])
def test_no_number_in_a_checkpoint_can_give_nonsense(wrong):
    detector = sw.ChangeDetector(FAMILIES)
    detector.extend(FRAME[:20])
    good = detector.to_bytes()[:-4]
    for number in list(re.finditer(b"\xcb.{8}", good, re.DOTALL))[::3]:
        try:
            opened = reopened(
                good[: number.start() + 1] + struct.pack(">d", wrong) + good[number.end() :]
            )
        except ValueError:
            continue
        assert all(0 <= opened.update([value, 1, "on"]) <= 1 for value in Y[:4])


def test_a_checkpoint_with_a_repeated_label_is_refused():
    detector = sw.ChangeDetector("categories")
    detector.extend(["left", "lift"])
    with pytest.raises(ValueError, match="same label"):
        reopened(detector.to_bytes()[:-4].replace(b"lift", b"left"))


def test_no_altered_checkpoint_gives_nonsense():
    detector = sw.ChangeDetector(FAMILIES)
    detector.extend(FRAME[:40])
    good, rng, refused = detector.to_bytes(), np.random.default_rng(2), 0
    with pytest.raises(ValueError, match="truncated"):
        sw.ChangeDetector.from_bytes(good[:-9])
    for place in rng.integers(28, len(good) - 4, 1500):
        body = bytearray(good[:-4])
        body[place] = rng.integers(256)
        try:
            opened = reopened(body)
        except ValueError:
            refused += 1
        else:
            assert all(0 <= opened.update([value, 1, "on"]) <= 1 for value in Y[:4])
    assert refused > 100


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ([np.inf, 1, "new"], ValueError, "load.? is inf at row 10"),
        ([0, 0.5, "new"], ValueError, "faults.? is 0.5 at row 10"),
        (["7", 1, "new"], TypeError, "load.? must be a number"),
        ([0, 1], ValueError, "3 values"),
        ({"load": 1}, ValueError, "'faults' is missing"),
    ],
)
def test_a_refused_row_changes_nothing(row, error, message):
    detector = sw.ChangeDetector(FAMILIES)
    detector.extend(FRAME[:10])
    before = detector.to_bytes()
    with pytest.raises(error, match=message):
        detector.update(row)
    with pytest.raises(ValueError, match="inf at row 11"):
        detector.extend([[0, 1, "new"], [np.inf, 1, "on"]])
    assert detector.to_bytes() == before


def test_after_an_interruption_it_is_whole_and_says_how_far_it_got():
    def stop(done, total):
        raise KeyboardInterrupt

    y, detector, twin = np.tile(Y, 10_000), sw.ChangeDetector(), sw.ChangeDetector()
    with pytest.raises(KeyboardInterrupt):
        detector.extend(y, progress=stop)
    assert 0 < detector.rounds < len(y)
    twin.extend(y[: detector.rounds])
    assert twin.to_bytes() == detector.to_bytes()


def test_threads_that_share_a_detector_lose_no_row_and_no_label():
    detector = sw.ChangeDetector("categories")

    def feed(thread):
        for turn in range(50):
            detector.extend([f"{thread}-{turn}"] * 500)
            detector.update(thread)
            assert pickle.loads(pickle.dumps(detector)).rounds <= detector.rounds

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(4)))
    assert detector.rounds == 4 * 50 * 501
    assert len(re.findall(rb"[\xa3\xa4]\d-\d", detector.to_bytes())) == 4 * 50


def test_a_detector_can_be_read_but_not_updated_during_its_own_update():
    detector, seen = sw.ChangeDetector(), []
    detector.extend(Y, progress=lambda *_: seen.append(detector.rounds))
    assert (seen[-1], detector.rounds) == (0, 400)
    with pytest.raises(RuntimeError, match="inside its own update"):
        detector.extend(Y, progress=lambda *_: detector.update(1))


def test_verdicts_print_and_plot():
    detector = sw.ChangeDetector(FAMILIES)
    verdicts = detector.extend(FRAME)
    assert "from row 200" in repr(detector)
    assert "of 400 rows" in repr(verdicts)
    assert [panel.get_ylabel() for panel in verdicts.plot().axes[:3]] == list(FAMILIES)
