"""Updates the weights a block at a time, while the block's gradient is still in registers."""

import math
from typing import NamedTuple

from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import Layer, panels_for
from riskcurve.families.mlp.engine.simd import Block, load, store, where, zeros

OPTIMIZERS = ("sgd", "adam")
SGD, ADAM = range(2)

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


class Step(NamedTuple):
    """What to do with the gradient of one chunk."""

    optimizer: int
    rate: float
    momentum: float
    l1: float
    l2: float
    squares_correction: float
    starts_batch: bool
    ends_batch: bool


@inline
def corrections(optimizer: int, steps: int) -> tuple[float, float]:
    """Return the factors on the rate and on the root second moment that undo Adam's zero start."""
    if optimizer == SGD:
        return 1.0, 1.0
    return 1 / (1 - math.pow(_BETA1, steps)), 1 / math.sqrt(1 - math.pow(_BETA2, steps))


@inline
def descend(
    layer: Layer, panel: int, row: int, panels: int, rows: int, gradient: Block, step: Step
) -> None:
    """Take in a chunk's gradient for one block of weights, and move them if the batch is done."""
    if not step.starts_batch:
        gradient += load(layer.gradient, panel, row, panels, rows)
    if step.ends_batch:
        move(layer, panel, row, panels, rows, gradient, step)
    else:
        store(layer.gradient, panel, row, gradient)


@inline
def move(
    layer: Layer, panel: int, row: int, panels: int, rows: int, gradient: Block, step: Step
) -> None:
    """Move one block of weights, given the whole batch's gradient."""
    w = load(layer.weights, panel, row, panels, rows)
    is_bias = row == layer.weights.height - 1
    if (step.l1 != 0 or step.l2 != 0) and not is_bias:
        gradient += where(w < 0, -step.l1, where(w > 0, step.l1, 0)) + 2 * step.l2 * w
    velocity = load(layer.velocity, panel, row, panels, rows)
    if step.optimizer == SGD:
        velocity = step.momentum * velocity - step.rate * gradient
        w += velocity
    else:
        squares = load(layer.squares, panel, row, panels, rows)
        squares = _BETA2 * squares + (1 - _BETA2) * gradient * gradient
        store(layer.squares, panel, row, squares)
        velocity = _BETA1 * velocity + (1 - _BETA1) * gradient
        w -= step.rate * velocity / (math.sqrt(squares) * step.squares_correction + _EPSILON)
    store(layer.velocity, panel, row, velocity)
    store(layer.weights, panel, row, w)


@kernel
def train_biases(layer: Layer, rows: int, step: Step) -> None:
    for panel in range(panels_for(layer.units)):
        gradient = zeros(1, 1)
        for row in range(rows):
            gradient += load(layer.deltas, panel, row, 1, 1)
        descend(layer, panel, layer.weights.height - 1, 1, 1, gradient, step)
