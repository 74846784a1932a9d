"""A regressor for river, the library for online learning, which this module needs."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

try:
    from river import base
except ModuleNotFoundError as error:
    raise ImportError("switchrs.river needs river: pip install river") from error

from .combining import Combiner
from .rules import Rule

__all__ = ["CombiningRegressor"]


class CombiningRegressor(base.Regressor):
    """Combines river regressors, or forecasts that come as features, with a `Combiner`.

    Args:
        models: Regressors in a list or by name, which learn along. Without them, each feature is
            a forecast: a new name joins, and one that is missing, None or NaN is absent.
        loss: As for `switchrs.combine`, and so is ``rule``.
        quantile: The one level of pinball loss.

    Attributes:
        combiner: Holds the weights. It is None until there has been a forecast to learn from.
    """

    def __init__(
        self,
        models: Sequence[base.Regressor] | Mapping[Hashable, base.Regressor] | None = None,
        loss: str = "square",
        quantile: float | None = None,
        rule: Rule | None = None,
    ) -> None:
        if isinstance(quantile, Sequence):
            raise TypeError("a regressor predicts one number, so quantile must be one level")
        self.models, self.loss, self.quantile, self.rule = models, loss, quantile, rule
        self.combiner: Combiner | None = None
        self._start(["any"])  # Refuses bad settings now, and not at the first row.

    def learn_one(self, x: dict[Any, Any], y: float) -> None:
        """Scores the forecasts for ``x``, and only then lets the models see ``y``."""
        if forecasts := self._forecasts(x):
            combiner = self.combiner or self._start(forecasts)
            combiner.predict(forecasts)
            try:
                combiner.update(y)
            except TypeError, ValueError:
                combiner.update(None)  # Or the next outcome would be paired with this prediction.
                raise
            self.combiner = combiner
        for model in self._named().values():
            model.learn_one(x, y)

    def predict_one(self, x: dict[Any, Any]) -> float:
        """The combined forecast, or 0 if there is none, as from river's untrained regressors."""
        if not (forecasts := self._forecasts(x)):
            return 0.0
        return float((self.combiner or self._start(forecasts)).predict(forecasts, record=False))

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Any:
        """A regressor with the same settings, whose models are clones too."""
        models: Any = self.models
        if models is not None:
            clones = {k: own.clone(None, include_attributes) for k, own in self._named().items()}
            models = clones if isinstance(models, Mapping) else list(clones.values())
        return super().clone({"models": models} | (new_params or {}), include_attributes)

    def _start(self, names: Any) -> Combiner:
        return Combiner(list(names), self.loss, self.quantile, self.rule)

    def _named(self) -> Mapping[Hashable, base.Regressor]:
        models = self.models
        return models if isinstance(models, Mapping) else dict(enumerate(models or ()))

    def _forecasts(self, x: dict[Any, Any]) -> dict[Hashable, Any]:
        if self.models is None:
            # Sorted, so that the order of a row's features never matters.
            found = {name: x[name] for name in sorted(x, key=repr)}
        else:
            found = {name: model.predict_one(x) for name, model in self._named().items()}
        return found if any(own is not None and own == own for own in found.values()) else {}

    @classmethod
    def _unit_test_params(cls) -> Iterator[dict[str, Any]]:
        from river import linear_model, preprocessing

        yield {}
        scaled = preprocessing.StandardScaler() | linear_model.LinearRegression()
        yield {"models": [scaled, preprocessing.StandardScaler() | linear_model.PARegressor()]}
