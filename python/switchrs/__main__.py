"""``python -m switchrs`` is the ``switchrs`` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
