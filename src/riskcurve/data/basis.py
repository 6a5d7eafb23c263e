"""A user's basis functions, whose values stand in for the inputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from riskcurve.arrays import Array
from riskcurve.errors import InputError


class BasisFunctions:
    """Each function maps X to a constant, one value a row, or several columns."""

    def __init__(self, functions: Callable[[Any], Any] | Sequence[Callable[[Any], Any]]) -> None:
        self.functions = list(functions) if isinstance(functions, Sequence) else [functions]
        if not self.functions or not all(map(callable, self.functions)):
            raise InputError("basis must be a function of X, or a list of them")

    def __call__(self, X: Any) -> Array:
        columns = []
        for index, function in enumerate(self.functions):
            values = np.asarray(function(np.asarray(X)))
            if values.ndim and len(values) != len(X):
                raise InputError(
                    f"basis function {index} gave {len(values):,} rows for the {len(X):,} of X"
                )
            columns.append(values.reshape(len(X), -1) if values.ndim else np.full(len(X), values))
        return np.column_stack(columns)
