"""Driving tasks through this process or a pool of workers."""

import heapq
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from pickle import PicklingError

from loky import ProcessPoolExecutor

from riskcurve.data.dataset import Dataset
from riskcurve.families.model import State
from riskcurve.runner.planner import Schedule, Task
from riskcurve.runner.worker import Finished, run_task, start_worker

_THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "LOKY_MAX_CPU_COUNT",  # which a user's n_jobs=-1 follows
)
BRIEF_SECONDS = 5.0  # of work left, below which workers take longer to start than they save
_WORKER_DIED = "a worker process died, perhaps for lack of memory; try --jobs 1"

StateOf = Callable[[str | None], Mapping[str, State]]


def execute(
    tasks: Sequence[Task], datasets: Mapping[object, Dataset], schedule: Schedule, state: StateOf
) -> Generator[tuple[Task, Finished], None, None]:
    """Yield each task as it finishes, for the caller to store its `state` for its children.

    Closing the generator stops the workers.
    """
    queue, spent, done = _Queue(tasks), 0.0, 0
    while queue:
        brief = spent * (len(tasks) - done) <= BRIEF_SECONDS * done
        if schedule.workers == 1 or (schedule.on_trial and brief):
            task, threads = queue.pop(), schedule.workers * schedule.threads
            yield task, (finished := run_task(task, state(task.parent), threads, datasets))
            queue.release(task)
            spent, done = spent + finished.seconds, done + 1
        else:
            yield from _until_a_worker_dies(queue, datasets, schedule, state)


class _Queue:
    """The tasks whose parents have finished, in their given order."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        planned = {key for task in tasks for key in task.points}
        self._held: dict[str | None, list[tuple[int, Task]]] = {}
        for place, task in enumerate(tasks):
            blocker = task.parent if task.parent in planned else None
            self._held.setdefault(blocker, []).append((place, task))
        self._ready = self._held.pop(None, [])

    def __bool__(self) -> bool:
        return bool(self._ready)

    def pop(self) -> Task:
        return heapq.heappop(self._ready)[1]

    def release(self, finished: Task) -> None:
        for key in finished.points:
            for entry in self._held.pop(key, []):
                heapq.heappush(self._ready, entry)


def _result(task: Task, future: Future[Finished]) -> Finished:
    try:
        return future.result()
    except PicklingError:
        reason = "the model cannot be sent to a worker process; try --jobs 1"
        return Finished(dict.fromkeys(task.points, reason), 0.0)


def _until_a_worker_dies(
    queue: _Queue, datasets: Mapping[object, Dataset], schedule: Schedule, state: StateOf
) -> Generator[tuple[Task, Finished], None, None]:
    pool = ProcessPoolExecutor(
        schedule.workers,
        initializer=start_worker,
        initargs=(datasets, os.getpid()),
        env=dict.fromkeys(_THREAD_VARIABLES, str(schedule.threads)),
    )
    running: dict[Task, Future[Finished] | None] = {}
    try:
        while queue or running:
            while queue and len(running) < schedule.workers:
                running[task := queue.pop()] = None  # counts as lost if the pool is broken
                running[task] = pool.submit(run_task, task, state(task.parent), schedule.threads)
            wait(filter(None, running.values()), return_when=FIRST_COMPLETED)
            for task, future in list(running.items()):
                if future and future.done():
                    yield task, _result(task, future)
                    del running[task]
                    queue.release(task)
    except BrokenExecutor:
        for task in running:
            yield task, Finished(dict.fromkeys(task.points, _WORKER_DIED), 0.0)
            queue.release(task)
    finally:
        pool.shutdown(kill_workers=True)
