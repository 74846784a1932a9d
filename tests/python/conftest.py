import os
import signal
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from switchrs._core import simd

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of reference values and real data, which is not part of the project."""
    if "SWITCHRS_SHARED" not in os.environ:
        pytest.skip("SWITCHRS_SHARED is not set")
    return Path(os.environ["SWITCHRS_SHARED"])


@pytest.fixture(params=simd.levels())
def simd_level(request):
    """Runs a test once at each SIMD level that this machine has."""
    simd.set_level(request.param)
    yield request.param
    simd.set_level(simd.levels()[-1])


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")


def pytest_configure():
    # A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would then hang.
    signal.signal(signal.SIGINT, signal.default_int_handler)
