"""Expert hidden Markov models."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats, as_count, as_floats, as_number, as_vector
from .._core import schemes as core
from ._parameters import as_prior
from .base import Scheme


class EHMM(Scheme):
    """A hidden Markov model whose states say which experts to trust.

    ``initial`` has a weight for each state, and ``transition[i, j]`` is P(j | i). Row i of
    ``production`` is state i's distribution over experts; without it, state i is expert i. The
    matrices may be dense or ``scipy.sparse``, and a round costs as much as their non-zeros.
    """

    def __init__(self, initial: ArrayLike, transition: object, production: object = None) -> None:
        start, moves = as_vector(initial, "initial"), _as_matrix(transition, "transition")
        produced = None if production is None else _as_matrix(production, "production")
        self._define({}, _scheme=core.Scheme.ehmm(start, moves, produced))

    @classmethod
    def mixture(cls, parts: Iterable[EHMM], prior: ArrayLike | None = None) -> EHMM:
        """The Bayesian mixture of EHMMs over the same experts. It has their states, in turn."""
        if not isinstance(parts, Iterable):
            raise TypeError(f"parts must be a list of EHMMs, not {type(parts).__name__}")
        models = [as_ehmm(part, f"parts[{index}]")._scheme for index, part in enumerate(parts)]
        return cls._around(core.Scheme.mixture(models, as_prior(prior)))

    @classmethod
    def drifting_mean(cls, theta: float, size: int) -> EHMM:
        """Starts at expert 0, and moves up one with probability ``theta`` until the last one."""
        theta, size = as_number(theta, "theta"), as_count(size, "size", least=1)
        return cls._around(core.Scheme.drifting_mean(theta, size))

    @property
    def n_states(self) -> int:
        """The number of hidden states."""
        return self._scheme.sizes()[0]

    @property
    def n_experts(self) -> int:
        """The number of experts."""
        return self._scheme.sizes()[1]

    @property
    def initial(self) -> Floats:
        """A copy of the initial weights."""
        return self._scheme.initial()

    @property
    def transition(self) -> Floats:
        """A dense copy of the transition matrix."""
        return np.asarray(self._dense(production=False))

    @property
    def production(self) -> Floats | None:
        """A dense copy of the production matrix, if there is one."""
        return self._dense(production=True)

    def _dense(self, *, production: bool) -> Floats | None:
        if (entries := self._scheme.entries(production)) is None:
            return None
        matrix = np.zeros((self.n_states, self.n_experts if production else self.n_states))
        matrix.ravel()[entries[0]] = entries[1]
        return matrix

    @classmethod
    def _around(cls, scheme: core.Scheme) -> EHMM:
        ehmm = object.__new__(cls)
        ehmm._define({}, _scheme=scheme)
        return ehmm

    @classmethod
    def _from_bytes(cls, data: bytes) -> EHMM:
        return cls._around(core.Scheme.from_bytes(data))

    def _has_hidden_states(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self._scheme == other._scheme if isinstance(other, EHMM) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._scheme.sizes())

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_bytes, (self._scheme.to_bytes(),)

    def __repr__(self) -> str:
        return "EHMM({} states, {} experts, {} transitions)".format(*self._scheme.sizes())


def as_ehmm(value: object, name: str) -> EHMM:
    if not isinstance(value, EHMM):
        raise TypeError(f"{name} must be an EHMM, not {type(value).__name__}")
    return value


def _as_matrix(matrix: Any, name: str) -> Any:
    is_sparse = hasattr(matrix, "tocsr")
    rows: Any = matrix if is_sparse else as_floats(matrix, name)
    if len(rows.shape) != 2:
        raise ValueError(f"{name} must have two dimensions, but its shape is {rows.shape}")
    if not is_sparse:
        return rows
    rows = rows.tocsr(copy=True)
    rows.sum_duplicates()
    starts, indices = rows.indptr.astype(np.uintp), rows.indices.astype(np.uintp)
    return rows.shape[1], starts, indices, as_floats(rows.data, name)
