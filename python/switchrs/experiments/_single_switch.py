"""The slides' code with one switch, beside the full switch distribution."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Floats
from .._summary import Summarised, Summary
from ..models import Markov
from ..selection import compare

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class SingleSwitch(Summarised):
    """Code lengths for a text."""

    bits: dict[str, Floats]
    """For both chains, ``bayes``, ``single switch`` and ``switch``: the bits after each symbol."""
    switch_point: int
    """The number of symbols after which it is best, in hindsight, to change chains."""
    hindsight_bits: float
    """The code length with that switch, if it were free."""

    def summary(self) -> Summary:
        """Each code's length, and what it saves over Bayes."""
        totals = {name: bits[-1] for name, bits in self.bits.items()}
        totals["best single switch, in hindsight"] = self.hindsight_bits
        rows = [
            (name, f"{bits:,.2f}", f"{totals['bayes'] - bits:,.2f}")
            for name, bits in totals.items()
        ]
        title = f"Codes for {len(self.bits['bayes']):,} symbols"
        remark = f"The best single switch is after symbol {self.switch_point:,}."
        return Summary(title, ("code", "bits", "saved over Bayes"), rows, [remark])

    def plot(self) -> Figure:
        """Each code's length, less that of the first chain."""
        from ..plot import style

        figure, (panel,) = style.panels()
        name, first = next(iter(self.bits.items()))
        for colour, (label, bits) in enumerate(self.bits.items()):
            dash = ("-", "-", ":", "-", "--")[colour]
            style.line(
                panel, np.arange(1, len(bits) + 1), bits - first, label, colour, linestyle=dash
            )
        panel.axvline(self.switch_point, color="0.6", linewidth=0.8)
        panel.set(xlabel="symbols", ylabel=f"bits − those of {name}")
        style.legend(panel)
        return figure


def single_switch(
    text: str | bytes | None = None, orders: tuple[int, int] = (1, 2)
) -> SingleSwitch:
    """Codes a text with one Markov chain up to a point s, and with another from there on.

    The prior on s is 1/(s(s + 1)). The default text is the documentation that comes with Python.
    """
    if text is None:
        from pydoc_data.topics import topics

        text = "\n".join(topics.values()).encode()
    if len(orders) != 2 or orders[0] == orders[1] or not len(text):
        raise ValueError("single_switch needs two different orders, and a text that is not empty")
    choices = compare(text, map(Markov, orders), methods=["bayes", "switch"])
    first, second = np.cumsum(choices["switch"].scores, axis=0).T
    lead, point = first - second, np.arange(1.0, len(first) + 1)
    # After n symbols, the points before n have switched, and the others have prior mass 1/n.
    switched = np.logaddexp.accumulate(lead - np.log(point * (point + 1)))
    single = np.logaddexp(second + np.append(-np.inf, switched[:-1]), first - np.log(point))
    logs = {
        f"order {orders[0]}": first,
        f"order {orders[1]}": second,
        "bayes": np.cumsum(choices["bayes"]._trace[1]),
        "single switch": single,
        "switch": np.cumsum(choices["switch"]._trace[1]),
    }
    bits = {name: log / -math.log(2) for name, log in logs.items()}
    return SingleSwitch(bits, int(lead.argmax()) + 1, (second[-1] + lead.max()) / -math.log(2))
