"""Seeds derived from names, so that no draw depends on the order of work."""

import hashlib

import numpy as np


def derive(*names: int | str) -> int:
    """A 32-bit seed that depends on `names` alone."""
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:4], "little")


def generator(*names: int | str) -> np.random.Generator:
    return np.random.default_rng(list("/".join(map(str, names)).encode()))
