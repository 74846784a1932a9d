"""Checkpoints resume whole, or are refused with their cause."""

import copy
import pickle
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import switchrs as sw
from catalogue import make

STORED = Path(__file__).parents[1] / "checkpoints"
LOGLIK = np.sin(np.arange(60.0)).reshape(20, 3)
CHAIN = sw.EHMM([1, 1], [[0.9, 0.1], [0.3, 0.7]], [[0.5, 0.5, 0], [0, 0.2, 0.8]])
KINDS = {
    "bayes": sw.Bayes([1, 2, 3]),
    "fixed_share": sw.FixedShare(),
    "switch": sw.Switch(first_round=[0, 0, 7]),
    "ehmm": CHAIN,
    "freezing": sw.Freezing(CHAIN, sw.rates.RefineOnline()),
    "sleeping": sw.Sleeping(CHAIN, sw.rates.SwitchingMethod()),
    "past_posteriors": sw.PastPosteriors(sw.rates.Grid([0.1, 0.2])),
}


def after_five_rounds(scheme):
    return scheme.run(LOGLIK[:5]).state()


def resealed(data):
    return data[:-4] + struct.pack("<I", zlib.crc32(data[:-4]))


@pytest.mark.parametrize("kind", KINDS)
def test_stored_checkpoints_still_open(kind):
    state = sw.State.load(STORED / f"state_{kind}.v1")
    state.extend(LOGLIK[5:])
    assert state.log_likelihood == pytest.approx(KINDS[kind].log_likelihood(LOGLIK), rel=1e-12)


def test_files_pickles_and_copies_resume(tmp_path):
    state = sw.FixedShare().start(["a", "b", "é"])
    state.update(LOGLIK[0])
    state.save(tmp_path / "state")
    for resumed in (
        sw.State.load(tmp_path / "state"),
        pickle.loads(pickle.dumps(state)),
        copy.copy(state),
    ):
        assert resumed.to_bytes() == state.to_bytes()
        assert resumed.names == ["a", "b", "é"]
        resumed.update(LOGLIK[1])
        assert state.rounds == 1
    assert [path.name for path in tmp_path.iterdir()] == ["state"]
    with pytest.raises(FileNotFoundError):
        sw.State.load(tmp_path / "missing")


def test_truncated_damaged_and_newer_checkpoints_are_refused():
    data = after_five_rounds(sw.Switch()).to_bytes()
    for size in range(len(data)):
        with pytest.raises(ValueError, match="truncated"):
            sw.State.from_bytes(data[:size])
        with pytest.raises(ValueError, match="damaged"):
            sw.State.from_bytes(data[:size] + bytes([data[size] ^ 1]) + data[size + 1 :])
    with pytest.raises(ValueError, match="version 2, which is newer"):
        sw.State.from_bytes(resealed(data[:16] + struct.pack("<I", 2) + data[20:]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_valid_checksum_around_other_contents_is_refused_or_harmless(kind):
    data, rng, refused = after_five_rounds(KINDS[kind]).to_bytes(), np.random.default_rng(0), 0
    for _ in range(600):
        changed = bytearray(data)
        changed[rng.integers(28, min(len(data) - 4, 700))] = rng.integers(256)
        try:
            state = sw.State.from_bytes(resealed(bytes(changed)))
        except ValueError:
            refused += 1
            continue
        state.extend(LOGLIK[:, : state.n_experts])
        assert state.weights.sum() == pytest.approx(1)
    assert refused > 100


def test_threads_that_share_a_state_lose_no_round():
    state = make("share-default", 0, 3).start(3)

    def feed(_):
        for _ in range(50):
            state.update([-1.0] * 3)
            state.extend(np.full((100, 3), -1.0))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(4)))
    assert state.rounds == 20_200
    assert state.log_likelihood == pytest.approx(-20_200)
