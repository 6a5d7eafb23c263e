"""Where a curve interpolates, and where it may peak."""

import numpy as np

from riskcurve.analysis.curve import Curve
from riskcurve.arrays import Floats

LEAST_CHANGE = 1.1  # a candidate rises and falls again by more than this factor
ROUNDING_LEVEL = 1e-20  # of the first position's risk, below which ups and downs mean nothing


def measured_threshold(curve: Curve) -> float | None:
    """The first position at which most repeats interpolate; along the training size, the last."""
    if not curve.is_capacity:
        return None
    index = threshold_index(curve.values("interpolates"), curve.axis)
    return None if index is None else curve.positions[index]


def threshold_index(interpolates: Floats, axis: str) -> int | None:
    """From (repeats, positions) of 1, 0, or NaN for not known."""
    yes, no = ((interpolates == value).sum(axis=0) for value in (1, 0))
    found = np.flatnonzero(yes >= np.maximum(no, 1))
    return int(found[-1 if axis == "train_size" else 0]) if len(found) else None


def candidate_peak(curve: Curve) -> float | None:
    """Where the median test loss stands highest above the lowest points on both sides of it."""
    index = None if curve.labels else highest_bump(curve.centre(curve.risk("test")))
    return None if index is None else curve.positions[index]


def highest_bump(risks: Floats) -> int | None:
    # A fit that diverged or failed says nothing about the shape around it.
    known = np.flatnonzero(np.isfinite(risks))
    if len(known) < 3:
        return None
    heights = np.log(np.maximum(risks[known], ROUNDING_LEVEL * risks[known[0]] + 1e-300))
    left, right = np.minimum.accumulate(heights), np.minimum.accumulate(heights[::-1])[::-1]
    prominence = heights - np.maximum(left, right)
    best = int(prominence.argmax())
    return int(known[best]) if prominence[best] > np.log(LEAST_CHANGE) else None
