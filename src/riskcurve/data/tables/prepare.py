"""Frames as coded matrices and targets, with an account of what was done and what was found."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riskcurve.arrays import Array, Floats
from riskcurve.data.settings import DataSettings, TaskKind
from riskcurve.data.tables import findings, splitting
from riskcurve.data.tables.coding import Coding
from riskcurve.data.tables.names import counted
from riskcurve.data.tables.part import Part, find_roles, raw_frames
from riskcurve.data.tables.survey import survey
from riskcurve.data.tables.target import check_target, choose_task
from riskcurve.errors import InputError


class Table(NamedTuple):
    parts: dict[str, tuple[Floats, Array]]  # coded X, and y in its own labels
    task: TaskKind
    coding: Coding
    groups: Array | None  # this and the next two are of the train part
    order: Array | None
    multiplicities: Array
    imbalanced: bool
    notes: list[str]
    warnings: list[str]
    raw: Callable[[], dict[str, pd.DataFrame]]


def prepare_table(
    frames: Mapping[str, pd.DataFrame],
    targets: Mapping[str, Any] | None,
    settings: DataSettings,
    name: str,
) -> Table:
    with _blaming(name):
        roles = find_roles(frames["train"], settings, has_y=targets is not None)
    parts, coded = {}, {}
    for split in sorted(frames, key=lambda split: split != "train"):
        with _blaming(name if split == "train" else f"{name} ({split} rows)"):
            y = None if targets is None else targets[split]
            part = parts[split] = Part(frames[split], y, roles, settings)
            if split == "train":
                found = survey(part, roles)
                groups = None if roles.group is None else splitting.read_groups(part[roles.group])
                order = None if roles.order is None else splitting.read_order(part[roles.order])
            coded[split] = (found.X if split == "train" else found.coding(part.rows), part.y)
    train = parts["train"]
    task, guess = choose_task(
        np.concatenate([part.y for part in parts.values()]),
        train.target,
        settings.task or ("classification" if train.is_categorical else None),
    )
    classes = task == "classification" and train.y.ndim == 1
    with _blaming(name):
        check_target(train.y_numbers, train.target, classes, is_first=roles.target == 0)
    multiplicities = findings.multiplicities(found.X)
    rare = findings.rare_class(train.y_numbers) if classes else None

    aim = f"{len(pd.unique(train.y_numbers)):,} classes" if classes else task
    notes = [
        f"{name}: {counted(len(train.y), 'row')} and {found.summary}; "
        f"the target is {train.target!r} ({aim}).",
        *guess,
    ]
    for split, part in parts.items():
        if lost := len(frames[split]) - len(part.y):
            rows = counted(lost, "row" if len(parts) == 1 else f"{split} row")
            notes.append(f"Dropped {rows} without a target.")
        notes += part.notes
    notes += found.notes
    if repeats := len(train.y) - len(multiplicities):
        notes.append(f"Kept {counted(repeats, 'row')} whose inputs repeat an earlier row's.")
    if rare:
        notes.append(f"The class {train.y[rare[0]].item()!r} has only {rare[1]:.1%} of the rows.")
    warnings = findings.leak_warnings(found.X, train.y_numbers, found.coding.inputs, classes)
    if "test" not in frames:  # otherwise the user has chosen the split
        notes += found.offers[:1] if groups is None else []
        warnings += found.sorted_dates[:1] if order is None else []
    raw = partial(raw_frames, parts, roles, found.coding)
    return Table(
        coded, task, found.coding, groups, order, multiplicities, bool(rare), notes, warnings, raw
    )


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
