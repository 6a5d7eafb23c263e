"""One curve's results, and their centre and spread over repeats."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskcurve.arrays import Floats
from riskcurve.measures import FIT

Row = dict[str, Any]
_RISKS = ("_mse", "_loss")


@dataclass(frozen=True)
class Curve:
    arm: str
    settings: dict[str, Any]  # the values of further swept keys
    axis: str
    labels: list[str] | None  # for an axis that is not numbers
    expected_threshold: int | None
    repeats: list[list[Row]]  # for each repeat, a row at each position

    @property
    def name(self) -> str:
        return curve_name(self.arm, self.settings)

    @property
    def positions(self) -> list[float]:
        return [row["position"] for row in self.repeats[0]]

    def has(self, column: str) -> bool:
        return any(row.get(column) is not None for rows in self.repeats for row in rows)

    def values(self, column: str) -> Floats:
        """(repeats, positions), with NaN for no value and infinity for a diverged risk."""
        values = np.array([[row.get(column) for row in rows] for rows in self.repeats], dtype=float)
        if column.endswith(_RISKS) and self.has(column):
            diverged = [[row["status"] == "diverged" for row in rows] for rows in self.repeats]
            values[np.isnan(values) & diverged] = np.inf
        return values

    def centre(self, column: str) -> Floats:
        """The median, since risks near a peak are heavy-tailed; for error rates, the mean."""
        average = np.nanmean if column.endswith("_error") else np.nanmedian
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            centre: Floats = average(self.values(column), axis=0)
        return centre

    def band(self, column: str) -> tuple[Floats, Floats]:
        """The 10th to 90th percentile, widened to the nearest repeats: up to ten, their range."""
        values = self.values(column)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            return (
                np.nanquantile(values, 0.1, axis=0, method="lower"),
                np.nanquantile(values, 0.9, axis=0, method="higher"),
            )


def curve_name(arm: str, settings: Mapping[str, Any]) -> str:
    return ", ".join([arm, *(f"{key} = {value}" for key, value in settings.items())])


def assemble_curves(
    layout: Mapping[str, Any], records: Mapping[tuple[str, str], Row], failures: Mapping[str, str]
) -> list[Curve]:
    measures: Sequence[str] = (FIT, *layout["study"]["measures"])

    def row(arm: str, repeat: int, step: Row) -> Row:
        key = step["keys"][repeat]
        found = [records[key, measure] for measure in measures if (key, measure) in records]
        values = {column: value for record in found for column, value in record.items()}
        if len(found) < len(measures):
            status = "failed" if key in failures else "pending"
            values |= {"failure": failures[key]} if key in failures else {}
        else:
            finite = all(math.isfinite(values[f"{split}_mse"]) for split in ("train", "test"))
            status = "ok" if finite else "diverged"
        return {
            "arm": arm,
            "repeat": repeat,
            **step["place"],
            "status": status,
            **step["sizes"],
            **values,
        }

    return [
        Curve(
            **{key: value for key, value in curve.items() if key != "steps"},
            repeats=[
                [row(curve["arm"], repeat, step) for step in curve["steps"]]
                for repeat in range(layout["study"]["repeats"])
            ],
        )
        for curve in layout["curves"]
    ]
