"""Bias and variance over disjoint training sets of the full size, as in Yang et al. (2020).

A bootstrap would not do: it holds only 63% of the rows, and so moves the peak.
"""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from riskcurve.arrays import Array, Floats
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

    def squared(sets: Array) -> tuple[float, float]:
        # Independent fits share only the bias, so the products of different ones estimate it.
        among, count = products[np.ix_(sets, sets)], len(sets)
        bias2 = (among.sum() - among.trace()) / (count * (count - 1))
        return bias2, among.trace() / count

    values = _jackknifed(SQUARED, squared, len(predictions))
    if test.labels is not None:
        votes = one_hot(predictions.argmax(axis=2), test.Y.shape[1])
        total, errors = votes.sum(axis=0), np.mean(predictions.argmax(2) != test.labels, axis=1)

        def voted(sets: Array) -> tuple[float, float]:
            counts = total - np.delete(votes, sets, axis=0).sum(axis=0)
            leading = counts == counts.max(axis=1, keepdims=True)
            bias = 1 - np.mean((leading * test.Y).sum(axis=1) / leading.sum(axis=1))
            return bias, errors[sets].mean()

        values |= _jackknifed(VOTED, voted, len(predictions))
    return values


def _jackknifed(
    columns: tuple[str, ...], bias_and_risk: Callable[[Array], tuple[float, float]], count: int
) -> Values:
    def statistic(sets: Array) -> tuple[float, ...]:
        bias, risk = bias_and_risk(sets)
        return bias, risk - bias, risk

    every, errors = np.arange(count), [math.nan] * 3
    if count > 2:
        without_each = [statistic(np.delete(every, index)) for index in every]
        errors = np.std(without_each, axis=0) * math.sqrt(count - 1)
    values: Values = {}
    for column, value, error in zip(columns, statistic(every), errors, strict=True):
        values |= {column: float(value), f"{column}_se": float(error)}
    return values
