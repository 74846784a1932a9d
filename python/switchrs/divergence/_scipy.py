"""Frozen ``scipy.stats`` distributions as members of our families, without importing SciPy."""

from typing import Any

import numpy as np

from ._families import (
    Beta,
    Dirichlet,
    Exponential,
    Gamma,
    Laplace,
    Normal,
    Parametric,
    Poisson,
    is_parametric,
)
from ._matrices import MultivariateNormal

# Each family, the arguments that it takes, and those that move its support and so must agree.
_UNIVARIATE: dict[str, tuple[type[Parametric], list[str], list[str]]] = {
    "norm": (Normal, ["loc", "scale"], []),
    "laplace": (Laplace, ["loc", "scale"], []),
    "expon": (Exponential, ["scale"], ["loc"]),
    "gamma": (Gamma, ["a", "scale"], ["loc"]),
    "beta": (Beta, ["a", "b"], ["loc", "scale"]),
    "poisson": (Poisson, ["mu"], ["loc"]),
}
_DEFAULTS = {"loc": 0.0, "scale": 1.0}


def from_scipy(p: Any, q: Any) -> tuple[Any, Any]:
    """Converts whichever of the two come from SciPy."""
    (p, own), (q, other) = _converted(p, "p"), _converted(q, "q")
    for name, default in _DEFAULTS.items():
        first, second = own.get(name, default), other.get(name, default)
        if type(p) is type(q) and np.any(np.not_equal(first, second)):
            raise ValueError(
                f"the closed form for {type(p).__name__} needs p and q to have the same {name}, "
                f"but they have {first} and {second}"
            )
    return p, q


def _converted(frozen: Any, name: str) -> tuple[Any, dict[str, Any]]:
    """The member, and the arguments that place its support."""
    if isinstance(frozen, Parametric) or not is_parametric(frozen):
        return frozen, {}
    kind = type(frozen).__name__
    if kind == "multivariate_normal_frozen":
        return MultivariateNormal(frozen.mean, frozen.cov), {}
    if kind == "dirichlet_frozen":
        return Dirichlet(frozen.alpha), {}
    if kind in ("Normal", "StandardNormal"):
        return Normal(frozen.mu, frozen.sigma), {}
    kind = frozen.dist.name if hasattr(frozen, "dist") else kind
    if kind not in _UNIVARIATE:
        known = ", ".join([*_UNIVARIATE, "dirichlet", "multivariate_normal"])
        raise TypeError(f"{name} is {kind}, but closed forms need a frozen one of: {known}")
    family, taken, placing = _UNIVARIATE[kind]
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), *_DEFAULTS]
    given = _DEFAULTS | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return family(*(given[key] for key in taken)), {key: given[key] for key in placing}
