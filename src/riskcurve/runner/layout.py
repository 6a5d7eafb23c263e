"""A layout places stored records on a study's curves, so results open without its data or code."""

from collections.abc import Mapping, Sequence
from typing import Any

from riskcurve.study.expand import setting_of
from riskcurve.study.points import PlannedCurve, Point
from riskcurve.study.spec import Study


def make_layout(
    study: Study,
    curves: Sequence[PlannedCurve],
    keys: Mapping[Point, str],
    notes: Sequence[str],
    data_hashes: Mapping[str, str],
) -> dict[str, Any]:
    swept = list(dict.fromkeys(key for curve in curves for key in curve.steps[0].swept))
    return {
        "study": study.to_table(),
        "data": dict(data_hashes),
        "records": {measure.name: measure.record for measure in study.parsed_measures},
        "notes": list(notes),
        "curves": [_curve(curve, swept, keys) for curve in curves],
    }


def _curve(curve: PlannedCurve, swept: list[str], keys: Mapping[Point, str]) -> dict[str, Any]:
    steps = []
    for step in curve.steps:
        point = step.points[0]
        columns = {"stage": step.stage, "position": step.position}
        columns |= {key: setting_of(key, point.data, point.shape, point.model) for key in swept}
        columns |= step.swept
        sizes: dict[str, float] = {"n_train": point.shape.train, "n_test": point.shape.test}
        sizes["n_params"] = point.model.n_params(point.shape)
        steps.append(
            {"place": columns, "sizes": sizes, "keys": [keys[each] for each in step.points]}
        )
    return {
        "arm": curve.arm,
        "settings": curve.settings,
        "axis": curve.axis,
        "labels": curve.labels,
        "is_capacity": curve.is_capacity,
        "expected_threshold": curve.expected_threshold,
        "loss": curve.loss,
        "steps": steps,
    }
