"""The products of a layer whose inputs are dense."""

from riskcurve.families.mlp.engine.activations import apply_slope
from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import (
    BLOCK_ROWS,
    Floats,
    Integers,
    Layer,
    offset,
    panels_for,
    tiled,
)
from riskcurve.families.mlp.engine.optimizers import Step, descend
from riskcurve.families.mlp.engine.simd import (
    LANES,
    Block,
    Matrix,
    copy,
    load,
    multiply_add,
    pointer,
    prefetch,
    store,
    transpose,
    zeros,
)

LOOKAHEAD = 2 * BLOCK_ROWS


@kernel
def gather(table: Floats, chunk: Integers, target: Matrix) -> None:
    """Copy the chunk's rows of a table, which is padded to whole panels, into a matrix.

    It reads ahead, so `LOOKAHEAD` more row numbers must follow the chunk in memory.
    """
    source, columns = pointer(table, 0), table.shape[1]
    rows = pointer(chunk, 0)
    for first in range(0, len(chunk), BLOCK_ROWS):
        for column in range(0, columns, LANES):
            for index in range(BLOCK_ROWS):
                row = first + index
                prefetch(source, rows[row + BLOCK_ROWS] * columns + column)
                start = rows[row] * columns + column
                copy(target.data, offset(target, row, column), source, start, LANES)


@inline
def _multiply(
    total: Block, left: Matrix, right: Matrix, row: int, panel: int, panels: int, depth: int
) -> Block:
    """Add the block of `left @ right` at (row, panel) to a total."""
    for first in range(0, depth, LANES):
        at = offset(left, row, first)
        for lane in range(min(LANES, depth - first)):
            factors = load(right, panel, first + lane, panels, 1)
            total = multiply_add(total, left.data, at + lane, LANES, factors)
    return total


@tiled
def forward(panel: int, panels: int, layer: Layer, rows: int) -> None:
    """Set the layer's outputs to `inputs @ weights` plus the biases."""
    weights = layer.weights
    for row in range(0, rows, BLOCK_ROWS):
        total = zeros(panels, BLOCK_ROWS) + load(weights, panel, weights.height - 1, panels, 1)
        total = _multiply(total, layer.inputs, weights, row, panel, panels, layer.fan_in)
        store(layer.outputs, panel, row, total)


@tiled
def backward(
    panel: int, panels: int, layer: Layer, result: Matrix, rows: int, activation: int
) -> None:
    """Set `result` to the deltas of the layer below: `deltas @ weights.T` times its slopes."""
    for row in range(0, rows, BLOCK_ROWS):
        total = zeros(panels, BLOCK_ROWS)
        total = _multiply(total, layer.deltas, layer.transposed, row, panel, panels, layer.units)
        inputs = load(layer.inputs, panel, row, panels, BLOCK_ROWS)
        store(result, panel, row, apply_slope(activation, inputs, total))


@tiled
def train_weights(panel: int, panels: int, layer: Layer, rows: int, step: Step) -> None:
    """Descend along the gradient `inputs.T @ deltas`."""
    for column in range(0, layer.fan_in, BLOCK_ROWS):
        gradient = zeros(panels, BLOCK_ROWS)
        at = offset(layer.inputs, 0, column)
        for row in range(rows):
            delta = load(layer.deltas, panel, row, panels, 1)
            gradient = multiply_add(gradient, layer.inputs.data, at + row * LANES, 1, delta)
        descend(layer, panel, column, panels, BLOCK_ROWS, gradient, step)


@kernel
def transpose_weights(layer: Layer) -> None:
    for panel in range(panels_for(layer.units)):
        for other in range(panels_for(layer.fan_in)):
            square = load(layer.weights, panel, other * LANES, 1, LANES)
            store(layer.transposed, other, panel * LANES, transpose(square))
