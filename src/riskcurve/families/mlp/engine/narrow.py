"""The products of a first layer with so few units that they fit in one vector.

A vector of units would be mostly padding, and too little work would follow each regrouping of a
chunk to pay for it. So here a vector holds the weights from a group of inputs to a few units, unit
by unit, and the rows are read straight from the sparse table, however full that is.
"""

from riskcurve.families.mlp.engine.compiler import shared
from riskcurve.families.mlp.engine.layout import PACKET, Floats, Integers, Layer, by_count
from riskcurve.families.mlp.engine.optimizers import Step, move
from riskcurve.families.mlp.engine.simd import (
    GROUP,
    LANES,
    load,
    load_group,
    spread_lanes,
    store,
    sum_groups,
    value_of,
    zeros,
)
from riskcurve.families.mlp.engine.sparse import SparseRows, locate, read_packet


@shared
def vectors_for(units: int) -> int:
    """Count the vectors that hold one group's weights."""
    return (units * GROUP + LANES - 1) // LANES


def view_weights(panel: Floats, units: int) -> Floats:
    """View the weights in a narrow layer's only panel as (group, input within it, unit)."""
    groups, vectors = len(panel) // GROUP, vectors_for(units)
    return panel[: groups * vectors].reshape(groups, -1, GROUP).swapaxes(1, 2)


@by_count
def forward(vectors: int, table: SparseRows, chunk: Integers, layer: Layer) -> None:
    """Set the layer's outputs to `inputs @ weights` plus the biases."""
    biases = load(layer.weights, 0, layer.weights.height - 1, 1, 1)
    for row in range(len(chunk)):
        # Four sums take turns, so that none waits for its last addition.
        a = b = c = d = zeros(1, vectors)
        start, end, lead = locate(table, chunk, row)
        for packet in range(start, end):
            groups, values = read_packet(table, packet, lead)
            for entry in range(PACKET):
                weights = load(layer.weights, 0, groups[entry] * value_of(vectors), 1, vectors)
                a, b, c, d = b, c, d, a + weights * load_group(values, entry * GROUP)
        store(layer.outputs, 0, row, sum_groups((a + b) + (c + d)) + biases)


@by_count
def train_weights(
    vectors: int, table: SparseRows, chunk: Integers, layer: Layer, step: Step
) -> None:
    """Descend along the gradient `inputs.T @ deltas`."""
    for row in range(len(chunk)):
        deltas = spread_lanes(load(layer.deltas, 0, row, 1, 1), vectors)
        start, end, lead = locate(table, chunk, row)
        for packet in range(start, end):
            groups, values = read_packet(table, packet, lead)
            for entry in range(PACKET):
                at = groups[entry] * value_of(vectors)
                gradient = load(layer.gradient, 0, at, 1, vectors)
                store(layer.gradient, 0, at, gradient + deltas * load_group(values, entry * GROUP))
    if step.ends_batch:
        for group in range((layer.fan_in + GROUP - 1) // GROUP):
            at = group * value_of(vectors)
            move(layer, 0, at, 1, vectors, load(layer.gradient, 0, at, 1, vectors), step)
            store(layer.gradient, 0, at, zeros(1, vectors))
