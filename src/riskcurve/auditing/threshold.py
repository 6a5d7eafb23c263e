"""Measuring where a curve comes to interpolate, on a grid fine enough not to miss a peak there."""

import math

from riskcurve.analysis.peaks import threshold_index
from riskcurve.auditing.case import THRESHOLD, Case
from riskcurve.auditing.phrases import size_text

NEAR = 1.05  # a size within this factor of the counted threshold stands for it
FINE = 1.1  # neighbours within this factor bracket the measured threshold closely enough


def refine(case: Case) -> str | None:
    """Add sizes to the study's line. Returns the sentence on its threshold, if it has one."""
    if not case.curve.is_capacity:
        return None
    counted = case.curve.expected_threshold
    while case.line.is_size:
        before = set(case.line.stops)
        for size in _wanted(case):
            case.main.add_size(size)
        if not (added := set(case.line.stops) - before):
            break
        case.main.measure(added, range(case.repeats))
    index = _index(case)
    case.threshold = None if index is None else case.line.positions[index]
    text = "The model does not interpolate on this grid"
    if case.threshold is not None:
        side = "up to" if case.curve.axis == "train_size" else "from"
        text = f"The model interpolates {side} {case.at(case.threshold)}"
    if counted is not None:
        text += f" (counting parameters gives {size_text(counted)})"
    added_sizes = sorted(set(case.line.stops) - case.line.grid)
    return case.note(THRESHOLD, f"{text}.", threshold=case.threshold, added=added_sizes)


def _index(case: Case) -> int | None:
    interpolates = case.main.values("interpolates", case.line.positions, case.repeats)
    return threshold_index(interpolates, case.curve.axis)


def _wanted(case: Case) -> list[float]:
    positions, counted, index = case.line.positions, case.curve.expected_threshold, _index(case)
    short = 1 if case.curve.axis == "train_size" else -1  # the side that does not interpolate
    sizes: list[float] = []
    if counted is not None and positions[0] < counted < positions[-1]:
        sizes += [counted] * all(not counted / NEAR <= at <= counted * NEAR for at in positions)
    if index is None or not 0 <= index + short < len(positions):
        return sizes
    low, high = sorted((positions[index], positions[index + short]))
    # Counting is often exactly right, which two sizes show.
    guesses = [counted, counted + short] if counted is not None else []
    if inside := [each for each in guesses if low < each < high]:
        return [*sizes, *inside]
    if high > max(FINE * low, low + 1) and math.isfinite(high):
        sizes.append(min(max(math.sqrt(low * high), low + 1), high - 1))
    return sizes
