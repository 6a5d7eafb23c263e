"""A user's penalty matrix, as a setting."""

import hashlib
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from riskcurve.arrays import Floats
from riskcurve.errors import InputError
from riskcurve.families.linear.blas import EPSILON

LARGEST_ORDER = 1000
LEAST_GAP = 100  # between the cutoff and the least eigenvalue kept, if any is dropped


class PenaltyMatrix:
    """Settings are compared and keyed by their text, which for a matrix is a short digest."""

    def __init__(self, values: Any) -> None:
        try:
            self.values = np.array(values, dtype=np.float64)
        except TypeError as error:
            raise ValueError from error
        shape = self.values.shape
        if len(shape) != 2 or not 0 < shape[0] == shape[1] <= LARGEST_ORDER:
            raise ValueError
        if not np.isfinite(self.values).all():
            raise ValueError
        self._digest = hashlib.sha256(self.values.tobytes()).hexdigest()[:32]
        self._split: dict[int, tuple[Floats, Floats]] = {}

    def __repr__(self) -> str:
        return f"<matrix {self._digest}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def split(self, order: int) -> tuple[Floats, Floats]:
        """For the leading block M: the directions that it leaves free, and W with WᵀMW = I."""
        if order not in self._split:
            block = self.values[:order, :order]
            # With a unit diagonal, the cutoff does not depend on the scales of the columns.
            scales = np.sqrt(np.where(block.diagonal() > 0, block.diagonal(), 1))
            block = block / np.outer(scales, scales)
            values, vectors = np.linalg.eigh(block)
            cutoff = 10 * EPSILON * order * max(values[-1], 0)
            if np.abs(block - block.T).max() > 1e-10 or values[0] < -cutoff:
                raise InputError("model.penalty must be symmetric and positive semi-definite")
            vectors, kept = vectors / scales[:, None], values > cutoff
            dropped = np.count_nonzero(~kept) - np.count_nonzero(block.diagonal() == 0)
            if dropped and values[kept].min(initial=np.inf) < LEAST_GAP * cutoff:
                raise InputError(
                    f"at {order} features, model.penalty is too ill-conditioned for float64 to "
                    "tell which directions it leaves free; use a basis that is nearer orthogonal"
                )
            self._split[order] = vectors[:, ~kept], vectors[:, kept] / np.sqrt(values[kept])
        return self._split[order]


Penalty = Annotated[PenaltyMatrix, PlainValidator(PenaltyMatrix)]
