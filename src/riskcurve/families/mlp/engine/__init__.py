"""Trains multilayer perceptrons on one core, whole epochs at a time, in compiled SIMD code.

From the top down: `trainer` lays a net out in memory and `epochs` runs it, using `dense`, `sparse`,
`narrow` and `thin` for the products and `activations`, `losses` and `optimizers` for the rest. All
of those are written in the vector operations of `simd`, and compiled and cached by `compiler`.
"""

from riskcurve.families.mlp.engine.trainer import Layers, Recipe, Trainer, batch_order

__all__ = ["Layers", "Recipe", "Trainer", "batch_order"]
