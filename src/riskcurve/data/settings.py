"""The `[data]` section of a study."""

from typing import Annotated, Literal

from pydantic import Field

from riskcurve.settings import Count, NonNegative, Positive, Settings, Whole, must_be

TaskKind = Literal["classification", "regression"]
Fraction = Annotated[float, Field(gt=0, le=1)]
_SIZE = "a count of rows, or a fraction of them up to 1.0"


class DataSettings(Settings):
    source: str = must_be('a name such as "mnist", or the path of an .npz file or an IDX folder')
    test_source: str | None = must_be("a name or a path, like data.source", None)
    task: TaskKind | None = must_be('"classification" or "regression"', None)
    train_size: Count | Fraction | None = must_be(_SIZE, None)
    validation_size: Whole | Annotated[float, Field(ge=0, le=1)] | None = must_be(_SIZE, None)
    test_size: Count | Fraction | None = must_be(_SIZE, None)
    label_noise: Annotated[float, Field(ge=0, le=1)] = must_be("a share from 0 to 1", 0.0)
    scale: bool = must_be("true or false", False)
    noise: NonNegative | None = must_be("a standard deviation from 0", None)
    loss_scale: Positive | None = must_be("a positive number", None)

    @property
    def origin(self) -> tuple[str, str | None, TaskKind | None, float | None]:
        """The settings that decide what is read, as against how it is split."""
        return self.source, self.test_source, self.task, self.noise
