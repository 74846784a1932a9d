"""The process of the ``switchrs`` command, and of ``python -m switchrs``."""

import gc
import io
import signal
import sys


def script() -> int:
    """Runs the command line, as all that this process does."""
    # Searching the imported modules for garbage, at the start and at exit, slows a short run.
    gc.set_threshold(200_000)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # A closed pipe ends it quietly.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from .cli import main

        return main()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        gc.freeze()


if __name__ == "__main__":
    raise SystemExit(script())
