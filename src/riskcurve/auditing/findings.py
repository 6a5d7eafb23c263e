"""What a peak test finds, and how it is told."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from riskcurve.analysis.intervals import Ratio
from riskcurve.auditing.phrases import figures, interval_text, size_text, sizes_text


class Peak(NamedTuple):
    """A confirmed peak."""

    left: float
    position: float
    right: float
    column: str
    height: Ratio  # the smaller of its rise from the left and its fall to the right
    shows_in: list[str]  # "loss", "error" or both

    def as_table(self) -> dict[str, Any]:
        return self._asdict() | {"height": self.height._asdict()}

    def sentence(self, axis: str, risk: str, has_classes: bool, kind: str = "fresh repeat") -> str:
        both = "in both the loss and the error rate"
        shows = {"loss": "in the loss but not clearly in the error rate"}
        shows["error"] = "in the error rate but not clearly in the loss"
        where = both if len(self.shows_in) > 1 else shows[self.shows_in[0]]
        return (
            f"The {risk} peaks at {sizes_text(axis, [self.position])}, "
            f"{figures(self.height.ratio)} times as high as on either side, at "
            f"{size_text(self.left)} and {size_text(self.right)} "
            f"{interval_text(self.height, kind)}{f'; it shows {where}' * has_classes}."
        )


def absence_sentences(
    axis: str, risk: str, positions: Sequence[float], centre: Sequence[float]
) -> list[str]:
    """That there is no peak; and that the curve still rises at its end, if its `centre` does."""
    first, last = size_text(positions[0]), size_text(positions[-1])
    sentences = [
        f"The {risk} has no peak from {axis} = {first} to {last}: "
        "a rise and a fall both above 10% are excluded at 95%."
    ]
    lowest = min(range(len(centre)), key=centre.__getitem__)
    if centre[-1] > max(centre[-2], 1.1 * centre[lowest]):
        sentences.append(
            f"It still rises at the grid's end, from {figures(centre[lowest])} at "
            f"{size_text(positions[lowest])} to {figures(centre[-1])} at {last}, "
            "so a peak may lie beyond."
        )
    return sentences
