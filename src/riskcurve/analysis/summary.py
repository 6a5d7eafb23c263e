"""The summary of a run, as `summary.json` holds it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from riskcurve.analysis.claims import check_claims
from riskcurve.analysis.curve import Curve
from riskcurve.analysis.limits import extrapolate
from riskcurve.analysis.peaks import candidate_peak, measured_threshold
from riskcurve.analysis.selection import CRITERIA, selected_index


def summarise(
    study: Mapping[str, Any], notes: Sequence[str], curves: Sequence[Curve]
) -> dict[str, Any]:
    arms: dict[str, Any] = {}
    for curve in curves:
        found = describe(curve, study)
        if curve.settings:
            arm = arms.setdefault(curve.arm, {"curves": []})
            arm["curves"].append({"settings": curve.settings, **found})
        else:
            arms[curve.arm] = found
    statuses = Counter(row["status"] for curve in curves for rows in curve.repeats for row in rows)
    return {
        "title": study["title"],
        "notes": list(notes),
        "points": dict(statuses),
        "arms": arms,
        "claims": check_claims(study.get("claims", []), curves),
    }


def describe(curve: Curve, study: Mapping[str, Any]) -> dict[str, Any]:
    picks = {
        criterion: selected_index(curve, criterion)
        for criterion in CRITERIA
        if criterion == "validation" or criterion in study["measures"]
    }
    found: dict[str, Any] = {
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
    if "extrapolation" in study:
        law = extrapolate(curve, study["extrapolation"])
        found["extrapolation"] = law and law._asdict()
    return found
