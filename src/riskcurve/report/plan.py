"""What `--dry-run` prints."""

from collections.abc import Sequence
from datetime import timedelta

from riskcurve.analysis.curve import curve_name
from riskcurve.report.terminal import number, printable
from riskcurve.runner.job import Job
from riskcurve.runner.planner import Schedule, Task

MOST_POSITIONS = 30


def plan_text(job: Job, tasks: Sequence[Task], schedule: Schedule) -> str:
    lines = [job.study.title] if job.study.title else []
    for curve in job.curves:
        grid = curve.labels or [number(step.position).replace(",", "") for step in curve.steps]
        if len(grid) > MOST_POSITIONS:
            grid = [*grid[:5], "...", *grid[-5:]]
        last = curve.steps[-1].points[0]
        lines += [
            f"{curve_name(curve.arm, curve.settings)}: {last.model.family}, {last.shape.task}, "
            f"repeats: {len(curve.steps[0].points)}",
            f"  rows: {last.shape.train:,} train, {last.shape.validation:,} validation, "
            f"{last.shape.test:,} test",
            f"  {curve.axis}: {', '.join(grid)}",
        ]
    missing = sum(len(task.points) for task in tasks)
    lines += [
        *(f"Note: {note}" for note in job.notes()),
        f"Points: {len(job.points):,}, of which {missing:,} to fit. Tasks: {len(tasks):,}.",
        f"Workers: {schedule.workers}. BLAS threads in each: {schedule.threads}. "
        f"Roughly {timedelta(seconds=round(schedule.seconds))} "
        f"and {schedule.memory / 2**30:.1f} GiB.",
    ]
    return printable("\n".join(lines))
