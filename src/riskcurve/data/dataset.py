"""Arrays as a source gave them, checked and with their classes numbered."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskcurve.arrays import Array, Floats
from riskcurve.data.settings import TaskKind
from riskcurve.errors import InputError

MOST_GUESSED_CLASSES = 20
MOST_CLASSES = 10_000


class Rows(NamedTuple):
    X: Array  # (rows, inputs), in the type that it was stored in
    y: Array  # class numbers (rows,), or targets (rows, outputs)


class Source(NamedTuple):
    """Unchecked (X, y) pairs under "train" and, where they were given, "validation" and "test"."""

    name: str
    parts: Mapping[str, tuple[Any, Any]]
    spare_validation: int | None = None  # rows to hold out by default, if not a tenth
    divisor: float = 1.0
    task: TaskKind | None = None
    oracle: Callable[[Floats], Floats] | None = None  # the true function, where that is known


@dataclass(frozen=True)
class Dataset:
    name: str
    parts: dict[str, Rows]
    classes: Array | None
    spare_validation: int | None
    divisor: float
    notes: tuple[str, ...]
    oracle: Callable[[Floats], Floats] | None

    @property
    def task(self) -> TaskKind:
        return "regression" if self.classes is None else "classification"

    @cached_property
    def target_scale(self) -> float:
        """The mean square of the targets, to which rounding errors in a risk are proportional."""
        if self.classes is not None:
            return 1.0
        return float(np.square(self.parts["train"].y, dtype=float).mean()) or 1.0

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.spare_validation, self.divisor)).encode())
        for part, rows in sorted(self.parts.items()):
            for array in rows:
                digest.update(f"{part} {array.dtype} {array.shape}".encode())
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


def make_dataset(source: Source, task: TaskKind | None) -> Dataset:
    parts = {}
    for part, (X, y) in source.parts.items():
        suffix = f"_{part}" if len(source.parts) > 1 else ""
        inputs, targets = f"{source.name}: X{suffix}", f"{source.name}: y{suffix}"
        rows = parts[part] = Rows(_inputs(X, inputs), _targets(y, targets))
        if len(rows.X) != len(rows.y):
            raise InputError(f"{inputs} has {len(rows.X)} rows, but y{suffix} has {len(rows.y)}")
        for name, array, first in zip(
            (inputs, targets), rows, next(iter(parts.values())), strict=True
        ):
            if array.shape[1] != first.shape[1]:
                raise InputError(
                    f"{name} has {array.shape[1]} columns, "
                    f"but the training rows have {first.shape[1]}"
                )
            if _is_text(array) != _is_text(first):
                raise InputError(
                    f"{name} and the training labels must both be text or both numbers"
                )
    targets_of_all = np.concatenate([rows.y for rows in parts.values()])
    task = task or source.task
    notes: tuple[str, ...] = ()
    if task is None:
        task, notes = _guess_task(targets_of_all)
    classes = None
    if task == "classification":
        classes = _classes(targets_of_all, source.name)
        parts = {part: Rows(X, np.searchsorted(classes, y[:, 0])) for part, (X, y) in parts.items()}
    elif _is_text(targets_of_all):
        raise InputError(f'{source.name}: y holds text, so task cannot be "regression"')
    return Dataset(
        source.name, parts, classes, source.spare_validation, source.divisor, notes, source.oracle
    )


def _inputs(values: Any, name: str) -> Array:
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix; pass X.toarray()")
    array = _matrix(values, name)
    if array.dtype == object:
        try:
            array = array.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must hold numbers: {error}") from None
    return _finite(array, name)


def _targets(values: Any, name: str) -> Array:
    array = _matrix(values, name)
    if array.dtype == object:
        if all(isinstance(label, str) for label in array.flat):
            return array.astype(str)
        array = np.array(array.tolist())
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} has missing values, or mixes text and numbers")
    return array if _is_text(array) else _finite(array, name)


def _matrix(values: Any, name: str) -> Array:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; drop or fill those rows")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}")
    return array.reshape(len(array), -1)


def _finite(array: Array, name: str) -> Array:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype.name}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        found = "NaN" if np.isnan(array[row, column]) else "infinity"
        raise InputError(f"{name} has {found} at [{row}, {column}]; drop or fill such rows")
    return array


def _is_text(array: Array) -> bool:
    return array.dtype.kind in "US"


def _guess_task(y: Array) -> tuple[TaskKind, tuple[str, ...]]:
    if _is_text(y):
        return "classification", ()
    if y.shape[1] == 1:
        levels = np.unique(y)
        whole = bool((levels.astype(np.float64) % 1 == 0).all())
        if len(levels) == 2 or (whole and 2 < len(levels) <= MOST_GUESSED_CLASSES):
            note = (
                f"y takes {len(levels)} values, so they were taken as classes; "
                'if they are quantities, set task = "regression".'
            )
            return "classification", (note,)
    return "regression", ()


def _classes(y: Array, name: str) -> Array:
    if y.shape[1] > 1:
        raise InputError(
            f"{name}: classification needs one label a row; y has {y.shape[1]} columns"
        )
    classes = np.unique(y)
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"{name}: classification needs 2 to {MOST_CLASSES:,} classes; y has {len(classes):,}"
        )
    return classes
