"""Picking a size, never by test risk."""

import numpy as np

from riskcurve.analysis.curve import Curve

CRITERIA = {"validation": "validation_loss", "loo": "loo_mse"}


def selected_index(curve: Curve, criterion: str) -> int | None:
    """The position with the least median criterion; of equals, the first."""
    values = curve.centre(CRITERIA[criterion])
    return int(np.nanargmin(values)) if np.isfinite(values).any() else None
