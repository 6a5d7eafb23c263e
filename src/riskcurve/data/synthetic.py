"""Regressions on one input whose true function is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from riskcurve import seeds
from riskcurve.arrays import Floats
from riskcurve.data.dataset import Source

# Each repeat draws its rows from a pool so large that they are as good as fresh.
POOL_ROWS = {"train": 100_000, "test": 2000}
VALIDATION_ROWS = 1000


class Problem(NamedTuple):
    oracle: Callable[[Floats], Floats]
    noise: float  # the default standard deviation


def _oneto(x: Floats) -> Floats:
    """The toy function of Oneto, Ridella and Anguita (2022)."""
    return np.abs(np.abs(x - 0.4) - 0.2) + x / 2 - 0.1


def _sine(x: Floats) -> Floats:
    return np.sin(2 * np.pi * x)


PROBLEMS = {"oneto": Problem(_oneto, 0.0), "sine": Problem(_sine, 0.3)}


def synthetic(name: str, noise: float | None) -> Source:
    """x is uniform on [0, 1], and y is the oracle's value plus Gaussian noise."""
    oracle, usual = PROBLEMS[name]
    parts = {}
    for part, rows in POOL_ROWS.items():
        random = seeds.generator(name, part)
        x = random.random((rows, 1))
        parts[part] = x, oracle(x) + random.normal(0, usual if noise is None else noise, x.shape)
    return Source(name, parts, VALIDATION_ROWS, task="regression", oracle=oracle)
