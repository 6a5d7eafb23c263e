"""MNIST-1D (Greydanus and Kobak, 2024), generated offline by its authors' package."""

import random

import numpy as np

from riskcurve.data.dataset import Source
from riskcurve.errors import InputError

TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS = 4000, 1000, 12_000


def mnist1d() -> Source:
    try:
        from mnist1d.data import get_dataset_args, make_dataset
    except ImportError:
        raise InputError(
            "the source mnist1d needs its generator: pip install 'riskcurve[mnist1d]'"
        ) from None
    pool = TRAIN_ROWS + VALIDATION_ROWS
    arguments = get_dataset_args()
    arguments.num_samples, arguments.train_split = pool + TEST_ROWS, 1.0
    # The package reseeds both global generators, which belong to the user.
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        made = make_dataset(arguments)
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
    X, y = made["x"], made["y"]
    parts = {"train": (X[:pool], y[:pool]), "test": (X[pool:], y[pool:])}
    return Source("mnist1d", parts, VALIDATION_ROWS, task="classification")
