"""Bias and variance over disjoint training sets of the full size, as in Yang et al. (2020).

A bootstrap would not do: it holds only 63% of the rows, and so moves the peak.
"""

import math
from typing import ClassVar

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Split, Splits, one_hot
from riskcurve.errors import InputError
from riskcurve.measures.measure import BUDGET, Budget, Measure, Refit, Values
from riskcurve.settings import Count, must_be

SQUARED = ("bias2", "variance", "mean_mse")
VOTED = ("error_bias", "error_variance", "mean_error")


class BiasVariance(Measure):
    refits: Budget = must_be(BUDGET, 5)
    points: Count = must_be("a whole number from 1", 2000)

    columns: ClassVar = (*SQUARED, *VOTED)

    def check(self, shape: Shape, available: int) -> None:
        if self.refits * shape.train > available:
            raise InputError(
                f"bias_variance needs {self.refits} disjoint training sets of {shape.train:,} "
                f"rows, and there are {available:,} to train on; the largest data.train_size that "
                f"would do is {available // self.refits:,}"
            )

    def spare_rows(self, shape: Shape) -> int:
        return (self.refits - 1) * shape.train

    def by_refits(self, refit: Refit, splits: Splits, seed: int) -> list[Values]:
        assert splits.spare is not None
        test, pool = splits.some_test_rows(self.points, seed), splits.train.joined(splits.spare)
        sets = np.arange(self.refits * splits.shape.train).reshape(self.refits, -1)
        predictions = np.stack([refit(pool.take(rows), test.X) for rows in sets], axis=1)
        return [_decomposed(each, test) for each in predictions]


def _decomposed(predictions: Floats, test: Split) -> Values:
    """Split the mean risk of predictions (sets, rows, K) into parts that add up to it."""
    residuals = (test.Y - predictions).reshape(len(predictions), -1)
    products = residuals @ residuals.T / residuals.shape[1]
    count, sums, risks = len(products), products.sum(axis=0), products.diagonal()
    # Independent fits share only the bias, so the products of different ones estimate it.
    shared = sums.sum() - risks.sum()
    without_each = (shared - 2 * (sums - risks)) / max((count - 1) * (count - 2), 1)
    values = _parts(SQUARED, shared / (count * (count - 1)), without_each, risks)
    if test.labels is not None:
        chosen = predictions.argmax(axis=2)
        votes = one_hot(chosen, test.Y.shape[1])
        total, errors = votes.sum(axis=0), np.mean(chosen != test.labels, axis=1)
        without_each = np.array([_voted_error(total - each, test) for each in votes])
        values |= _parts(VOTED, _voted_error(total, test), without_each, errors)
    return values


def _voted_error(votes: Floats, test: Split) -> float:
    """The error of the majority, with a tie shared out."""
    leading = votes == votes.max(axis=1, keepdims=True)
    return float(1 - np.mean((leading * test.Y).sum(axis=1) / leading.sum(axis=1)))


def _parts(columns: tuple[str, ...], bias: float, bias_without: Floats, risks: Floats) -> Values:
    """Bias, variance and risk, with jackknife errors from the bias without each set."""
    count, risk = len(risks), risks.mean()
    risk_without = (risks.sum() - risks) / (count - 1)
    parts = (bias, bias_without), (risk - bias, risk_without - bias_without), (risk, risk_without)
    values: Values = {}
    for column, (value, without) in zip(columns, parts, strict=True):
        error = without.std() * math.sqrt(count - 1) if count > 2 else math.nan
        values |= {column: float(value), f"{column}_se": float(error)}
    return values
