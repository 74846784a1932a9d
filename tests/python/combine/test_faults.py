"""Shared combiners, interruptions, oversized requests and impossible checkpoints."""

import itertools
import subprocess
import sys
import uuid
import zlib
from concurrent.futures import ThreadPoolExecutor

import msgpack
import numpy as np
import pytest

import switchrs as sw
from combine.cases import RULES, history, stream

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs timers and memory caps")


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def test_threads_lose_nothing_while_experts_join_and_leave(eager_switching):
    # Hashing a UUID runs Python code, so threads switch in the middle of reading a round.
    names = [uuid.UUID(int=number) for number in range(4)]
    live = sw.Combiner(["fixed", *names], rule=sw.rules.MLpol())

    def feed(thread):
        for round_ in range(300):
            assert live.predict({names[thread]: thread}, (thread, round_)) == pytest.approx(thread)
            live.update(1.0, (thread, round_))
            if round_ % 3 == 2:
                live.remove(names[thread])
                repr(live)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(4)))
    assert (live.rounds, live.pending, live.experts) == (1200, 0, ("fixed",))


def test_a_combiner_goes_on_while_a_batch_resumes_from_it():
    live, (y, x) = sw.Combiner(4), history()
    out = sw.combine(y, x, resume=live, progress=lambda *_: stream(live, y[:5], x[:5]))
    assert live.rounds >= 5
    assert np.array_equal(out.prediction, sw.combine(y, x).prediction)


def long_call(name):
    y, x = history(1)
    if name == "one huge block":
        forecasts = np.broadcast_to(np.linspace(19, 21, 250), (30_000, 250))
        return lambda heard: sw.combine(
            np.resize(y, 30_000), forecasts, block=30_000, progress=lambda done, total: heard(done)
        )
    chain = sw.EHMM(np.ones(2000), np.full((2000, 2000), 1 / 2000), np.full((2000, 4), 0.25))
    rule = sw.rules.Exponential(sw.Freezing(chain, 0.1), 1.0, gradient=True)
    return lambda heard: sw.combine(
        np.resize(y, 500), np.resize(x, (500, 4)), rule=rule, progress=lambda done, _: heard(done)
    )


@pytest.mark.parametrize(("name", "start"), [("one huge block", 29_950), ("heavy scheme", 0)])
def test_work_that_takes_long_within_a_few_rounds_can_be_stopped(name, start):
    def heard(done):
        if done >= start and next(calls) == 2:
            raise KeyboardInterrupt

    calls = itertools.count(1)
    with pytest.raises(KeyboardInterrupt):
        long_call(name)(heard)


CAPPED = """
import resource, numpy as np, polars as pl, switchrs as sw
names, levels = [f"m{k}" for k in range(250)], np.linspace(0.001, 0.999, 999)
table = pl.DataFrame(np.ones((10_000, 251)), [*names, "y"]).with_row_index("id")
sw.combine("y", names, data=table[:2], by="id")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (600 << 20),) * 2)
live = sw.Combiner(10**5, rule=sw.rules.MLpol())
for call in (
    lambda: sw.Combiner(250, "pinball", levels),
    lambda: sw.Combiner(["a"], "pinball", levels).add(*names),
    lambda: sw.combine("y", names, data=table, by="id"),
    lambda: sw.combine(np.ones(3 * 10**6), np.ones((3 * 10**6, 1)), delay=10**9),
    lambda: [live.predict(np.ones(10**5)) for _ in range(1000)],
):
    try:
        call()
    except ValueError as error:
        print(error)
"""


@linux_only
def test_requests_that_memory_cannot_hold_are_refused():
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], capture_output=True, text=True, check=False
    )
    assert done.stdout.count("MB, which is more memory than is available") == 5, done


def resealed(data, contents):
    payload = msgpack.packb(contents)
    body = data[:20] + len(payload).to_bytes(8, "little") + payload
    return body + zlib.crc32(body).to_bytes(4, "little")


def leaves(node):
    for key, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
        yield from leaves(value) if isinstance(value, dict | list) else [(node, key, value)]


def opened(rule):
    live = sw.Combiner(["a", "b"], rule=rule, delay=1)
    stream(live, *history(150, 2))
    live.predict({"a": 20}, "open")
    data = live.to_bytes()

    def as_dict(pairs):
        return {tuple(key) if isinstance(key, list) else key: value for key, value in pairs}

    return data, msgpack.unpackb(data[28:-4], strict_map_key=False, object_pairs_hook=as_dict)


ODD = {float: [np.nan, np.inf, 1e308, -1e308, -3.0], int: [0, 2**61, 2**64 - 1]}


@pytest.mark.parametrize("rule", RULES[::2], ids=repr)
def test_a_checkpoint_with_any_number_altered_is_refused_or_works(rule):
    (data, contents), (y, x) = opened(rule), history(30, 2)
    for node, key, value in leaves(contents):
        for node[key] in [*ODD.get(type(value), ()), value]:
            try:
                live = sw.Combiner.from_bytes(resealed(data, contents))
            except ValueError:
                assert node[key] is not value
                continue
            live.update(20.0)
            assert np.isfinite([*stream(live, y, x), *live.weights]).all(), (key, node[key])


@pytest.mark.parametrize("key", ["convex", "gradient", "restarted", "number", "cells"])
def test_a_checkpoint_whose_parts_disagree_is_refused(key):
    data, contents = opened(sw.rules.Auto())
    if key == "cells":
        cells = contents["streams"]["learners"][0]["auto"]["ridges"]["covariance"]["cells"]
        cells[1] = cells[8] = 7.0
    else:
        node, _, value = next(leaf for leaf in leaves(contents) if leaf[1] == key)
        node[key] = not value if isinstance(value, bool) else value // 2 or 1000
    with pytest.raises(ValueError, match="impossible"):
        sw.Combiner.from_bytes(resealed(data, contents))
