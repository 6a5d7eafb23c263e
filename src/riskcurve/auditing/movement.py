"""Does a peak move with the training size, as one that comes from interpolation must?"""

import math

from riskcurve.analysis.peak_test import MARGIN
from riskcurve.auditing.case import RESIZED, Case
from riskcurve.auditing.findings import Peak
from riskcurve.auditing.lab import UndecidedError
from riskcurve.auditing.lines import Line
from riskcurve.auditing.phrases import figures
from riskcurve.auditing.probe import Probe
from riskcurve.auditing.search import compare, find_peak
from riskcurve.data.splits import rows_to_train_on
from riskcurve.study.grids import size_reaching

FACTORS = (0.5, 2)  # doubling is for a peak so early that half of it leaves no room
APART = MARGIN / 2  # in log risk, between the old peak's place and the new one's
POWERS = (0.5, 1, 1.5)  # of that factor, by which the peak may move


def moves(case: Case, probe: Probe, peak: Peak) -> tuple[bool, str]:
    """It moves if the changed line peaks elsewhere, at a size where this one is clearly lower."""
    if not (case.curve.is_capacity and probe.line.is_size):
        text = (
            f"Along {case.curve.axis} the model keeps its size, so this is no interpolation peak."
        )
        return False, case.note(RESIZED, text)
    changed, window = _changed(case, probe.line, peak)
    start, found = (
        f"With {changed.line.name}",
        find_peak(case, changed, window, columns=[peak.column]),
    )
    if found is None:  # not where counting puts it, so look at every size up to where it was
        window = [each for each in changed.line.positions if each <= max(window[-1], peak.right)]
        found = find_peak(case, changed, window, columns=[peak.column])
    if found is None:
        text = f"{start} no peak is left at {case.at(*window)}, so it is not shown to move."
        return False, case.note(RESIZED, text)
    old, new = peak.position, probe.add_size(found.position)
    away = old != new and (
        compare(case, (changed, new), (changed, old), APART, peak.column).higher
        and compare(case, (probe, old), (probe, new), APART, peak.column).higher
    )
    if away is None:
        raise UndecidedError(
            f"{changed.line.name} gives a peak at {case.at(new)}, too close to tell from the "
            "first; a study with arms of very different training sizes would tell"
        )
    text = f"{start} it does not move: the peak is then at {case.at(new)}."
    if away:
        text = (
            f"{start} the peak moves to {case.at(new)}, where it is {figures(found.height.ratio)} "
            "times as high as on either side, so it belongs to the model and the data."
        )
    return away, case.note(RESIZED, text, moves=away, **found.as_table())


def _changed(case: Case, line: Line, peak: Peak) -> tuple[Probe, list[float]]:
    """The line with its other size changed, and the positions among which its peak should be."""
    for factor in FACTORS:
        if (scaled := _scale(line, peak.position, factor)) is None:
            continue
        changed, ratio = scaled
        foot = peak.left if factor < 1 else min(peak.right, 4 * peak.position)
        window = {peak.position}
        for position, power in ((foot, 1), *((peak.position, each) for each in POWERS)):
            changed, added = changed.with_size(_scaled_position(line, position, ratio**power))
            window.add(added)
        expected = round(_scaled_position(line, peak.position, ratio))
        if min(window) < expected < max(window):
            return case.probe(RESIZED, changed), sorted(window)
    raise UndecidedError(
        f"the peak at {case.at(peak.position)} cannot be moved by halving or doubling a size; "
        "a study with more training rows and a finite capacity would tell its kind"
    )


def _scale(line: Line, position: float, factor: float) -> tuple[Line, float] | None:
    """The line with about `factor` times the training rows, or the parameters; and the ratio."""
    data, shape, model = line.stops[position].setup
    if line.axis != "train_size":
        rows = int(factor * shape.train)
        if not 2 <= rows <= rows_to_train_on(line.datasets[data], shape):
            return None
        name = f"{rows:,} training rows in place of {shape.train:,}"
        return line.with_settings(name, {"train_size": rows}), rows / shape.train
    if math.isinf(n_params := model.n_params(shape)) or not model.capacities:
        return None
    key = model.capacities[0]
    value = size_reaching(round(factor * n_params), model, key, shape)
    changed = line.with_settings(f"{key} = {value}", {key: value})
    return changed, changed.stops[position].setup.setting("n_params") / n_params


def _scaled_position(line: Line, position: float, ratio: float) -> float:
    """Where the parameters, or on their own axis the training rows, are `ratio` times as many."""
    if line.axis in ("train_size", "n_params"):
        return ratio * position
    _, key, (_, shape, model) = line.stops[line.with_size(position)[1]]
    return size_reaching(round(ratio * model.n_params(shape)), model, key, shape)
