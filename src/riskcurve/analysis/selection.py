"""Picking a size, never by test risk."""

from collections.abc import Sequence

import numpy as np

from riskcurve.analysis.curve import Curve

CRITERIA = {
    "validation": "validation_mse",
    "loo": "loo_mse",
    "stability": "stability_criterion",
    "rademacher": "rademacher_criterion",
}


def criterion_column(curve: Curve, criterion: str) -> str:
    return curve.risk(criterion) if criterion == "validation" else CRITERIA[criterion]


def selected_index(curve: Curve, criterion: str) -> int | None:
    """The position with the least median criterion; of equals, the first."""
    values = curve.centre(criterion_column(curve, criterion))
    return int(np.nanargmin(values)) if np.isfinite(values).any() else None


def best_of(curves: Sequence[Curve], criterion: str) -> tuple[Curve, int] | None:
    """The best of the curves' own picks. Unlike losses cannot be compared, but their mse can."""
    alike = len({curve.loss for curve in curves}) == 1
    picks = [
        (
            curve.centre(criterion_column(curve, criterion) if alike else CRITERIA[criterion])[
                index
            ],
            curve,
            index,
        )
        for curve in curves
        if (index := selected_index(curve, criterion)) is not None
    ]
    return min(picks, key=lambda pick: pick[0])[1:] if picks else None
