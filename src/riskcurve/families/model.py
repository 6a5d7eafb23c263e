"""What every family provides. It knows nothing of files, workers or plots."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from riskcurve.arrays import Floats
from riskcurve.data.splits import Shape, Split, Splits
from riskcurve.settings import Seed, Settings, must_be

Values = dict[str, Any]  # result columns
Outcome = dict[str, Values]  # the values of each measure


class Cost(NamedTuple):
    """A rough estimate, for scheduling and for the time left."""

    serial: float  # seconds that more BLAS threads do not shorten
    threaded: float  # seconds on one core that they do
    memory: float  # bytes

    def seconds(self, threads: int) -> float:
        return self.serial + self.threaded / math.pow(threads, 0.85)


class Trained(NamedTuple):
    """A fitted model as an estimator holds it."""

    function: Callable[[Floats], Floats]
    attributes: Values


class Model(Settings):
    """A family is a subclass: its fields are the `[model]` section, and an instance is one size."""

    family: str
    random_state: Seed | None = must_be("a whole number from 0", None)

    capacities: ClassVar[tuple[str, ...]]  # the settings whose grid may be "auto"
    estimator: ClassVar[str]  # the scikit-learn face of the family, as "module:Class"

    @abstractmethod
    def n_params(self, shape: Shape) -> float: ...

    def check(self, shape: Shape) -> None:
        """Raise InputError if these settings cannot be fitted to data of this shape."""

    def largest(self, shape: Shape) -> float | None:
        """Where an "auto" grid ends, for a capacity that has an end."""
        return None

    @abstractmethod
    def batch(self) -> Hashable:
        """Models with equal batches share work, and are given to `run` together."""

    @classmethod
    @abstractmethod
    def cost(cls, models: Sequence[Self], shape: Shape, measures: Collection[str]) -> Cost: ...

    @classmethod
    @abstractmethod
    def run(
        cls, models: Sequence[Self], splits: Splits, seed: int, measures: Collection[str]
    ) -> list[Outcome]:
        """Fit and measure one batch."""

    @abstractmethod
    def fit(self, train: Split, seed: int) -> Trained:
        """Fit this model alone, to the function that `run` measures."""
