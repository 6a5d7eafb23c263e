"""One curve under audit: the lines tried, and the evidence so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from riskcurve.analysis.curve import risk_column
from riskcurve.auditing.findings import Peak
from riskcurve.auditing.lab import Lab, UndecidedError
from riskcurve.auditing.lines import Line, Stop
from riskcurve.auditing.phrases import column_text, sizes_text
from riskcurve.auditing.probe import Probe
from riskcurve.study.points import PlannedCurve

# The controls, as the evidence, the tables and the figures name them.
THRESHOLD, FRESH = "finer_grid", "fresh_repeats"
THROUGHOUT, MOVED, TOGGLED = "rules_throughout", "boundary_moved", "settings_alone"
RESIZED, KEYS, REMEDIES = "size_changed", "keys_alone", "remedies"


class Case:
    def __init__(self, lab: Lab, curve: PlannedCurve) -> None:
        self.lab, self.curve = lab, curve
        self.loss = risk_column(curve.loss, "test")
        self.has_classes = curve.steps[0].points[0].shape.task == "classification"
        self.repeats = len(curve.steps[0].points)
        self.first_repeats = min(max(self.repeats, 3), 5)  # that a control starts with
        self.main = Probe(lab, Line.of(curve, lab.job.datasets), self.loss)
        self.main.measure(self.main.line.positions, range(self.repeats))
        self.evidence: list[dict[str, Any]] = []
        self.peak: Peak | None = None
        self.threshold: float | None = None
        self._controls: dict[str, dict[str, Probe]] = {}

    @property
    def line(self) -> Line:
        return self.main.line

    def probe(self, control: str, line: Line) -> Probe:
        """The probe of a control's line; the same one each time that it is asked for by name."""
        probes = self._controls.setdefault(control, {})
        return probes.setdefault(line.name, Probe(self.lab, line, self.loss))

    def throughout(self, rules: Stop) -> Probe:
        return self.probe(THROUGHOUT, self.line.throughout(rules))

    def note(self, control: str, text: str, **numbers: Any) -> str:
        self.evidence.append({"control": control, "text": text, **numbers})
        return text

    def note_peak(self, control: str, peak: Peak, line: Line) -> str:
        risk = column_text(peak.column) + ("" if control == FRESH else f" with {line.name}")
        text = peak.sentence(self.curve.axis, risk, self.has_classes)
        return self.note(control, text, **peak.as_table())

    @contextmanager
    def aside(self, control: str, question: str) -> Iterator[None]:
        """Work that adds to a verdict, and cannot undo it by being cut short."""
        try:
            yield
        except UndecidedError as reason:
            self.note(control, f"It is not settled {question}: {reason}.")

    def at(self, *positions: float) -> str:
        return sizes_text(self.curve.axis, positions)

    def control_layouts(self) -> list[dict[str, Any]]:
        """A curve's layout for each line of each control, under that control's name."""
        main, study = self.main, self.repeats
        refined = len(self.line.stops) > len(self.line.grid)
        lines = [
            (THRESHOLD, "the finer grid", main.steps(lambda _, each: refined and each < study)),
            (FRESH, "fresh repeats", main.steps(lambda _, repeat: repeat >= study)),
        ]
        for control, probes in self._controls.items():
            lines += [(control, name, each.steps(lambda *_: True)) for name, each in probes.items()]
        return [
            self.curve.__dict__ | {"settings": {"control": control, "line": name}, "steps": steps}
            for control, name, steps in lines
            if steps
        ]
