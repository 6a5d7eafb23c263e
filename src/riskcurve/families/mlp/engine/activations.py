"""The hidden units' nonlinearities. Each lets NaN through, so that divergence reaches the loss."""

import math

from riskcurve.families.mlp.engine.compiler import inline, kernel
from riskcurve.families.mlp.engine.layout import Layer, panels_for
from riskcurve.families.mlp.engine.simd import Block, load, power_of_two, store, where

ACTIVATIONS = ("relu", "sigmoid", "tanh")
RELU, SIGMOID, TANH = range(3)

_LN2 = math.log(2)
_LN2_HEAD = 355 / 512  # So short that its product with any exponent is exact.
_ROUNDER = 1.5 * 2**23  # Adding this pushes the fraction out of a float32.


@inline
def _exp_parts(x: Block) -> tuple[Block, Block]:
    """Return s and q with eˣ = s·(1 + q), to float32 accuracy, where s is a power of two."""
    x = where(x < -87, -87, where(x > 87, 87, x))
    n = (x * (1 / _LN2) + _ROUNDER) - _ROUNDER
    r = (x - n * _LN2_HEAD) - n * (_LN2 - _LN2_HEAD)
    series = 1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720 + r * (1 / 5040)))))
    return power_of_two(n), r + r * r * series


@inline
def exp(x: Block) -> Block:
    scale, excess = _exp_parts(x)
    return scale + scale * excess


@inline
def _tanh(x: Block) -> Block:
    scale, excess = _exp_parts(x + x)
    expm1 = (scale - 1) + scale * excess  # Keeps its relative accuracy near zero.
    return expm1 / (expm1 + 2)


@kernel
def activate(activation: int, layer: Layer, rows: int) -> None:
    """Apply the activation to a layer's outputs, in place."""
    for panel in range(panels_for(layer.units)):
        for row in range(rows):
            z = load(layer.outputs, panel, row, 1, 1)
            if activation == RELU:
                a = where(z < 0, 0, z)
            elif activation == SIGMOID:
                a = 1 / (1 + exp(0 - z))
            else:
                a = _tanh(z)
            store(layer.outputs, panel, row, a)


@inline
def apply_slope(activation: int, outputs: Block, deltas: Block) -> Block:
    """Multiply deltas by the activation's derivative, which its outputs determine."""
    if activation == RELU:
        return where(outputs <= 0, 0, deltas)
    if activation == SIGMOID:
        return deltas * (outputs * (1 - outputs))
    return deltas * (1 - outputs * outputs)
