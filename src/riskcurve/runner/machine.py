"""What this process may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import loky
import psutil
import scipy.linalg  # noqa: F401 (thread pools that load later would escape the limit)
from threadpoolctl import ThreadpoolController


class Machine(NamedTuple):
    cores: int
    memory: float

    @classmethod
    def here(cls) -> "Machine":
        """The cores follow CPU affinity and container quotas."""
        return cls(loky.cpu_count(), psutil.virtual_memory().total)


@contextmanager
def blas_threads(most: int) -> Iterator[None]:
    """Use at most this many BLAS threads, and no more than the user has already allowed."""
    pools = _blas_pools()
    with pools.limit(limits=min([most, *(pool.num_threads for pool in pools.lib_controllers)])):
        yield


@cache
def _blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
