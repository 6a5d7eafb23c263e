"""One curve's results, and their centre and spread over repeats."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from riskcurve.analysis.bounds import criteria_and_bounds
from riskcurve.arrays import Array, Floats
from riskcurve.measures import FIT, LEARNING

Row = dict[str, Any]
# What a diverged fit counts as, by the end of a column's name.
_WORST = {("_mse", "_loss", "_criterion", "_bound"): np.inf, ("_error", "_clipped"): 1.0}
_DIVERGING = ("train_mse", "test_mse", "test_loss")
FINER_GRID = "finer_grid"
NOT_ASKED = "absent"  # the status where a control, or a user's table, leaves out a repeat


@dataclass(frozen=True, eq=False)
class Curve:
    arm: str
    settings: dict[str, Any]  # the values of further swept keys
    axis: str
    labels: list[str] | None  # for an axis that is not numbers
    is_capacity: bool
    expected_threshold: int | None
    loss: str | None  # the one that every point trained on, if they agree
    repeats: list[list[Row]]  # for each repeat, a row at each position
    learning: list[list[list[Row]]]  # for each repeat and position, a row at some epochs
    drawings: list[Row | None]  # for each position, the first repeat's fitted function
    audit: Row | None = None  # the verdict and all else that an audit adds to the summary
    controls: Sequence["Curve"] = ()  # an audit's lines; `settings` name the control and the line
    baselines: Mapping[str, list[Row]] = field(default_factory=dict)  # each repeat's test risks
    # Whether rows are dealt at `random`, each repeat `redraws_test` rows, and it `has_scorer`.
    context: Mapping[str, bool] = field(default_factory=lambda: defaultdict(bool))

    @property
    def name(self) -> str:
        return curve_name(self.arm, self.settings)

    @property
    def positions(self) -> list[float]:
        return [row["position"] for row in self.repeats[0]]

    @property
    def along(self) -> tuple[str, ...]:
        """Curves that are equal in this can share a horizontal axis."""
        return self.axis, *(self.labels or ())

    def refined(self) -> "Curve":
        """With any sizes that an audit has added near the threshold, but without measures."""
        finer = [line for line in self.controls if line.settings["control"] == FINER_GRID]
        return (
            replace(
                finer[0], settings=self.settings, baselines=self.baselines, context=self.context
            )
            if finer
            else self
        )

    def risk(self, split: str) -> str:
        return risk_column(self.loss, split)

    def has(self, column: str) -> bool:
        return any(row.get(column) is not None for rows in self.repeats for row in rows)

    def values(self, column: str) -> Floats:
        """(repeats, positions), with NaN for no value and the worst risk for a diverged fit."""
        values = np.array([[row.get(column) for row in rows] for rows in self.repeats], dtype=float)
        for endings, worst in _WORST.items():
            if column.endswith(endings) and self.has(column):
                values[np.isnan(values) & self.diverged()] = worst
        return values

    def diverged(self) -> Array:
        return np.array([[row["status"] == "diverged" for row in rows] for rows in self.repeats])

    def centre(self, column: str) -> Floats:
        return average(self.values(column), column)

    def baseline(self, name: str, column: str) -> Floats:
        """For each repeat, NaN where there is no value."""
        return np.array([row.get(column) for row in self.baselines[name]], dtype=float)

    def band(self, column: str) -> tuple[Floats, Floats]:
        """The 10th to 90th percentile, widened to the nearest repeats: up to ten, their range."""
        values = self.values(column)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return (
                np.nanquantile(values, 0.1, axis=0, method="lower"),
                np.nanquantile(values, 0.9, axis=0, method="higher"),
            )


def average(values: Floats, column: str) -> Floats:
    """Over repeats: the median, since risks near a peak are heavy-tailed; for rates, the mean."""
    is_rate = column.endswith("_error") or "_recall_" in column
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        centre: Floats = (np.nanmean if is_rate else np.nanmedian)(values, axis=0)
    return centre


def all_rows(curves: Iterable[Curve]) -> list[Row]:
    rows = (row for curve in curves for repeat in curve.repeats for row in repeat)
    return [row for row in rows if row["status"] != NOT_ASKED]


def risk_column(loss: str | None, split: str) -> str:
    """The column to judge by: the loss trained on, unless that changes along the curve."""
    return f"{split}_mse" if loss in (None, "squared") else f"{split}_loss"


def curve_name(arm: str, settings: Mapping[str, Any]) -> str:
    return ", ".join([arm, *(f"{key} = {value}" for key, value in settings.items())])


def assemble_curves(
    layout: Mapping[str, Any],
    records: Mapping[tuple[str, str], Row],
    failures: Mapping[str, str],
    audits: Sequence[Row] = (),
) -> list[Curve]:
    named = dict(layout["records"])
    drawing = named.pop("fitted_curve", "")
    measures: Sequence[str] = (FIT, *named.values())

    def row(arm: str, repeat: int, step: Row) -> Row:
        key = step["keys"][repeat]
        found = [records[key, measure] for measure in measures if (key, measure) in records]
        values = {column: value for record in found for column, value in record.items()}
        if len(found) < len(measures):
            status = "failed" if key in failures else "pending" if key else NOT_ASKED
            values |= {"failure": failures[key]} if key in failures else {}
        else:
            finite = all(math.isfinite(values[each]) for each in _DIVERGING if each in values)
            status = "ok" if finite else "diverged"
            if not finite:  # it is wrong before and after any change, which is no stability
                values = dict.fromkeys(values, math.nan) | found[0]
        row = {
            "arm": arm,
            "repeat": repeat,
            **step["place"],
            "status": status,
            **step["sizes"],
            **values,
        }
        return row | criteria_and_bounds(row, layout["study"].get("delta"))

    def learning(key: str) -> list[Row]:
        return records[key, LEARNING]["rows"] if (key, LEARNING) in records else []

    curves = []
    for curve, audit, context in zip_longest(layout["curves"], audits, layout.get("contexts", ())):
        if context:
            keys = context["baselines"].items()
            fits = {name: [records.get((key, FIT), {}) for key in each] for name, each in keys}
            curve = curve | context | {"baselines": fits}
        steps = curve["steps"]
        lines = {"study": {}, "records": {}, "curves": audit["controls"] if audit else []}
        repeats = range(len(steps[0]["keys"]))
        curves.append(
            Curve(
                **{key: value for key, value in curve.items() if key != "steps"},
                repeats=[[row(curve["arm"], repeat, step) for step in steps] for repeat in repeats],
                drawings=[records.get((step["keys"][0], drawing)) for step in steps],
                learning=[[learning(step["keys"][repeat]) for step in steps] for repeat in repeats],
                audit=audit and audit["found"],
                controls=assemble_curves(lines, records, failures),
            )
        )
    return curves
