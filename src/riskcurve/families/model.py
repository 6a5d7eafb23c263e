"""What every family provides. It knows nothing of files, workers or plots."""

import math
from abc import abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from riskcurve.arrays import Array, Floats
from riskcurve.data.splits import Shape, Splits
from riskcurve.settings import Seed, Settings, must_be

Values = dict[str, Any]  # result columns
Outcome = dict[str, Values]  # the values of each measure
State = Mapping[str, Array]  # what a fit hands on to one that reuses it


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
    state: State | None = None


class Model(Settings):
    """A family is a subclass: its fields are the `[model]` section, and an instance is one size."""

    family: str
    random_state: Seed | None = must_be("a whole number from 0", None)

    capacities: ClassVar[tuple[str, ...]]  # the settings whose grid may be "auto"
    usual_grids: ClassVar[dict[str, list[int]]] = {}  # where "auto" does not follow the threshold
    measures: ClassVar[tuple[str, ...]] = ()  # those that `run` can take
    columns: ClassVar[tuple[str, ...]]  # the numbers that `run` adds to every family's
    estimator: ClassVar[str]  # the scikit-learn face of the family, as "module:Class"

    @property
    def trained_loss(self) -> str:
        return "squared"

    @property
    def reuses(self) -> bool:
        """Whether the fit starts from that of the point before it on its curve."""
        return False

    @abstractmethod
    def n_params(self, shape: Shape) -> float: ...

    def spelled_out(self, shape: Shape) -> tuple[int, Self]:
        """These settings without shorthand, and which of the stages that it stands for they are."""
        return 0, self

    def check_parent(self, parent: "Model") -> None:
        """Raise InputError if this model cannot start from a fit of `parent`."""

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
        cls,
        models: Sequence[Self],
        splits: Splits,
        seed: int,
        measures: Collection[str],
        parent: State | None,
    ) -> list[Outcome]:
        """Fit and measure one batch."""

    @abstractmethod
    def fit(self, splits: Splits, seed: int, parent: State | None) -> Trained:
        """Fit this model alone, to the function that `run` measures."""
