"""Auditing every curve of a study that has run."""

import math
import time
from typing import Any, NamedTuple

from riskcurve.analysis.peak_test import MOST_POSITIONS, MOST_REPEATS
from riskcurve.auditing.case import Case
from riskcurve.auditing.durations import Duration, parse_duration
from riskcurve.auditing.lab import Lab, allowance
from riskcurve.auditing.remedies import try_remedies
from riskcurve.auditing.verdicts import judge
from riskcurve.errors import InputError
from riskcurve.runner.job import Job
from riskcurve.runner.store import Store


def check_size(sizes: int, repeats: int) -> None:
    if sizes > MOST_POSITIONS or repeats > MOST_REPEATS:
        raise InputError(
            f"the peak test takes up to {MOST_POSITIONS:,} sizes and {MOST_REPEATS:,} repeats "
            f"a curve, and one has {sizes:,} and {repeats:,}"
        )


class Audit(NamedTuple):
    budget: float | None  # seconds
    remedies: bool

    @classmethod
    def of(cls, budget: Duration | None, remedies: bool) -> "Audit":
        return cls(None if budget is None else parse_duration(budget), remedies)

    def check(self, job: Job) -> None:
        for curve in job.curves:
            check_size(len(curve.steps), len(curve.steps[0].points))

    def run(self, job: Job, store: Store, progress: bool) -> None:
        """Every curve first gets its usual allowance.

        What is left of a budget goes to those that needed more, and then to the remedies.
        """
        deadline = time.monotonic() + (math.inf if self.budget is None else self.budget)
        stored = store.stored()

        def attempt(index: int, limit: float) -> tuple[Case, str, list[str]]:
            curve, label = job.curves[index], f"Auditing curve {index + 1}" if progress else None
            case = Case(Lab(job, store, stored, label, deadline, curve, limit), curve)
            return case, *judge(case)

        judged = [attempt(index, allowance(job, each)) for index, each in enumerate(job.curves)]
        for index, (case, _, _) in enumerate(judged):
            if self.budget is not None and case.lab.fell_short:
                judged[index] = attempt(index, math.inf)
        for case, _, _ in judged:
            if self.remedies and case.peak:
                case.lab.allowance = math.inf
                try_remedies(case, case.peak)
        layout = store.latest_layout()
        assert layout is not None
        store.add_audits(layout, [_stored(*each) for each in judged])


def _stored(case: Case, verdict: str, sentences: list[str]) -> dict[str, Any]:
    found = {
        "threshold": case.threshold,
        "peak": case.peak and case.peak.position,
        "peak_test": case.peak and case.peak.as_table(),
        "verdict": verdict,
        "explanation": " ".join(sentences),
        "evidence": case.evidence,
    }
    return {"found": found, "controls": case.control_layouts()}
