"""The products of a first layer whose inputs are mostly zero.

Columns are taken in groups of `GROUP` neighbours, which in images tend to be zero together. Each
chunk is regrouped from rows into one list per group, of the rows in which it is not all zero. A
group's weights, or their gradient, then stay in registers while its list streams past, and the
only scattered accesses go to one tile of the chunk's outputs, which fits in the first-level cache.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import CHUNK, Floats, Integers, Layer, tiled
from riskcurve.families.mlp.engine.optimizers import Step, descend
from riskcurve.families.mlp.engine.simd import (
    GROUP,
    copy,
    load,
    multiply_add,
    pointer,
    prefetch,
    store,
    zeros,
)

# The spare slots keep the ends of the lists from competing for the same cache sets.
_CAPACITY = CHUNK + 20


class SparseRows(NamedTuple):
    """The occupied groups of a table, row after row."""

    starts: Integers  # (n + 1,): where each row's entries start
    groups: NDArray[np.uint32]  # (entries,)
    values: Floats  # (entries, GROUP)


class GroupLists(NamedTuple):
    """The occupied groups of a chunk, group after group."""

    ends: NDArray[np.uint32]  # (groups,): where each list ends; they start `_CAPACITY` apart
    rows: NDArray[np.uint32]  # (groups * _CAPACITY,)
    values: Floats  # (groups * _CAPACITY, GROUP)


def find_occupied(table: Floats) -> NDArray[np.bool]:
    """Say which groups of each row are not all zero. The table must hold whole groups."""
    occupied: NDArray[np.bool] = (table != 0).view(f"u{GROUP}") != 0
    return occupied


def compress(table: Floats, occupied: NDArray[np.bool]) -> SparseRows:
    n, groups = occupied.shape
    entries = np.flatnonzero(occupied)
    return SparseRows(
        starts=np.searchsorted(entries, np.arange(n + 1) * groups),
        groups=(entries - entries // groups * groups).astype(np.uint32),
        values=table.reshape(-1, GROUP).take(entries, axis=0),
    )


def empty_lists(columns: int) -> GroupLists:
    groups = -(-columns // GROUP)
    slots = groups * _CAPACITY
    return GroupLists(
        np.zeros(groups, np.uint32),
        np.zeros(slots, np.uint32),
        np.zeros((slots, GROUP), np.float32),
    )


@inline
def prefetch_row(table: SparseRows, chunk: Integers, row: int) -> None:
    """Start to fetch a row. Rows are shuffled, so the CPU cannot guess which comes next."""
    if row < len(chunk):
        groups, values = pointer(table.groups, 0), pointer(table.values, 0)
        for entry in range(table.starts[chunk[row]], table.starts[chunk[row] + 1], 16):
            prefetch(groups, entry)
            for line in range(GROUP):
                prefetch(values, entry * GROUP + line * 16)


@kernel
def regroup(table: SparseRows, chunk: Integers, lists: GroupLists) -> None:
    """Fill the lists with the chunk's rows of the table."""
    groups, source = pointer(table.groups, 0), pointer(table.values, 0)
    ends, rows, target = pointer(lists.ends, 0), pointer(lists.rows, 0), pointer(lists.values, 0)
    for group in range(len(lists.ends)):
        ends[group] = group * _CAPACITY
    for row in range(len(chunk)):
        prefetch_row(table, chunk, row + 2)
        for entry in range(table.starts[chunk[row]], table.starts[chunk[row] + 1]):
            group = groups[entry]
            slot = ends[group]
            ends[group] = slot + 1
            rows[slot] = row
            copy(target, slot * GROUP, source, entry * GROUP, GROUP)


@tiled
def forward(panel: int, panels: int, lists: GroupLists, layer: Layer, rows: int) -> None:
    """Set the layer's outputs to `inputs @ weights` plus the biases."""
    listed, values = pointer(lists.rows, 0), pointer(lists.values, 0)
    biases = load(layer.weights, panel, layer.weights.height - 1, panels, 1)
    for row in range(rows):
        store(layer.outputs, panel, row, biases)
    for group in range(len(lists.ends)):
        weights = load(layer.weights, panel, group * GROUP, panels, GROUP)
        for slot in range(group * _CAPACITY, lists.ends[group]):
            total = load(layer.outputs, panel, listed[slot], panels, 1)
            total = multiply_add(total, values, slot * GROUP, 0, weights)
            store(layer.outputs, panel, listed[slot], total)


@tiled
def train_weights(panel: int, panels: int, lists: GroupLists, layer: Layer, step: Step) -> None:
    """Descend along the gradient `inputs.T @ deltas`."""
    listed, values = pointer(lists.rows, 0), pointer(lists.values, 0)
    for group in range(len(lists.ends)):
        gradient = zeros(panels, GROUP)
        for slot in range(group * _CAPACITY, lists.ends[group]):
            delta = load(layer.deltas, panel, listed[slot], panels, 1)
            gradient = multiply_add(gradient, values, slot * GROUP, 1, delta)
        descend(layer, panel, group * GROUP, panels, GROUP, gradient, step)
