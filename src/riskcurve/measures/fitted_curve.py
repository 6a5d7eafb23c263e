"""The fitted function of a regression on one input, to draw over its training rows."""

from typing import ClassVar

import numpy as np

from riskcurve.data.splits import Shape, Splits
from riskcurve.errors import InputError
from riskcurve.measures.measure import Measure, Refit, Values

GRID_POINTS = 200
MOST_DRAWN_ROWS = 200


class FittedCurve(Measure):
    columns: ClassVar = ()

    def applies_to(self, repeat: int) -> bool:
        return repeat == 0

    def refit_count(self, shape: Shape) -> int:
        return 1

    def check(self, shape: Shape, available: int) -> None:
        if (shape.inputs, shape.outputs) != (1, 1):
            raise InputError("fitted_curve needs a regression with one input and one target")

    def by_refits(self, refit: Refit, splits: Splits, seed: int) -> list[Values]:
        train, seen = splits.train, np.vstack([splits.train.X, splits.test.X])
        grid = np.linspace(seen.min(axis=0), seen.max(axis=0), GRID_POINTS)
        x, sample = splits.unscale(grid), train.take(slice(MOST_DRAWN_ROWS))
        shared = {
            "x": x[:, 0].tolist(),
            "oracle": splits.oracle(x)[:, 0].tolist() if splits.oracle else None,
            "sample": [splits.unscale(sample.X)[:, 0].tolist(), sample.Y[:, 0].tolist()],
        }
        return [shared | {"y": each[:, 0].tolist()} for each in refit(train, grid)]
