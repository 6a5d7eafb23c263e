"""Data that was given in PyTorch's forms, as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset

from riskcurve.arrays import Array
from riskcurve.errors import InputError
from riskcurve.families.torch.runtime import isolated, reseed


def as_arrays(X: Any, y: Any = None) -> tuple[Array, Array]:
    """Inputs and targets, from tensors or from a `Dataset` of (input, target) pairs."""
    if isinstance(X, DataLoader):
        raise InputError("pass the DataLoader's dataset; the model's batch_size makes the batches")
    if not isinstance(X, Dataset):
        if y is None:
            raise InputError("y is missing; pass the targets after X")
        return as_array(X), as_array(y)
    if y is not None:
        raise InputError("a Dataset holds its own targets, so leave out y")
    if type(X) is TensorDataset and len(X.tensors) == 2:
        return as_arrays(*X.tensors)
    with isolated("cpu"):
        reseed("cpu", "dataset")  # a random transform must give the same data on every run
        pairs = list(_pairs(X))
    if not pairs:
        raise InputError("the Dataset is empty")
    inputs, targets = zip(*pairs, strict=True)
    try:
        return np.stack(inputs), np.stack(targets)
    except ValueError:
        raise InputError("the Dataset's items differ in shape; pad or crop them to one") from None


def as_array(values: Any) -> Array:
    if not isinstance(values, torch.Tensor):
        return np.asarray(values)
    dense = values.detach().to_dense()
    return (dense.float() if dense.dtype == torch.bfloat16 else dense).numpy(force=True)


def _pairs(dataset: Any) -> Iterator[tuple[Array, Array]]:
    streams = isinstance(dataset, IterableDataset)
    for item in dataset if streams else (dataset[index] for index in range(len(dataset))):
        if not (isinstance(item, tuple | list) and len(item) == 2):
            raise InputError("each item of the Dataset must be a pair (input, target)")
        yield as_array(item[0]), as_array(item[1])
