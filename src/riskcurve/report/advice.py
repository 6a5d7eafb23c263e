"""The recommended model beside its baselines, in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

from riskcurve.analysis.curve import Curve, curve_name
from riskcurve.analysis.recommendation import recommend, recommended_pick, score_column
from riskcurve.auditing.phrases import column_text, figures, listed, size_text


def advice(curves: Sequence[Curve]) -> list[str]:
    """Sentences for a study that has baselines."""
    if not any(curve.baselines for curve in curves):
        return []
    found, column = recommend(curves), score_column(curves[0])
    if (baselines := found["baselines"]) is None or recommended_pick(curves) is None:
        return []

    def score(value: float) -> str:
        return f"{value:.1%}" if column == "test_error" else figures(value)

    name = f"test loss ({curves[0].loss})" if column == "test_loss" else column_text(column)
    beside = listed([f"{score(value)} for the {kind} model" for kind, value in baselines.items()])
    if (pick := found["recommended"]) is None:
        return [
            f"No model of this sweep beats the trivial one by more than noise. "
            f"The {name} is {beside}."
        ]
    sentences = [
        f"Recommended: {_where(pick, curves)}, picked by "
        f"{'leave-one-out' if pick['criterion'] == 'loo' else 'validation'}. "
        f"Its {name} is {score(pick['score'])}, against {beside}."
    ]
    if not pick.get("beats_linear", True):
        wins = baselines["linear"] <= pick["score"]
        sentences.append(
            "The linear model does as well or better, and is simpler."
            if wins
            else "It does not beat the linear model by more than noise."
        )
    if pick["best_is_largest"]:
        sentences.append("The largest size is the best one, so a larger model does no harm.")
    if "recall" in pick:
        recalls = listed(
            [f"{share:.0%} of class {label}" for label, share in pick["recall"].items()]
        )
        sentences.append(f"The classes are imbalanced: it finds {recalls}.")
    return sentences


def _where(pick: Mapping[str, Any], curves: Sequence[Curve]) -> str:
    name = curve_name(pick["arm"], pick.get("settings", {}))
    curve = next(each for each in curves if each.name == name)
    position = curve.labels[pick["position"]] if curve.labels else size_text(pick["position"])
    return f"{curve.axis} = {position}" + f" ({name})" * (len(curves) > 1)
