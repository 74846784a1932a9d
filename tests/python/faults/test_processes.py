"""Crashes, full disks, memory caps, forks, threads and Ctrl-C."""

import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import switchrs as sw

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and resource limits")


def in_fresh_process(script, *arguments):
    """What a script prints. It has `np` and `sw`, and no threads but its own."""
    command = [sys.executable, "-c", f"import numpy as np, switchrs as sw\n{script}", *arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "RUST_BACKTRACE": "0"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


KILLS = """
import os, random, signal, sys, time
path, states = sys.argv[1], [sw.FixedShare().start(50), sw.FixedShare().start(60)]
whole = [state.to_bytes() for state in states]
states[0].save(path)
random.seed(0)
for _ in range(200):
    if not (child := os.fork()):
        while True:
            random.choice(states).save(path)
    time.sleep(random.uniform(0, 0.01))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    print(open(path, "rb").read() in whole)
"""


@linux_only
def test_a_kill_during_a_save_leaves_the_old_state_or_the_new_one(tmp_path):
    assert in_fresh_process(KILLS, str(tmp_path / "state")) == ["True"] * 200


NO_ROOM = """
import resource, sys
sw.Bayes().start(2).save(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
try:
    sw.Bayes().start(5000).save(sys.argv[1])
except OSError as error:
    print(error.filename)
"""


@linux_only
def test_a_save_that_runs_out_of_room_leaves_the_old_state(tmp_path):
    path = tmp_path / "state"
    assert in_fresh_process(NO_ROOM, str(path)) == [str(path)]
    assert sw.State.load(path).n_experts == 2
    assert list(tmp_path.iterdir()) == [path]


OVERSIZED = [
    "sw.EHMM(np.ones(10**6), np.broadcast_to(1e-6, (10**6, 10**6)))",
    "sw.EHMM.drifting_mean(0.1, 10**6).log_likelihood(np.zeros((3, 10**6)))",
    "sw.FixedShare(sw.rates.LearnAlpha(10**18))",
    "sw.FixedShare(sw.rates.LearnAlpha(10**12)).run(np.zeros((5, 10)))",
    "sw.FixedShare().start(10**7)",
    "sw.Switch().start(10**7).update(np.zeros(10**7))",
    "sw.Switch().run(np.broadcast_to(0.0, (10**12, 2)))",
    "sw.FixedShare(sw.rates.SwitchingMethod()).smooth(np.zeros((10**6, 20)))",
    "sw.rates.discretisation(40)",
    "sw.select([0.1, 0.5, 0.7], [sw.models.Histogram(10**12)])",
    "sw.select([0.1, 0.5, 0.7], [sw.models.Histogram(10**8)])",
    "sw.select('abracadabra', [sw.models.Markov(10**9)])",
    "sw.select([1.0, 2, 4], [sw.models.AR(10**9)])",
    "sw.select([1.0, 2, 4], [sw.models.Polynomial(10**9)], [1, 2, 3])",
    "sw.Combiner(10**9)",
    "sw.combine([1.0, 2], [[1, 2], [2, 3]], block=10**15, delay=10**15)",
    "sw.combine([1.0, 2], np.ones((2, 10**5)))",
    "sw.ChangeDetector(window=10**12).update(1.0)",
    "sw.changepoints(np.arange(50.0), starts=10**12)",
    "sw.mdl.multinomial_complexity(10**18, 10**18)",
    "sw.divergence.pairwise(np.ones((10**6, 2)), np.ones((10**6, 2)), 0.5)",
]
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
for call in sys.argv[1:]:
    print(call, file=sys.stderr, flush=True)
    try:
        eval(call)
        print("handled")
    except (ValueError, MemoryError) as error:
        print("refused" if any(map(str.isdigit, str(error))) else f"no size in {error!r}")
"""


@linux_only
def test_oversized_requests_are_refused_or_handled_in_little_memory():
    outcomes = in_fresh_process(CAPPED, *OVERSIZED)
    assert len(outcomes) == len(OVERSIZED)
    assert set(outcomes) == {"handled", "refused"}


def threaded_work(_=None):
    rng = np.random.default_rng(0)
    y, table = rng.normal(size=300), rng.random((200, 40))
    return [
        sw.Switch().log_likelihood(rng.normal(size=(8, 500, 3))).sum(),
        sw.FixedShare(sw.rates.LearnAlpha(10**5)).log_likelihood(rng.normal(size=(2000, 3))),
        sw.select(y, [sw.models.Histogram(bins) for bins in range(1, 9)]).bits,
        sw.divergence.pairwise(table, table, 2).sum(),
        sw.combine(y, rng.normal(size=(300, 3))).prediction.sum(),
        sw.changepoints(y).probability.sum(),
    ]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_child_processes_work_after_threads_were_used(method, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    import test_processes  # Under a name that a spawned child can import too.

    expected = threaded_work()
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(test_processes.threaded_work).get(120) == expected


def test_python_threads_get_the_same_results():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(threaded_work, range(8))) == [threaded_work()] * 8


def test_threads_that_share_a_combiner_or_a_detector_lose_nothing():
    live, detector = sw.Combiner(2), sw.ChangeDetector()

    def feed(thread):
        for round_ in range(200):
            live.predict([1.0, 2.0], key=f"{thread}-{round_}")
            live.update(1.0, key=f"{thread}-{round_}")
            detector.update(round_ % 3)
            detector.extend(np.arange(20) % 3)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(feed, range(4)))
    assert (live.rounds, detector.rounds) == (800, 800 * 21)


def noise(*shape):
    return np.random.default_rng(0).random(shape)


LONG_CALLS = {
    "batch": lambda: (sw.Switch().log_likelihood, np.broadcast_to(0.0, (4, 10**11, 2))),
    "column sums": lambda: (sw.Bayes().log_likelihood, np.broadcast_to(0.0, (10**12, 2))),
    "dense chain": lambda: (
        sw.Freezing(sw.EHMM(noise(500), np.full((500, 500), 0.002))).viterbi,
        noise(5000, 500),
    ),
    "select": lambda: (sw.select, noise(10**5), [sw.models.AR(order) for order in range(480)]),
    "combine": lambda: (
        sw.combine,
        noise(10**5),
        np.broadcast_to(noise(10**5, 1), (10**5, 60)),
        "pinball",
        np.linspace(0.1, 0.9, 9),
    ),
    "changepoints": lambda: (sw.changepoints, noise(2 * 10**6, 4)),
    "detector": lambda: (sw.ChangeDetector(["real"] * 4).extend, noise(2 * 10**6, 4)),
    "orders": lambda: (
        sw.renyi_divergence,
        noise(10**6),
        noise(10**6) + 1,
        np.linspace(0.1, 9, 10**5),
    ),
    "pairwise": lambda: (sw.divergence.pairwise, noise(2000, 2000), noise(2000, 2000), np.inf),
}


@linux_only
@pytest.mark.parametrize("name", LONG_CALLS)
def test_signals_reach_and_stop_every_long_call(name):
    """Signals that wait are merged, so a deaf call would return before the fifth was heard."""
    (call, *arguments), heard = LONG_CALLS[name](), itertools.count(1)

    def interrupt_at_the_fifth(*_):
        if next(heard) == 5:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt_at_the_fifth)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
