"""``python -m switchrs`` is the ``switchrs`` command."""

from .cli import script

if __name__ == "__main__":
    raise SystemExit(script())
