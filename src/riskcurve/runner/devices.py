"""Spreading workers over the GPUs."""

from collections.abc import Iterable
from multiprocessing import current_process

from riskcurve.families.model import Model
from riskcurve.families.torch import runtime

_worker: int | None = None  # this process's number, if it is a worker


def gpus_used(models: Iterable[Model]) -> int:
    """How many GPUs these models train on. Plain "cuda" stands for all that there are."""
    named = {device for model in models if (device := _device(model)).startswith("cuda")}
    return runtime.gpu_count() if "cuda" in named else len(named)


def enrol_worker() -> None:
    """A pool names its workers with consecutive numbers, so those need no agreeing on."""
    global _worker
    _worker = int(current_process().name.rpartition("-")[2].rpartition(":")[2])


def claim_gpu(model: Model) -> None:
    """Make "cuda" mean this worker's own GPU. In the user's process it keeps its meaning."""
    if _worker is not None and _device(model) == "cuda":
        import torch

        torch.cuda.set_device(_worker % runtime.gpu_count())


def _device(model: Model) -> str:
    # A user's own setting of this name is none of ours.
    return str(model.values["device"]) if "device" in type(model).model_fields else "cpu"
