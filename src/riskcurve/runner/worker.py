"""Running one task, in this process or in a worker."""

import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import psutil

from riskcurve.data.dataset import Dataset
from riskcurve.data.drawing import draw_splits
from riskcurve.families.measuring import measured
from riskcurve.families.model import Model, Outcome, State, Trial
from riskcurve.measures import FIT
from riskcurve.runner import devices
from riskcurve.runner.planner import Task
from riskcurve.threads import blas_threads

_received: dict[object, Dataset] = {}


class Finished(NamedTuple):
    outcomes: Mapping[str, Outcome | str]  # by key; text says why a point failed
    seconds: float


def run_task(
    task: Task,
    parent: Mapping[str, State],
    threads: int,
    datasets: Mapping[object, Dataset] = _received,
) -> Finished:
    if task.parent and not parent.keys() >= {FIT, *(each.record for each in task.measures)}:
        return Finished(dict.fromkeys(task.points, "the fit that it starts from failed"), 0.0)
    started, first = time.perf_counter(), task.first
    spare = max((each.spare_rows(first.shape) for each in task.measures), default=0)
    devices.claim_gpu(first.model)
    # Risks that overflow are recorded as such.
    with blas_threads(threads), np.errstate(all="ignore"):
        data = datasets[first.data.origin]
        splits = draw_splits(data, first.data, first.seed, first.repeat, spare)
        trial = Trial(splits, first.model_seed, parent.get(FIT), task.keeps_state)
        models = [point.model for point in task.points.values()]
        outcomes = _fit(models, lambda some: measured(some, trial, task.measures, parent))
    sizes = {"n_train": splits.shape.train, "n_test": splits.shape.test}
    if tuple(sizes.values()) != (
        first.shape.train,
        first.shape.test,
    ):  # as groups and folds have it
        for outcome in outcomes:
            if not isinstance(outcome, str):
                outcome[FIT] |= sizes
    return Finished(dict(zip(task.points, outcomes, strict=True)), time.perf_counter() - started)


def start_worker(datasets: Mapping[object, Dataset], parent: int) -> None:
    """Receive the data once, and leave Ctrl-C to the parent, but never outlive it."""
    _received.update(datasets)
    devices.enrol_worker()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _fit(models: list[Model], work: Callable[[list[Model]], list[Outcome]]) -> list[Outcome | str]:
    """Halve a batch that raises, so that one point's failure never fails the others."""
    try:
        return [*work(models)]
    except Exception as error:
        if len(models) == 1:
            return [f"{type(error).__name__}: {error}"]
    half = len(models) // 2
    return _fit(models[:half], work) + _fit(models[half:], work)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent and psutil.pid_exists(parent):
        time.sleep(0.25)
    os._exit(1)
