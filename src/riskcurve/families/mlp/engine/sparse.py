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
from riskcurve.families.mlp.engine.layout import (
    CHUNK,
    PACKET,
    Floats,
    Integers,
    Layer,
    packets_for,
    tiled,
)
from riskcurve.families.mlp.engine.optimizers import Step, descend
from riskcurve.families.mlp.engine.simd import (
    GROUP,
    Pointer,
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
    """The occupied groups of a table, row after row, in whole packets."""

    starts: Integers  # (n + 1,): each row's first packet
    groups: NDArray[np.uint32]  # (entries,)
    values: Floats  # (entries, GROUP)


class GroupLists(NamedTuple):
    """The occupied groups of a chunk, group after group."""

    ends: NDArray[np.uint32]  # (groups,): where each list ends; they start `_CAPACITY` apart
    rows: NDArray[np.uint32]  # (groups * _CAPACITY,)
    values: Floats  # (groups * _CAPACITY, GROUP)


def find_occupied(table: Floats) -> NDArray[np.bool]:
    """Mark the groups that are not all zero, and enough others to fill each row's last packet.

    The table's width must be whole packets.
    """
    empty = (table != 0).view(f"u{GROUP}") == 0
    spare = empty.sum(axis=1, keepdims=True) % PACKET
    occupied: NDArray[np.bool] = ~empty | (empty.cumsum(axis=1, dtype=np.int32) <= spare)
    return occupied


def compress(table: Floats, occupied: NDArray[np.bool]) -> SparseRows:
    n, groups = occupied.shape
    entries = np.flatnonzero(occupied)
    return SparseRows(
        starts=np.searchsorted(entries, np.arange(n + 1) * groups) // PACKET,
        groups=(entries % groups).astype(np.uint32),
        values=table.reshape(-1, GROUP).take(entries, axis=0),
    )


def empty_lists(columns: int) -> GroupLists:
    groups = packets_for(columns) * PACKET
    slots = groups * _CAPACITY
    return GroupLists(
        np.zeros(groups, np.uint32),
        np.zeros(slots, np.uint32),
        np.zeros((slots, GROUP), np.float32),
    )


def sorting_scratch(columns: int) -> Integers:
    """Make room for a copy of a chunk, and for a count of the rows of each length."""
    return np.zeros(CHUNK + packets_for(columns) + 1, np.int64)


@kernel
def sort_by_length(table: SparseRows, chunk: Integers, scratch: Integers) -> None:
    """Put the chunk's short rows first, so that the CPU can guess where each row ends."""
    starts, rows, slots = pointer(table.starts, 0), pointer(scratch, 0), pointer(scratch, CHUNK)
    lengths = len(scratch) - CHUNK
    for length in range(lengths):
        slots[length] = 0
    for index, row in enumerate(chunk):
        rows[index] = row
        slots[starts[row + 1] - starts[row]] += 1
    for length in range(1, lengths):
        slots[length] += slots[length - 1]
    for index in range(len(chunk)):
        row = rows[index]
        length = starts[row + 1] - starts[row]
        slots[length] -= 1
        chunk[slots[length]] = row


@inline
def locate(table: SparseRows, chunk: Integers, row: int) -> tuple[int, int, int]:
    """Return the start and end of a row's packets, and how far on those of a later row lie."""
    starts, rows = pointer(table.starts, 0), pointer(chunk, 0)
    start, later = starts[rows[row]], starts[rows[min(row + 2, len(chunk) - 1)]]
    return start, starts[rows[row] + 1], later - start


@inline
def read_packet(table: SparseRows, packet: int, lead: int) -> tuple[Pointer, Pointer]:
    """Point at a packet's groups and values, and start to fetch the one `lead` further on.

    Rows are shuffled, so the CPU cannot guess which comes next.
    """
    groups = pointer(table.groups, packet * PACKET)
    values = pointer(table.values, packet * PACKET * GROUP)
    prefetch(groups, lead * PACKET)
    prefetch(values, lead * PACKET * GROUP)
    return groups, values


@kernel
def regroup(table: SparseRows, chunk: Integers, lists: GroupLists) -> None:
    """Fill the lists with the chunk's rows of the table."""
    ends, rows, target = pointer(lists.ends, 0), pointer(lists.rows, 0), pointer(lists.values, 0)
    for group in range(len(lists.ends)):
        ends[group] = group * _CAPACITY
    for row in range(len(chunk)):
        start, end, lead = locate(table, chunk, row)
        for packet in range(start, end):
            groups, source = read_packet(table, packet, lead)
            for entry in range(PACKET):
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
