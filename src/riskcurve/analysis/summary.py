"""The summary of a run, as `summary.json` holds it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from riskcurve.analysis.curve import Curve
from riskcurve.analysis.peaks import candidate_peak, measured_threshold
from riskcurve.analysis.selection import CRITERIA, selected_index


def summarise(
    study: Mapping[str, Any], notes: Sequence[str], curves: Sequence[Curve]
) -> dict[str, Any]:
    arms: dict[str, Any] = {}
    for curve in curves:
        if curve.settings:
            arm = arms.setdefault(curve.arm, {"curves": []})
            arm["curves"].append({"settings": curve.settings, **describe(curve)})
        else:
            arms[curve.arm] = describe(curve)
    statuses = Counter(row["status"] for curve in curves for rows in curve.repeats for row in rows)
    return {"title": study["title"], "notes": list(notes), "points": dict(statuses), "arms": arms}


def describe(curve: Curve) -> dict[str, Any]:
    picks = {
        criterion: selected_index(curve, criterion)
        for criterion, column in CRITERIA.items()
        if criterion == "validation" or curve.has(column)
    }
    return {
        "axis": curve.axis,
        **({"labels": curve.labels} if curve.labels else {}),
        "threshold": measured_threshold(curve),
        "expected_threshold": curve.expected_threshold,
        "peak": candidate_peak(curve),
        "selected": {
            criterion: None if index is None else curve.positions[index]
            for criterion, index in picks.items()
        },
    }
