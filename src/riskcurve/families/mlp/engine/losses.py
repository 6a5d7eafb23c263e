"""Scores the output layer against the targets, and starts the backward pass."""

import math

from riskcurve.families.mlp.engine.activations import exp
from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import Integers, Layer, columns_of, offset, panels_for
from riskcurve.families.mlp.engine.simd import (
    Block,
    Matrix,
    all_lanes,
    lane_max,
    lane_sum,
    load,
    pointer,
    store,
    where,
    zeros,
)

# The pairs of output and loss that go together.
OBJECTIVES = (
    ("linear", "squared"),
    ("linear", "squared_hinge"),
    ("softmax", "squared"),
    ("softmax", "cross_entropy"),
)
SQUARED, SQUARED_HINGE, SOFTMAX_SQUARED, CROSS_ENTROPY = range(4)


@inline
def _outputs(layer: Layer, panel: int, row: int, padding: float) -> Block:
    return where(columns_of(panel) < layer.units, load(layer.outputs, panel, row, 1, 1), padding)


@kernel
def count_mistakes(layer: Layer, labels: Integers, chunk: Integers) -> int:
    """Count the rows whose first largest output is not their label's. NaN is always a mistake."""
    classes, rows = pointer(labels, 0), pointer(chunk, 0)
    is_right = layer.deltas.data  # Scratch, until `score` sets the deltas.
    mistakes = 0
    for panel in range(panels_for(layer.units)):
        mistakes = 0
        for row in range(len(chunk)):
            label = classes[rows[row]]
            own = layer.outputs.data[offset(layer.outputs, row, label)]
            f = _outputs(layer, panel, row, -math.inf)
            right = all_lanes((f < own) | ((f <= own) & (label <= columns_of(panel))))
            if panel:
                right &= is_right[row] != 0
            is_right[row] = right
            mistakes += not right
    return mistakes


@kernel
def score(objective: int, layer: Layer, targets: Matrix, rows: int, batch_size: int) -> float:
    """Return the sum of the rows' losses, and set the deltas to the batch mean's gradient."""
    if objective == CROSS_ENTROPY:
        return _cross_entropy(layer, targets, rows, 1 / batch_size)
    scale = 1 / (batch_size * layer.units)
    if objective == SOFTMAX_SQUARED:
        return _softmax_squared(layer, targets, rows, scale) / layer.units
    return _linear_loss(objective == SQUARED_HINGE, layer, targets, rows, scale) / layer.units


@inline
def _linear_loss(is_hinge: bool, layer: Layer, targets: Matrix, rows: int, scale: float) -> float:
    total = zeros(1, 1)
    for panel in range(panels_for(layer.units)):
        is_real = columns_of(panel) < layer.units
        for row in range(rows):
            f, y = load(layer.outputs, panel, row, 1, 1), load(targets, panel, row, 1, 1)
            if is_hinge:
                sign = 2 * y - 1
                excess = sign * f - 1
                violation = where(excess > 0, 0, excess)
                loss, slope = 0.5 * violation * violation, sign * violation
            else:
                loss, slope = (f - y) * (f - y), 2 * (f - y)
            total += where(is_real, loss, 0)
            store(layer.deltas, panel, row, slope * scale)
    return float(lane_sum(total))


@inline
def _exponentiate(layer: Layer, row: int) -> tuple[float, float]:
    """Put a row's exp(f - max f) in its deltas. Return max f and their sum."""
    panels = panels_for(layer.units)
    tops = zeros(1, 1) - math.inf
    for panel in range(panels):
        f = _outputs(layer, panel, row, -math.inf)
        tops = where(tops < f, f, tops)
    top = lane_max(tops)
    total = zeros(1, 1)
    for panel in range(panels):
        powers = where(
            columns_of(panel) < layer.units, exp(_outputs(layer, panel, row, top) - top), 0
        )
        store(layer.deltas, panel, row, powers)
        total += powers
    return top, lane_sum(total)


@inline
def _cross_entropy(layer: Layer, targets: Matrix, rows: int, scale: float) -> float:
    total = zeros(1, 1)
    for row in range(rows):
        top, normaliser = _exponentiate(layer, row)
        log_normaliser = math.log(normaliser)
        for panel in range(panels_for(layer.units)):
            y = load(targets, panel, row, 1, 1)
            total += y * (log_normaliser - (_outputs(layer, panel, row, top) - top))
            p = load(layer.deltas, panel, row, 1, 1) / normaliser
            store(layer.deltas, panel, row, (p - y) * scale)
    return float(lane_sum(total))


@inline
def _softmax_squared(layer: Layer, targets: Matrix, rows: int, scale: float) -> float:
    total = zeros(1, 1)
    for row in range(rows):
        _, normaliser = _exponentiate(layer, row)
        weighted = zeros(1, 1)
        for panel in range(panels_for(layer.units)):
            p = load(layer.deltas, panel, row, 1, 1) / normaliser
            error = p - load(targets, panel, row, 1, 1)
            total += error * error
            weighted += p * error
            store(layer.deltas, panel, row, p)
        mean_error = lane_sum(weighted)
        for panel in range(panels_for(layer.units)):
            p = load(layer.deltas, panel, row, 1, 1)
            error = p - load(targets, panel, row, 1, 1)
            store(layer.deltas, panel, row, p * (error - mean_error) * (2 * scale))
    return float(lane_sum(total))
