"""Risks from residuals, which keep the digits that predictions near a large target lose."""

import math

import numpy as np

from riskcurve.arrays import Array, Floats
from riskcurve.data.splits import Split

TIE = 1e-12  # outputs this close are equal, so that rounding does not decide between them


def risks(name: str, residuals: Floats, split: Split) -> dict[str, float]:
    """`name`_mse, and `name`_error for classes or else `name`_clipped. An empty split has none."""
    if not len(residuals):
        return {}
    mse = float(np.einsum("ij,ij->", residuals, residuals)) / residuals.size
    if split.labels is None:
        total = bounded_losses(residuals, split).sum()
    else:
        total = np.count_nonzero((split.Y - residuals).argmax(axis=1) != split.labels)
    share = math.nan if math.isnan(mse) else float(total) / len(residuals)
    return {f"{name}_mse": mse, f"{name}_{bounded_name(split)}": share}


def bounded_name(split: Split) -> str:
    return "clipped" if split.labels is None else "error"


def bounded_losses(residuals: Floats, split: Split) -> Array:
    """The loss in [0, 1] of each row, from residuals (..., rows, outputs). NaN has loss 1.

    For classes it is whether the right one fails to lead, and otherwise min(1, residual²/s²).
    """
    if split.labels is None:
        losses: Array = np.fmin(np.mean((residuals / split.loss_scale) ** 2, axis=-1), 1)
        return losses
    own = 1 - residuals[..., np.arange(len(split.Y)), split.labels]
    # Wrong classes have the target 0, so their outputs are their residuals negated.
    behind = residuals > (TIE - own)[..., None]
    behind[..., np.arange(len(split.Y)), split.labels] = True
    return np.asarray(~behind.all(axis=-1))
