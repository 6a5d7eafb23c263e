"""Checking a study's claims against the medians of its curves."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from riskcurve.analysis.curve import Curve
from riskcurve.arrays import Floats
from riskcurve.study.questions import Claim, Reading, parse_claims


class _NotMeasuredError(Exception):
    """The run lacks what a claim is about, as after `--set` has changed the grid."""


def check_claims(
    tables: Sequence[Mapping[str, Any]], curves: Sequence[Curve]
) -> list[dict[str, Any]]:
    claims = parse_claims(tables, {curve.arm for curve in curves})
    return [{"text": claim.text, **_check(claim, curves)} for claim in claims]


def _check(claim: Claim, curves: Sequence[Curve]) -> dict[str, Any]:
    try:
        larger, smaller = (_read(side, curves) for side in (claim.larger, claim.smaller))
    except _NotMeasuredError as reason:
        return {"holds": None, "measured": None, "reason": str(reason)}
    # Row 0 is the median and the others are the repeats, which pair up across arms.
    rows = min((len(each) for each in (larger, smaller) if len(each) > 1), default=1)
    holds = larger[:rows] > claim.factor * smaller[:rows]
    measured = {
        "larger": float(larger[0]),
        "smaller": float(smaller[0]),
        "factor": claim.factor,
        "repeats": rows - 1,
        "repeats_that_agree": int(holds[1:].sum()),
    }
    return {"holds": bool(holds[0]), "measured": measured}


def _read(side: Reading | float, curves: Sequence[Curve]) -> Floats:
    """The reading on the curve of medians, and then on each repeat's."""
    if not isinstance(side, Reading):
        return np.array([side])
    found = [
        each for each in curves if side.arm in (None, each.arm) and each.settings == side.where
    ]
    if not found:
        raise _NotMeasuredError(f"no curve has {side.where}")
    curve = found[0]
    values = curve.values(side.column)[:, _positions(side, curve)]
    if np.isnan(values).any():
        raise _NotMeasuredError(f"{curve.name} lacks some values of {side.column}")
    values = np.vstack([np.median(values, axis=0), values])
    if side.take == "rise":
        lowest = np.minimum.accumulate(values, axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.where(values == lowest, 1.0, values / lowest)
    taken: Floats = values.min(axis=1) if side.take == "min" else values.max(axis=1)
    return taken


def _positions(side: Reading, curve: Curve) -> list[int]:
    if side.at is not None:
        names = curve.labels or curve.positions
        wanted = str(side.at) if curve.labels else side.at
        indices = [index for index, name in enumerate(names) if name == wanted]
        lacking = f"{side.at:g}" if isinstance(side.at, float) else side.at
    else:
        low, high = sorted(side.between or (-math.inf, math.inf))
        indices = [index for index, each in enumerate(curve.positions) if low <= each <= high]
        lacking = f"{low:g} to {high:g}"
    if len(indices) < (2 if side.take == "rise" else 1):
        raise _NotMeasuredError(f"the grid of {curve.name} does not cover {curve.axis} = {lacking}")
    return indices
