"""Risks from residuals, which keep the digits that predictions near a large target lose."""

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.data.splits import Split


def risks(name: str, residuals: Floats, split: Split) -> dict[str, float]:
    """`name`_mse and, for classes, `name`_error. An empty split has neither."""
    if not len(residuals):
        return {}
    found = {f"{name}_mse": float(np.einsum("ij,ij->", residuals, residuals)) / residuals.size}
    if split.labels is not None:
        wrong = np.count_nonzero((split.Y - residuals).argmax(axis=1) != split.labels)
        defined = not np.isnan(found[f"{name}_mse"])
        found[f"{name}_error"] = int(wrong) / len(residuals) if defined else np.nan
    return found
