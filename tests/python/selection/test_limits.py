"""Requests that 2 GB cannot hold, which must be refused where a failed allocation would abort."""

import os
import subprocess
import sys

import pytest

OVERSIZED = [
    "Linear(range(10**12))",
    "Markov(1, alphabet=range(10**12))",
    "sw.select(bytes(10**6), map(Markov, range(1000)))",
    "sw.select(y, [Polynomial(400)], y, order='given')",
    "sw.select(y[:50], map(Histogram, range(1, 10**4)), shuffles=10**4)",
    "sw.select(y, map(Histogram, range(1, 400)), method='bic', order='given').scores",
]
CAPPED = """
import resource, sys
import numpy as np, switchrs as sw
from switchrs.models import Histogram, Linear, Markov, Polynomial
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
y = np.arange(1e6)
for call in sys.argv[1:]:
    try:
        eval(call)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_oversized_requests_are_refused_with_their_size():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, *OVERSIZED]
    printed = subprocess.check_output(command, text=True, env=environment).splitlines()
    assert len(printed) == len(OVERSIZED)
    assert "limit of 500" in printed[0]
    assert "2097152 symbols" in printed[1]
    assert all("MB, which is more memory" in line for line in printed[2:])
