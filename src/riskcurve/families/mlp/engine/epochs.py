"""The compiled training loop. All settings are run-time values, so it is compiled only once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskcurve.families.mlp.engine import dense, narrow, sparse, thin
from riskcurve.families.mlp.engine.activations import activate
from riskcurve.families.mlp.engine.compiler import entry_point, inline, kernel
from riskcurve.families.mlp.engine.layout import CHUNK, Floats, Integers, Layer, chunk_at, layer_at
from riskcurve.families.mlp.engine.losses import count_mistakes, score
from riskcurve.families.mlp.engine.optimizers import Step, corrections, train_biases
from riskcurve.families.mlp.engine.simd import FLUSH_DENORMALS, get_float_mode, set_float_mode

# The ways to compute the first layer.
DENSE, SPARSE, NARROW = range(3)


class Settings(NamedTuple):
    """A recipe, with its names turned into numbers."""

    activation: int
    objective: int
    optimizer: int
    momentum: float
    batch_size: int
    l1: float
    l2: float
    seed: int


class Data(NamedTuple):
    """The training rows. The inputs are in one of two forms, and the other is empty."""

    dense_inputs: Floats
    sparse_inputs: sparse.SparseRows
    targets: Floats
    labels: Integers


class Net(NamedTuple):
    """All that training writes to."""

    path: int
    memory: Floats
    placements: NDArray[np.record]  # a `Placement` for each layer
    targets: int  # where a chunk's targets start in the memory
    lists: sparse.GroupLists  # empty unless the path is sparse
    scratch: Integers  # for sorting a chunk
    order: Integers  # the epoch's rows, then `dense.LOOKAHEAD` zeros


@kernel
def _mix(bits: np.uint64) -> np.uint64:
    """Scramble 64 bits, with the output function of the SplitMix64 generator."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _shuffle(order: Integers, seed: int, epoch: int) -> None:
    state = _mix(_mix(np.uint64(seed)) + np.uint64(epoch))
    for i in range(len(order)):
        state += np.uint64(0x9E3779B97F4A7C15)
        j = ((_mix(state) >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32)
        order[i] = order[j]
        order[j] = i


@entry_point
def shuffle(order: Integers, seed: int, epoch: int) -> None:
    """Fill `order` with the permutation that `run_epochs` uses in that epoch."""
    _shuffle(order, seed, epoch)


@entry_point
def run_epochs(
    net: Net,
    data: Data,
    settings: Settings,
    first_epoch: int,
    rate: float,
    losses: NDArray[np.float64],
    mistakes: Integers,
) -> None:
    """Train for as many epochs as `losses` has entries, adding to those and to `mistakes`."""
    # The velocities of dead units decay into denormals, which can cost a hundred cycles each.
    mode = get_float_mode()
    set_float_mode(mode | FLUSH_DENORMALS)
    n, batch_size = len(data.labels), settings.batch_size
    steps = first_epoch * ((n + batch_size - 1) // batch_size)
    top, targets = _layer(net, len(net.placements) - 1), chunk_at(net.memory, net.targets)
    for epoch in range(len(losses)):
        _shuffle(net.order[:n], settings.seed, first_epoch + epoch)
        for batch_start in range(0, n, batch_size):
            batch_end = min(batch_start + batch_size, n)
            steps += 1
            rate_correction, squares_correction = corrections(settings.optimizer, steps)
            for start in range(batch_start, batch_end, CHUNK):
                end = min(start + CHUNK, batch_end)
                chunk = net.order[start:end]
                if net.path != DENSE:
                    sparse.sort_by_length(data.sparse_inputs, chunk, net.scratch)
                step = Step(
                    optimizer=settings.optimizer,
                    rate=rate * rate_correction,
                    momentum=settings.momentum,
                    l1=settings.l1,
                    l2=settings.l2,
                    squares_correction=squares_correction,
                    starts_batch=start == batch_start,
                    ends_batch=end == batch_end,
                )
                dense.gather(data.targets, chunk, targets)
                _forward(net, data, chunk, settings.activation, step)
                mistakes[epoch] += count_mistakes(top, data.labels, chunk)
                loss = score(settings.objective, top, targets, len(chunk), batch_end - batch_start)
                losses[epoch] += loss / n
                _backward(net, data, chunk, settings.activation, step)
    set_float_mode(mode)


@inline
def _layer(net: Net, index: int) -> Layer:
    return layer_at(net.memory, net.placements[index])


@inline
def _forward(net: Net, data: Data, chunk: Integers, activation: int, step: Step) -> None:
    rows, layer = len(chunk), _layer(net, 0)
    if net.path == NARROW:
        narrow.forward(narrow.vectors_for(layer.units), data.sparse_inputs, chunk, layer)
    elif net.path == SPARSE:
        sparse.regroup(data.sparse_inputs, chunk, net.lists)
        sparse.forward(layer.units, net.lists, layer, rows)
    else:
        dense.gather(data.dense_inputs, chunk, layer.inputs)
        dense.forward(layer.units, layer, rows)
    for index in range(1, len(net.placements)):
        activate(activation, layer, rows)
        layer = _layer(net, index)
        if step.starts_batch:
            dense.transpose_weights(layer)
        if thin.suits(layer):
            thin.forward(layer, rows)
        else:
            dense.forward(layer.units, layer, rows)


@inline
def _backward(net: Net, data: Data, chunk: Integers, activation: int, step: Step) -> None:
    rows, layer = len(chunk), _layer(net, len(net.placements) - 1)
    for index in range(len(net.placements) - 2, -1, -1):
        below = _layer(net, index)
        dense.backward(below.units, layer, below.deltas, rows, activation)
        if thin.suits(layer):
            thin.train_weights(layer, rows, step)
        else:
            dense.train_weights(layer.units, layer, rows, step)
        train_biases(layer, rows, step)
        layer = below
    if net.path == NARROW:
        narrow.train_weights(
            narrow.vectors_for(layer.units), data.sparse_inputs, chunk, layer, step
        )
    elif net.path == SPARSE:
        sparse.train_weights(layer.units, net.lists, layer, step)
    else:
        dense.train_weights(layer.units, layer, rows, step)
    train_biases(layer, rows, step)
