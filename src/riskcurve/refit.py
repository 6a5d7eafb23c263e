"""Turning a point of a sweep back into a fitted scikit-learn estimator."""

from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import has_fit_parameter

from riskcurve.arrays import Array
from riskcurve.data.dataset import Dataset
from riskcurve.data.sources import Datasets
from riskcurve.data.splits import Split, draw_splits
from riskcurve.study.points import Point


def refit(point: Point, datasets: Datasets) -> Any:
    """Fit the point on its own training rows, after each point that it grew from."""
    lineage = [point]
    while parent := lineage[-1].parent:
        lineage.append(parent)
    estimator = resolve_name(point.model.estimator)()
    for each in reversed(lineage):
        dataset = datasets[each.data]
        settings = each.model.__dict__ | {"task": dataset.task, "random_state": each.model_seed}
        estimator.set_params(**{key: settings[key] for key in estimator.get_params()})
        splits = draw_splits(dataset, each.data, each.seed, each.repeat)
        watched = {}
        if has_fit_parameter(estimator, "X_val") and estimator.stop == "validation":
            watched = {"X_val": splits.validation.X, "y_val": _targets(splits.validation, dataset)}
        estimator.fit(splits.train.X, _targets(splits.train, dataset), **watched)
    steps = [FunctionTransformer(datasets.basis)] if datasets.basis else []
    if point.data.scale:
        raw = point.data.model_copy(update={"scale": False})
        X = draw_splits(datasets[raw], raw, point.seed, point.repeat).train.X
        steps.append(StandardScaler().fit(X))
    return make_pipeline(*steps, estimator) if steps else estimator


def _targets(split: Split, dataset: Dataset) -> Array:
    if dataset.classes is not None:
        labels: Array = dataset.classes[split.labels]
        return labels
    return np.squeeze(split.Y, 1) if split.Y.shape[1] == 1 else split.Y
