"""The names of columns: how they are cleaned, and when two are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache

_UNNAMED = "column_"


def fold(name: str) -> str:
    """What stays of a name whatever its case, accents, padding and separators."""
    return re.sub(r"[\s_\-]+", "", _bare(name).casefold()).strip("'")


@cache
def words(name: str) -> str:
    """A name's words between underscores, so that ``StoreID`` is ``store_id``."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _bare(name))
    return re.sub(r"[^\w.#%]+|_+", "_", apart.casefold()).strip("_")


def cleaned(header: Sequence[str]) -> list[str]:
    """Names on one line, and without control characters. An empty one gets its position."""
    lines = [re.sub(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+", " ", name).strip() for name in header]
    names = [
        unicodedata.normalize("NFC", re.sub(r"^'(?=[-=+@])", "", name)) or f"{_UNNAMED}{place}"
        for place, name in enumerate(lines, 1)
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"two columns are called {twice[0]!r}. Rename one of them, or pass --skip-rows if the "
            "names are in a later row"
        )
    # polars takes these names for patterns. With a space at the end they are plain text.
    return [f"{name} " if re.fullmatch(r"\*|\^.*\$", name) else name for name in names]


def shown(name: str) -> str:
    """A `cleaned` name as the file has it."""
    return name.removesuffix(" ")


def is_unnamed(name: str) -> bool:
    return name.startswith(_UNNAMED) and name.removeprefix(_UNNAMED).isdigit()


def _bare(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
