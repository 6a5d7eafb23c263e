"""The trivial and the linear model on a curve's own rows, as ordinary points."""

from riskcurve.data.sizes import split_shape
from riskcurve.data.sources import Datasets
from riskcurve.families.baseline import KINDS, Baseline
from riskcurve.study.points import PlannedCurve, Point


def baseline_points(
    curve: PlannedCurve, datasets: Datasets, wanted: bool | None
) -> dict[str, list[Point]]:
    """For each baseline, a point for each repeat. By default only tables have them."""
    points = curve.steps[-1].points  # along the training size, the most rows
    data = points[0].data
    if not (datasets.is_table(data) if wanted is None else wanted):
        return {}
    if data.prepare is not True:
        data = data.model_copy(update={"prepare": True, "scale": datasets.is_table(data)})
    shape = split_shape(datasets[data], data)
    models = {kind: Baseline(family="baseline", kind=kind) for kind in KINDS}
    return {
        kind: [Point(data, shape, model, each.seed, each.repeat) for each in points]
        for kind, model in models.items()
    }
