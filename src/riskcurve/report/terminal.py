"""What the command line prints."""

import math
from collections import Counter
from collections.abc import Sequence

from riskcurve.analysis.curve import Curve
from riskcurve.analysis.summary import describe
from riskcurve.report.exports import all_rows

MOST_CURVES = 12
MOST_FAILURES = 5


def summary_text(title: str, notes: Sequence[str], curves: Sequence[Curve]) -> str:
    blocks = [title] if title else []
    blocks += [_curve_text(curve) for curve in curves[:MOST_CURVES]]
    if len(curves) > MOST_CURVES:
        blocks.append(f"{len(curves) - MOST_CURVES} more curves are in summary.json.")
    statuses = Counter(row["status"] for row in all_rows(curves))
    remarks = [f"Note: {note}" for note in notes]
    remarks += [
        f"{count} of {statuses.total()} points: {status}"
        for status, count in statuses.items()
        if status != "ok"
    ]
    if remarks:
        blocks.append("\n".join(remarks))
    return printable("\n\n".join(blocks))


def failures_text(curves: Sequence[Curve]) -> str:
    lines = [
        f"{curve.name}, {_at(curve, row['position'])}, repeat {row['repeat']} failed: "
        + row["failure"]
        for curve in curves
        for row in all_rows([curve])
        if row["status"] == "failed"
    ]
    more = [f"{len(lines) - MOST_FAILURES} more are in results.csv."] * (len(lines) > MOST_FAILURES)
    return printable("\n".join(lines[:MOST_FAILURES] + more))


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(each if each.isprintable() or each == "\n" else " " for each in text)


def number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:g}"


def _curve_text(curve: Curve) -> str:
    found, lines = describe(curve), {}
    if (counted := curve.expected_threshold) is not None:
        measured = "not reached" if found["threshold"] is None else _at(curve, found["threshold"])
        lines["threshold"] = f"{measured} (by counting: {number(counted)})"
    lines["candidate peak"] = _scored(curve, found["peak"])
    for criterion, position in found["selected"].items():
        lines[f"{criterion} picks"] = _scored(curve, position)
    return "\n".join([curve.name, *(f"  {name:<18}{text}" for name, text in lines.items())])


def _at(curve: Curve, position: float) -> str:
    return f"{curve.axis} = {curve.labels[int(position)] if curve.labels else number(position)}"


def _scored(curve: Curve, position: float | None) -> str:
    if position is None:
        return "none"
    index = curve.positions.index(position)
    mse, error = (curve.centre(column)[index] for column in ("test_mse", "test_error"))
    rate = "" if math.isnan(error) else f", error {error:.1%}"
    return f"{_at(curve, position)} (test mse {mse:.3g}{rate})"
