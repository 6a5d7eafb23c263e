"""The statistics of the peak test, on log risks (repeats, positions) with NaN for no value.

A peak is three positions, the middle one above the others. One set of repeats names them and
another tests them, so the size of the grid gives no further chances to be lucky.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from riskcurve.analysis.intervals import Differences, Ratio
from riskcurve.analysis.peaks import LEAST_CHANGE
from riskcurve.arrays import Floats

ALPHA = 0.05
MARGIN = math.log(LEAST_CHANGE)
LEAST_FRESH = 5
MOST_POSITIONS, MOST_REPEATS = 2000, 2000


class Bump(NamedTuple):
    height: float  # the smaller of its rise and its fall
    indices: tuple[int, int, int]


class Survey(NamedTuple):
    candidate: Bump | None  # the highest bump, if it is above the margin
    doubts: dict[int, list[int]]  # each position that may be a peak, and those that would tell


def survey(logs: Floats, tops: Iterable[int], alpha: float) -> Survey:
    """Clear each of `tops` whose every rise, or whose every fall, is below the margin.

    A true peak is cleared only if one of its own two bounds is wrong, so each gets alpha/2.
    """
    bumps, doubts = [], {}
    for top in tops:
        above = Differences.of(logs[:, [top]] - logs)
        unclear = np.flatnonzero(above.bounds(alpha / 2)[1] >= MARGIN)
        sides = unclear[unclear < top], unclear[unclear > top]
        if all(map(len, sides)):
            easier = min(sides, key=lambda side: np.nan_to_num(above.centre[side]).max())
            doubts[top] = easier.tolist()
            bumps.append(_bump(above.centre, top))
    highest = max(bumps, default=None)
    return Survey(highest if highest and highest.height > MARGIN else None, doubts)


def bump_at(logs: Floats, top: int) -> Bump:
    return _bump(Differences.of(logs[:, [top]] - logs).centre, top)


def confirm(fresh: Floats, bump: Bump, alpha: float, least: float = MARGIN) -> tuple[bool, Ratio]:
    """Whether fresh repeats show both a rise and a fall above `least`; and their height."""
    left, top, right = bump.indices
    above = Differences.of(fresh[:, [top]] - fresh[:, [left, right]])
    shown = (above.repeats >= LEAST_FRESH) & (above.bounds(alpha)[0] > 0) & (above.centre > least)
    return bool(shown.all()), Ratio.least_of(above)


def _bump(above: Floats, top: int) -> Bump:
    """Its feet are the nearest positions that give nearly all its height: far ones cost more."""
    above = np.nan_to_num(above, nan=-math.inf)
    height = min(above[:top].max(), above[top + 1 :].max())
    feet = np.flatnonzero(above >= min(height, 0.95 * height))
    return Bump(float(height), (int(feet[feet < top][-1]), top, int(feet[feet > top][0])))
