"""Times the installed switchrs beside its peers: ``python benches/peers [area[:part] ...]``.

An area is a file ``bench_<area>.py``. Its parts are its functions ``bench_<part>``, which yield
one ``harness.Row`` for each comparison.
"""

import importlib
import os
import sys
from pathlib import Path

# Every peer gets one thread, and the BLAS kernel that suits this processor.
for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)


def main():
    from harness import HEADER

    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    for request in sys.argv[1:] or [file.stem.removeprefix("bench_") for file in files]:
        area, _, part = request.partition(":")
        print(f"\n## {area}\n\n{HEADER}")
        for name, bench in vars(importlib.import_module(f"bench_{area}")).items():
            if name == f"bench_{part}" or (not part and name.startswith("bench_")):
                for row in bench():
                    print(row, flush=True)


main()
