"""The two models that any other should beat: the mean or commonest class, and a linear one."""

import warnings
from collections.abc import Hashable, Sequence
from typing import ClassVar, Literal, NoReturn, Self

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Split
from riskcurve.families.model import Cost, Model, Outcome, Trial
from riskcurve.measures import FIT
from riskcurve.measures.measure import Measure
from riskcurve.measures.risk import risks

Kind = Literal["trivial", "linear"]
KINDS: tuple[Kind, ...] = ("trivial", "linear")
RIDGES = np.logspace(-3, 3, 7)


class Baseline(Model):
    """It is only ever scored: no study sweeps, measures or selects it."""

    kind: Kind

    capacities: ClassVar = ()

    def n_params(self, shape: Shape) -> float:
        return (1 + shape.inputs * (self.kind == "linear")) * shape.outputs

    def batch(self) -> Hashable:
        return "baseline"

    @classmethod
    def cost(cls, models: Sequence[Self], shape: Shape, measures: Sequence[Measure]) -> Cost:
        entries = (shape.train + shape.test) * shape.inputs
        return Cost(0.01, 1e-8 * entries * shape.outputs, 32 * entries)

    @classmethod
    def run(
        cls, models: Sequence[Self], trial: Trial, measures: Sequence[Measure]
    ) -> list[Outcome]:
        train, test = trial.splits.train, trial.splits.test
        return [
            {FIT: risks("test", test.Y - each._predict(train, test.X), test)} for each in models
        ]

    @classmethod
    def refitter(cls, *_: object) -> NoReturn:
        raise TypeError("a baseline has no measures")

    def fit(self, trial: Trial) -> NoReturn:
        raise TypeError("a baseline cannot be selected")

    def _predict(self, train: Split, X: Floats) -> Floats:
        mean: Floats = train.Y.mean(axis=0, keepdims=True)
        if self.kind == "trivial" or not np.ptp(train.Y, axis=0).any():
            return mean
        from sklearn.linear_model import LogisticRegression, RidgeCV

        if train.labels is None:
            return np.reshape(RidgeCV(RIDGES).fit(train.X, train.Y).predict(X), (len(X), -1))
        with warnings.catch_warnings(action="ignore"):  # of convergence, which a baseline can spare
            fitted = LogisticRegression(max_iter=1000).fit(train.X, train.labels)
        shares = np.zeros((len(X), train.Y.shape[1]))
        shares[:, fitted.classes_] = fitted.predict_proba(X)
        return shares
