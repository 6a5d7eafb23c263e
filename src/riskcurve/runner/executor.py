"""Driving tasks through this process or a pool of workers."""

import os
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from loky import ProcessPoolExecutor

from riskcurve.data.dataset import Dataset
from riskcurve.runner.planner import Schedule, Task
from riskcurve.runner.worker import Finished, run_task, start_worker

_THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_WORKER_DIED = "a worker process died, perhaps for lack of memory; try --jobs 1"


def execute(
    tasks: Sequence[Task], datasets: Mapping[object, Dataset], schedule: Schedule
) -> Generator[tuple[Task, Finished], None, None]:
    """Yield each task as it finishes. Closing the generator stops the workers."""
    waiting = deque(tasks)
    while waiting:
        if schedule.workers == 1:
            task = waiting.popleft()
            yield task, run_task(task, schedule.threads, datasets)
        else:
            yield from _until_a_worker_dies(waiting, datasets, schedule)


def _until_a_worker_dies(
    waiting: deque[Task], datasets: Mapping[object, Dataset], schedule: Schedule
) -> Generator[tuple[Task, Finished], None, None]:
    pool = ProcessPoolExecutor(
        schedule.workers,
        initializer=start_worker,
        initargs=(datasets, os.getpid()),
        env=dict.fromkeys(_THREAD_VARIABLES, str(schedule.threads)),
    )
    running: dict[Future[Finished], Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < schedule.workers:
                running[pool.submit(run_task, waiting[0], schedule.threads)] = waiting[0]
                waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                finished = future.result()
                yield running.pop(future), finished
    except BrokenExecutor:
        for task in running.values():
            yield task, Finished(dict.fromkeys(task.points, _WORKER_DIED), 0.0)
    finally:
        pool.shutdown(kill_workers=True)
