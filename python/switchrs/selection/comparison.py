"""`compare`, and its result."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import as_threads
from .._summary import Summarised, Summary
from ..models._custom import Custom
from ..models._family import UnavailableError
from ._methods import METHODS, as_method, weigh
from ._problem import Problem
from .choice import Choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = 20


def compare(
    y: object,
    models: Iterable[Any],
    x: object = None,
    methods: Iterable[str] | None = None,
    order: str | None = None,
    *,
    prior: object = None,
    shuffles: int | None = None,
    threads: int | None = None,
) -> Comparison:
    """Every method's choice in one table. The other arguments are those of `select`.

    By default it runs every method that the models allow, except those whose time is quadratic:
    ``slow_switch``, ``averaged_switch``, and ``loo`` on models of your own.
    """
    wanted = [] if methods is None else [methods] if isinstance(methods, str) else list(methods)
    if methods is not None and not wanted:
        raise ValueError("methods is empty: name at least one, or pass None for all")
    wanted, threads = list(map(as_method, wanted)), as_threads(threads)
    problem = Problem(y, models, x, order, prior, shuffles)
    choices, unavailable = {}, {}
    for method in wanted or _quick_methods(problem):
        try:
            choices[method] = Choice(problem, method, weigh(problem, method, threads, None))
        except UnavailableError as error:
            if wanted:
                raise
            unavailable[method] = str(error)
    return Comparison(choices, unavailable)


def _quick_methods(problem: Problem) -> list[str]:
    refits = any(isinstance(family, Custom) for family in problem.families)
    slow = ["slow_switch", "averaged_switch"] + ["loo"] * refits
    return [method for method in METHODS if method not in slow]


class Comparison(Summarised, Mapping[str, Choice]):
    """Each method's `Choice`, by the method's name."""

    unavailable: dict[str, str]
    """For each method that was left out, what the models lack."""

    def __init__(self, choices: dict[str, Choice], unavailable: dict[str, str]) -> None:
        self._choices, self.unavailable = choices, unavailable

    def __getitem__(self, method: str) -> Choice:
        return self._choices[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)

    @property
    def best(self) -> dict[str, Any]:
        """Each method's chosen model."""
        return {method: choice.best for method, choice in self.items()}

    def summary(self) -> Summary:
        """Each method's weights, with a star for its choice."""
        choices = list(self.values())
        problem = choices[0]._problem
        shares = np.array([choice.posterior / choice.posterior.max() for choice in choices])
        standing = shares.max(axis=0)
        listed = np.sort(np.argsort(-standing, kind="stable")[:_LISTED]).tolist()
        rows = [
            (
                problem.names[index],
                *(f"{'*' * (index == own.index)}{own.posterior[index]:.3f}" for own in choices),
            )
            for index in listed
        ]
        hidden = len(standing) - len(rows)
        remarks = [f"{hidden:,} less likely models are not shown."] if hidden else []
        if self.unavailable:
            remarks.append(
                f"Not for these models: {', '.join(self.unavailable)}. See .unavailable."
            )
        title = f"Each method's weights on {problem.rows:,} rows, with * for its choice"
        return Summary(title, ("model", *self), rows, remarks)

    def plot(self) -> Figure:
        """Each method's weights across the models."""
        from ..plot import selection

        return selection.comparison(self)
