"""Limiting the threads of BLAS."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401 (thread pools that load later would escape the limit)
from threadpoolctl import ThreadpoolController


@contextmanager
def blas_threads(most: int) -> Iterator[None]:
    """Use at most this many BLAS threads, and no more than the user has already allowed."""
    pools = _blas_pools()
    with pools.limit(limits=min([most, *(pool.num_threads for pool in pools.lib_controllers)])):
        yield


@cache
def _blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
