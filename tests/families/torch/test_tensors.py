import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset, Subset, TensorDataset

import riskcurve as rc
from riskcurve.families.torch.tensors import as_arrays

X, Y = torch.arange(24.0).reshape(4, 2, 3), torch.arange(4)


class Stream(IterableDataset):
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return iter(self.items)


@pytest.mark.parametrize(
    "given",
    [
        (X.clone().requires_grad_(), Y),
        (X.bfloat16(), Y.tolist()),
        (X.to_sparse(), Y.numpy()),
        (TensorDataset(X, Y), None),
        (Subset(TensorDataset(X, Y), range(4)), None),
        (Stream(list(zip(X, range(4), strict=True))), None),
    ],
)
def test_every_form_gives_the_same_arrays(given):
    inputs, targets = as_arrays(*given)
    np.testing.assert_array_equal(inputs, X.numpy(), strict=True)
    np.testing.assert_array_equal(targets, Y.numpy(), strict=True)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ((X, None), "y is missing"),
        ((TensorDataset(X, Y), Y), "leave out y"),
        ((TensorDataset(X), None), "must be a pair"),
        ((Stream([]), None), "is empty"),
        ((Stream([(X, 0), (X[0], 1)]), None), "differ in shape"),
        ((DataLoader(TensorDataset(X, Y)), None), "DataLoader's dataset"),
    ],
)
def test_other_forms_are_refused(given, cause):
    with pytest.raises(rc.InputError, match=cause):
        as_arrays(*given)
