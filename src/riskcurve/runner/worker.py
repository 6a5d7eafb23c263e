"""Running one task, in this process or in a worker."""

import os
import signal
import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import psutil

from riskcurve.data.dataset import Dataset
from riskcurve.data.splits import Splits, draw_splits
from riskcurve.families.model import Outcome, State
from riskcurve.runner.planner import Task
from riskcurve.study.points import Point
from riskcurve.threads import blas_threads

_received: dict[object, Dataset] = {}


class Finished(NamedTuple):
    outcomes: Mapping[str, Outcome | str]  # by key; text says why a point failed
    seconds: float


def run_task(
    task: Task, parent: State | None, threads: int, datasets: Mapping[object, Dataset] = _received
) -> Finished:
    if task.parent and parent is None:
        return Finished(dict.fromkeys(task.points, "the fit that it starts from failed"), 0.0)
    started, first = time.perf_counter(), next(iter(task.points.values()))
    # Risks that overflow are recorded as such.
    with blas_threads(threads), np.errstate(all="ignore"):
        splits = draw_splits(datasets[first.data.origin], first.data, first.seed, first.repeat)
        outcomes = _fit(list(task.points.values()), splits, task.measures, parent)
    return Finished(dict(zip(task.points, outcomes, strict=True)), time.perf_counter() - started)


def start_worker(datasets: Mapping[object, Dataset], parent: int) -> None:
    """Receive the data once, and leave Ctrl-C to the parent, but never outlive it."""
    _received.update(datasets)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _fit(
    points: list[Point], splits: Splits, measures: tuple[str, ...], parent: State | None
) -> list[Outcome | str]:
    """Halve a batch that raises, so that one point's failure never fails the others."""
    first, models = points[0], [each.model for each in points]
    try:
        return [*first.model.run(models, splits, first.model_seed, measures, parent)]
    except Exception as error:
        if len(points) == 1:
            return [f"{type(error).__name__}: {error}"]
    halves = points[: len(points) // 2], points[len(points) // 2 :]
    return [outcome for half in halves for outcome in _fit(half, splits, measures, parent)]


def _exit_with(parent: int) -> None:
    while os.getppid() == parent and psutil.pid_exists(parent):
        time.sleep(0.25)
    os._exit(1)
