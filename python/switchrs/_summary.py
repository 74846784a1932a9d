"""How results print in a terminal and render in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Summary:
    """A title, a table whose first column holds names, and closing remarks."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    remarks: Sequence[str] = ()

    def __repr__(self) -> str:
        table = [self.header, *self.rows] if self.rows else []
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = [
            "  ".join(
                [name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]
            ).rstrip()
            for name, *cells in table
        ]
        return "\n".join([self.title, *(f"  {line}" for line in lines), *self.remarks])

    def _repr_html_(self) -> str:
        parts = [_tag("p", _tag("strong", _text(self.title)))]
        if self.rows:
            head = _tag("thead", _html_row("th", self.header))
            body = _tag("tbody", "".join(_html_row("td", row) for row in self.rows))
            parts.append(_tag("table", head + body))
        parts += [_tag("p", _text(remark)) for remark in self.remarks]
        # These classes keep notebooks from typesetting names that contain dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


class Summarised(ABC):
    """A result that prints and renders as its summary."""

    @abstractmethod
    def summary(self) -> Summary:
        """The result in a few lines."""

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def _text(text: str) -> str:
    import html

    return html.escape(text)


def _tag(name: str, inner: str) -> str:
    return f"<{name}>{inner}</{name}>"


def _html_row(tag: str, cells: Sequence[str]) -> str:
    return _tag("tr", "".join(_tag(tag, _text(cell)) for cell in cells))
