"""What a study expands into: points to fit, and the curves that arrange them."""

from dataclasses import dataclass, field
from typing import Any

from riskcurve import seeds
from riskcurve.data.settings import DataSettings
from riskcurve.data.splits import Shape
from riskcurve.families.model import Model


@dataclass(frozen=True, eq=False)
class Point:
    """All that decides one fit, and nothing of the arm or grid that asked for it."""

    data: DataSettings
    shape: Shape
    model: Model
    seed: int
    repeat: int
    parent: "Point | None" = field(default=None, repr=False)  # the fit that this one starts from

    @property
    def model_seed(self) -> int:
        if self.model.random_state is None:
            return seeds.derive(self.seed, self.repeat, "model")
        return self.model.random_state + self.repeat


@dataclass(frozen=True)
class Step:
    """One position on a curve, with a point for each repeat."""

    stage: int
    position: float
    swept: dict[str, Any]  # the value of each setting that the sweep names
    points: list[Point]


@dataclass(frozen=True)
class PlannedCurve:
    arm: str
    settings: dict[str, Any]  # the values of further swept keys, which tell an arm's curves apart
    axis: str
    labels: list[str] | None  # for an axis that is not numbers; positions then count from 0
    is_capacity: bool  # whether the model can come to interpolate along this axis
    expected_threshold: int | None
    loss: str | None  # the one that every point trains on, if they agree
    steps: list[Step]
