"""What every measure provides: a generic form, which needs only to refit the model."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Split, Splits
from riskcurve.settings import Settings, must_be

Values = dict[str, Any]  # result columns
# Fits a batch of models to other training rows, and predicts at X: (models, rows, outputs).
Refit = Callable[[Split, Floats], Floats]
Budget = Annotated[int, Field(ge=2, le=10**6)]
BUDGET = "a whole number from 2 to 1,000,000"


class Measure(Settings):
    name: str
    refits: Budget = must_be(BUDGET, 20)
    closed_form: bool = must_be("true or false", True)

    columns: ClassVar[tuple[str, ...]]
    needs_linearity: ClassVar = False  # in the targets

    @property
    def record(self) -> str:
        """The name under which its values are stored, which holds all that decides them."""
        return self.model_dump_json()

    def applies_to(self, repeat: int) -> bool:
        return True

    def refit_count(self, shape: Shape) -> int:
        """About how many fits the generic form makes."""
        return self.refits

    def check(self, shape: Shape, available: int) -> None:
        """Raise InputError if data of this shape, with so many rows to train on, will not do."""

    def spare_rows(self, shape: Shape) -> int:
        """The training rows that it needs beyond the point's own."""
        return 0

    @abstractmethod
    def by_refits(self, refit: Refit, splits: Splits, seed: int) -> list[Values]:
        """The values for each model. The refits must not depend on which models those are."""


def estimate(column: str, samples: Floats, of: float = math.inf) -> Values:
    """The mean and its standard error, for samples drawn without replacement from `of` values."""
    count, error = len(samples), math.nan
    if count >= of:
        error = 0.0
    elif count > 1:
        # A few zeros and ones that all agree do not show that the others would.
        spread = np.r_[samples, 0, 1] if samples.dtype == bool else samples
        error = float(spread.std(ddof=1)) * math.sqrt((1 - count / of) / count)
    return {column: float(samples.mean()), f"{column}_se": error}
