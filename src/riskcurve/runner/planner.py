"""Store by meaning, schedule by cost: keys for points, and tasks for the missing records."""

import hashlib
import heapq
import json
import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from riskcurve.data.settings import DataSettings
from riskcurve.errors import InputError
from riskcurve.families.model import Cost
from riskcurve.measures import FIT
from riskcurve.runner.machine import Machine
from riskcurve.study.points import Point

# Part of every key. Raise it with any change that alters a number, and no old record is reused.
NUMERICS_VERSION = 1
WORKER_START_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Task:
    """Points that share their data and their family's work, by key."""

    points: dict[str, Point]
    measures: tuple[str, ...]
    cost: Cost


class Schedule(NamedTuple):
    workers: int
    threads: int  # of BLAS, in each worker
    seconds: float
    memory: float


def point_key(point: Point, identify: Callable[[DataSettings], str]) -> str:
    """A hash of all that decides a point's numbers. `identify` names the data's content."""
    data = point.data
    # A set size shuffles given rows, even where it equals their count.
    shuffled = [
        size is not None for size in (data.train_size, data.validation_size, data.test_size)
    ]
    meaning = [
        NUMERICS_VERSION,
        [identify(data), point.shape, shuffled, data.label_noise, data.scale],
        point.model.__dict__,
        [point.seed, point.repeat],
    ]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()[:32]


def plan_tasks(
    points: Mapping[str, Point], measures: Sequence[str], stored: Collection[tuple[str, str]]
) -> list[Task]:
    """Batch the points that lack a record, the costliest task first."""
    batches: dict[Hashable, tuple[dict[str, Point], tuple[str, ...]]] = {}
    for key, point in points.items():
        if missing := tuple(each for each in (FIT, *measures) if (key, each) not in stored):
            batch = point.data, point.seed, point.repeat, point.model.batch(), missing
            batches.setdefault(batch, ({}, missing))[0][key] = point
    tasks = []
    for members, missing in batches.values():
        first, models = next(iter(members.values())), [each.model for each in members.values()]
        tasks.append(Task(members, missing, first.model.cost(models, first.shape, missing)))
    return sorted(tasks, key=lambda task: -task.cost.seconds(1))


def schedule(tasks: Sequence[Task], jobs: int | None, machine: Machine) -> Schedule:
    """Share the cores between workers and their BLAS threads, never using more than there are.

    With `jobs` unset, take the share that should finish first.
    """
    largest = max((task.cost.memory for task in tasks), default=0)
    if largest > machine.memory:
        raise InputError(
            f"the largest fit needs about {largest / 2**30:,.0f} GiB of memory, and this machine "
            f"has {machine.memory / 2**30:,.0f}; lower data.train_size or the largest size"
        )
    fitting = int(0.8 * machine.memory / max(largest, 1))
    most = max(min(jobs or machine.cores, machine.cores, len(tasks), fitting), 1)
    counts = {most} if jobs else {most, *(2**power for power in range(int(math.log2(most)) + 1))}
    options = []
    for workers in sorted(counts):
        threads = machine.cores // workers
        busy_until = [WORKER_START_SECONDS * (workers > 1)] * workers
        for task in tasks:
            heapq.heapreplace(busy_until, busy_until[0] + task.cost.seconds(threads))
        options.append(Schedule(workers, threads, max(busy_until), workers * largest))
    return min(options, key=lambda option: option.seconds)
