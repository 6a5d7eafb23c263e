"""scikit-learn's scorers, applied to predictions that have already been made."""

from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils.metaestimators import available_if

from riskcurve.arrays import Array
from riskcurve.errors import InputError, unknown
from riskcurve.families.user.growth import final_step
from riskcurve.given import unwrapped

# Their `predict` is the likeliest class, so asking for both would only double the work.
_PREDICT_THE_LIKELIEST = tuple(
    f"sklearn.{module}"
    for module in (
        "ensemble",
        "tree",
        "neighbors._classification",
        "linear_model",
        "naive_bayes",
        "neural_network",
    )
)


class Scorer(NamedTuple):
    name: str
    function: Any

    @property
    def reads_predictions_only(self) -> bool:
        return type(self.function).__module__.startswith("sklearn.metrics")

    @property
    def loss_name(self) -> str:
        return self.name.removeprefix("neg_") if self._is_negated() else f"1 - {self.name}"

    def from_risks(self, risks: Mapping[str, float], split: str) -> float | None:
        """The commonest scores follow from risks that are known, without a scorer's slow checks."""
        if self.function is _named("accuracy") and f"{split}_error" in risks:
            return 1 - risks[f"{split}_error"]
        if self.function is _named("neg_mean_squared_error") and f"{split}_error" not in risks:
            return -risks[f"{split}_mse"]
        return None

    def loss(self, score: float) -> float:
        return -score if self._is_negated() else 1 - score

    def _is_negated(self) -> bool:
        return self.name.startswith("neg_") or getattr(self.function, "_sign", 1) < 0


def scorers(scoring: Any) -> list[Scorer]:
    """From a name, a callable, or a list or dict of them."""
    scoring = unwrapped(scoring)
    if not isinstance(scoring, Mapping):
        several = (
            scoring if isinstance(scoring, list | tuple) else [scoring] * (scoring is not None)
        )
        names = [each if isinstance(each, str) else "score" for each in several]
        if len(set(names)) < len(names):
            raise InputError("scoring: give several callables as a dict, so that each has a name")
        scoring = dict(zip(names, several, strict=True))
    return [
        Scorer(name, each if callable(each) else _named(str(each)))
        for name, each in scoring.items()
    ]


@cache
def _named(name: str) -> Any:
    if name not in get_scorer_names():
        raise InputError(f"model.scoring: {unknown('scorer', name, get_scorer_names())}")
    return get_scorer(name)


class Answer(BaseEstimator):  # type: ignore[misc]
    """What a fitted estimator says of some rows. It asks once, and stands in for it to a scorer.

    `known` holds the probabilities or values of a smaller size than the one that was fitted.
    """

    def __init__(self, fitted: Any, rows: Any, known: Array | None = None) -> None:
        self.fitted, self.rows, self.known = fitted, rows, known

    @property
    def classes_(self) -> Array:
        classes: Array = self.fitted.classes_
        return classes

    @cached_property
    def shares(self) -> Array | None:
        if not (hasattr(self.fitted, "classes_") and hasattr(self.fitted, "predict_proba")):
            return None
        return self.fitted.predict_proba(self.rows) if self.known is None else self.known

    @cached_property
    def predictions(self) -> Array:
        module = type(final_step(self.fitted)[1]).__module__
        if self.shares is not None and module.startswith(_PREDICT_THE_LIKELIEST):
            likeliest: Array = self.classes_[self.shares.argmax(axis=1)]
            return likeliest
        return self.fitted.predict(self.rows) if self.known is None else self.known

    def score_by(self, scorer: Scorer, y: Array) -> float:
        subject = self if scorer.reads_predictions_only else self.fitted
        with config_context(skip_parameter_validation=True):
            return float(scorer.function(subject, self.rows, y))

    def predict(self, _: Any) -> Array:
        return self.predictions

    @available_if(lambda self: self.shares is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, _: Any) -> Array | None:
        return self.shares

    @available_if(lambda self: self.known is None and hasattr(self.fitted, "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.fitted.decision_function(X)

    def __sklearn_tags__(self) -> Any:
        return self.fitted.__sklearn_tags__()
