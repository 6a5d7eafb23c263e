"""The products of an upper layer with many inputs and very few units, as in regression.

A vector of units would be mostly padding, so here a vector holds a panel of inputs, and the units
take turns.
"""

from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import BLOCK_ROWS, Layer, columns_of, offset, panels_for
from riskcurve.families.mlp.engine.optimizers import Step, descend
from riskcurve.families.mlp.engine.simd import LANES, lane_sum, load, store, transpose, where, zeros


@inline
def suits(layer: Layer) -> bool:
    return 4 * layer.units <= LANES < layer.fan_in


@kernel
def forward(layer: Layer, rows: int) -> None:
    """Set the layer's outputs to `inputs @ weights` plus the biases."""
    scratch = layer.deltas  # They are not set until the backward pass.
    for first in range(0, rows, BLOCK_ROWS):
        for unit in range(layer.units):
            total = zeros(1, BLOCK_ROWS)
            for panel in range(panels_for(layer.fan_in)):
                weights = load(layer.transposed, panel, unit, 1, 1)
                terms = load(layer.inputs, panel, first, 1, BLOCK_ROWS) * weights
                total += where(columns_of(panel) < layer.fan_in, terms, 0)
            store(scratch, 0, 0, total)
            bias = layer.weights.data[offset(layer.weights, layer.weights.height - 1, unit)]
            for row in range(BLOCK_ROWS):
                output = lane_sum(load(scratch, 0, row, 1, 1)) + bias
                layer.outputs.data[offset(layer.outputs, first + row, unit)] = output


@kernel
def train_weights(layer: Layer, rows: int, step: Step) -> None:
    """Descend along the gradient `inputs.T @ deltas`."""
    scratch = layer.outputs  # The backward pass has finished with them.
    for panel in range(panels_for(layer.fan_in)):
        for unit in range(layer.units):
            # Four sums take turns, so that none waits for its last addition.
            a = b = c = d = zeros(1, 1)
            for row in range(rows):
                delta = layer.deltas.data[row * LANES + unit]
                a, b, c, d = b, c, d, a + delta * load(layer.inputs, panel, row, 1, 1)
            store(scratch, 0, unit, (a + b) + (c + d))
        descend(layer, 0, panel * LANES, 1, LANES, transpose(load(scratch, 0, 0, 1, LANES)), step)
