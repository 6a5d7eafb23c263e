"""What this process may use."""

from typing import NamedTuple

import loky
import psutil


class Machine(NamedTuple):
    cores: int
    memory: float

    @classmethod
    def here(cls) -> "Machine":
        """The cores follow CPU affinity and container quotas."""
        return cls(loky.cpu_count(), psutil.virtual_memory().total)
