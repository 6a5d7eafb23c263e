"""What a study can measure beside the risks. Each measure is a `Measure`, registered here."""

from collections.abc import Mapping, Sequence
from typing import Any

from riskcurve.errors import InputError, unknown
from riskcurve.measures.bias_variance import BiasVariance
from riskcurve.measures.effective_params import EffectiveParams
from riskcurve.measures.fitted_curve import FittedCurve
from riskcurve.measures.loo import LeaveOneOut
from riskcurve.measures.measure import Measure
from riskcurve.measures.rademacher import Rademacher
from riskcurve.measures.stability import Stability

MEASURES: dict[str, type[Measure]] = {
    "loo": LeaveOneOut,
    "stability": Stability,
    "rademacher": Rademacher,
    "bias_variance": BiasVariance,
    "effective_params": EffectiveParams,
    "fitted_curve": FittedCurve,
}

# The names of the records that no study has to ask for.
FIT = "fit"
LEARNING = "learning"  # the risks along the way, from a family that trains in epochs
STATE = "state of "  # before a record's name: the arrays that a later point starts from


def parse_measures(entries: Sequence[str | Mapping[str, Any]]) -> list[Measure]:
    """Each entry is a name, or a table with a name and options."""
    measures: dict[str, Measure] = {}
    for entry in entries:
        table = {"name": entry} if isinstance(entry, str) else entry
        name = str(table.get("name", ""))
        if name not in MEASURES:
            raise InputError(f"measures: {unknown('measure', name, MEASURES)}")
        if name in measures:
            raise InputError(f"measures: {name!r} is given twice")
        measures[name] = MEASURES[name].parse(table, f"measures.{name}")
    return list(measures.values())
