"""A study made ready to run: every input checked, every point keyed."""

from collections.abc import Collection
from contextlib import ExitStack, closing

from riskcurve.data.settings import DataSettings
from riskcurve.data.sources import Datasets
from riskcurve.errors import InputError
from riskcurve.runner.executor import execute
from riskcurve.runner.layout import make_layout
from riskcurve.runner.machine import Machine
from riskcurve.runner.planner import Schedule, Task, plan_tasks, point_key, schedule
from riskcurve.runner.store import Store
from riskcurve.study.expand import expand
from riskcurve.study.points import Point
from riskcurve.study.spec import Study

QUIET_SECONDS = 0.2  # shorter work than this gets no progress bar


class Job:
    def __init__(self, study: Study, datasets: Datasets, jobs: int | None, lasting: bool) -> None:
        """Only `lasting` records need the data's content in their keys, which is slow to hash."""
        if jobs is not None and (isinstance(jobs, bool) or not isinstance(jobs, int) or jobs < 1):
            raise InputError(f"jobs must be a whole number from 1, not {jobs!r}")
        self.study, self.datasets, self._jobs = study, datasets, jobs
        self.curves = expand(study, datasets)

        def identify(data: DataSettings) -> str:
            return datasets[data].fingerprint if lasting else repr(data.origin)

        self._keys: dict[Point, str] = {}
        for step in (step for curve in self.curves for step in curve.steps):
            for point in step.points:
                parent = self._keys[point.parent] if point.parent else None
                self._keys[point] = point_key(point, identify, parent)
        self.data_hashes = {
            dataset.fingerprint: dataset.name for dataset in datasets.loaded.values() if lasting
        }
        self.points = {key: point for point, key in self._keys.items()}

    def plan(self, stored: Collection[tuple[str, str]] = ()) -> tuple[list[Task], Schedule]:
        tasks = plan_tasks(self._keys, self.study.parsed_measures, stored)
        return tasks, schedule(tasks, self._jobs, Machine.here())

    def notes(self) -> list[str]:
        notes = [note for dataset in self.datasets.loaded.values() for note in dataset.notes]
        if not all(point.shape.validation for point in self.points.values()):
            notes.append(
                "There are no validation rows to pick a size with; set data.validation_size."
            )
        return list(dict.fromkeys(notes))

    def run(self, store: Store, progress: bool) -> None:
        tasks, planned = self.plan(store.stored())
        store.add_layout(
            make_layout(self.study, self.curves, self._keys, self.notes(), self.data_hashes)
        )
        with ExitStack() as stack:
            bar = None
            if progress and planned.seconds > QUIET_SECONDS:
                from riskcurve.runner.progress import ProgressBar

                bar = stack.enter_context(ProgressBar(tasks, planned))
            finishing = execute(tasks, self.datasets.loaded, planned, store.states)
            for task, finished in stack.enter_context(closing(finishing)):
                store.add(finished.outcomes)
                if bar:
                    bar.advance(task, finished.seconds)
