"""Did a change of rules between two stages make a descent?"""

import math

import numpy as np

from riskcurve.analysis.intervals import Differences
from riskcurve.analysis.peak_test import MARGIN
from riskcurve.auditing.case import MOVED, THROUGHOUT, TOGGLED, Case
from riskcurve.auditing.lines import Stop
from riskcurve.auditing.phrases import (
    change_text,
    column_text,
    figures,
    interval_text,
    listed,
    size_text,
)
from riskcurve.auditing.probe import Probe
from riskcurve.auditing.search import compare

STEPS_MOVED = 2


def examine(case: Case, last: float, first: float) -> tuple[bool, list[str]]:
    """Whether the drop from one stage's `last` size to the next's `first` is an artefact.

    It is if the rules differ in risk at both sizes, neither gives half the drop by itself, and the
    drop follows the boundary. The sentences say so, or that the rules only deepen a drop.
    """
    before, after = case.line.stops[last], case.line.stops[first]
    differing = case.line.differences(before, after)
    comparable = differing and (before.key == after.key or differing != ["family"])
    if not (comparable and _drop(case, case.main, last, first, case.repeats) > MARGIN):
        return False, []
    old, new = case.throughout(before), case.throughout(after)
    if not (
        compare(case, (old, first), (case.main, first)).higher
        and compare(case, (case.main, last), (new, last)).higher
        and (drop := compare(case, (case.main, last), (case.main, first))).higher
    ):
        case.note(THROUGHOUT, f"The change of rules after {case.at(last)} makes no clear drop.")
        return False, []
    uniform = [_drop(case, each, last, first, case.first_repeats) for each in (old, new)]
    changes = [change_text(math.exp(each)) for each in uniform]
    text = (
        f"Where the rules change, the {column_text(case.loss)} is {figures(drop.ratio.ratio)} "
        f"times as high at {case.at(last)} as at {size_text(first)} {interval_text(drop.ratio)}; "
        f"with the earlier rules throughout it {changes[0]} there, and with the later ones it "
        f"{changes[1]}"
    )
    numbers = {"between": [last, first], "drop": drop.ratio._asdict()}
    numbers["drops_throughout"] = np.exp(uniform).tolist()
    if max(uniform) > math.log(drop.ratio.ratio) / 2:
        text += ", so the change of rules only deepens a descent that happens anyway."
        return False, [case.note(THROUGHOUT, text, **numbers)]
    sentences = [case.note(THROUGHOUT, f"{text}.", **numbers)]
    if (moved := _move(case, last, first)) is None:
        return False, sentences
    return True, [*sentences, f"{moved} {blame(case, before, after, last)}".strip()]


def blame(case: Case, high: Stop, low: Stop, position: float) -> str:
    """Which of the settings in which two stages differ raises the risk at `position` by itself."""
    differing, line = case.line.differences(high, low), case.line
    if len(differing) == 1:
        return case.note(TOGGLED, f"Only {differing[0]} changes.", responsible=differing)
    base, gaps, responsible = case.throughout(low), {}, []
    with case.aside(TOGGLED, "which setting is responsible"):
        whole = compare(case, (case.throughout(high), position), (base, position)).ratio.ratio
        for key in differing:
            value = high.setup.setting(key)
            toggled = base.line.with_settings(f"{key} = {value} alone", {key: value})
            with case.aside(TOGGLED, f"what {key} does alone"):
                probe = case.probe(TOGGLED, toggled)
                gap = compare(case, (probe, position), (base, position), math.log(whole) / 2)
                gaps[key] = gap.ratio
                responsible += [key] * bool(gap.higher)
        case.probe(TOGGLED, line.throughout(low)).measure([position], range(case.first_repeats))
    if not gaps:
        return ""
    each = listed([f"{key} {figures(gap.ratio)}" for key, gap in gaps.items()])
    verb = "is responsible" if len(responsible) == 1 else "are each enough"
    who = f"{listed(responsible)} {verb}" if responsible else "none is shown to be enough alone"
    text = (
        f"Of the settings that change, {who}: together they multiply the risk at "
        f"{case.at(position)} by {figures(whole)}, and alone by: {each}."
    )
    alone = {key: gap._asdict() for key, gap in gaps.items()}
    return case.note(TOGGLED, text, responsible=responsible, alone=alone)


def _drop(case: Case, probe: Probe, last: float, first: float, repeats: int) -> float:
    probe.measure([last, first], range(repeats))
    logs = probe.logs(case.loss, [last, first], repeats)
    return float(Differences.of(logs[:, :1] - logs[:, 1:]).centre[0])


def _move(case: Case, last: float, first: float) -> str | None:
    """The sentence that the drop follows its boundary, later or else earlier, if it does."""
    line = case.line
    before, after = line.stops[last], line.stops[first]
    both = line.stretch(last) + line.stretch(first)
    sizes = [each for each in both if each in line.grid or each in (last, first)]
    here = sizes.index(last)
    for there in (min(here + STEPS_MOVED, len(sizes) - 2), max(here - STEPS_MOVED, 0)):
        if there == here:
            continue
        cut, beyond = sizes[there : there + 2]
        rules = {each: before if each <= cut else after for each in both}
        moved = line.mapped(
            f"the boundary after {size_text(cut)}",
            lambda at, stop, rules=rules: line.under(rules[at], stop) if at in rules else stop,  # type: ignore[misc]
        )
        probe = case.probe(MOVED, moved)
        probe.measure([last, first, cut, beyond], range(case.first_repeats))
        drop = compare(case, (probe, cut), (probe, beyond))
        text = f"With the boundary moved to {case.at(cut)}, "
        numbers = {"between": [cut, beyond], "drop": drop.ratio._asdict()}
        if drop.higher:
            text += f"the drop moves there ({figures(drop.ratio.ratio)} times)."
            return case.note(MOVED, text, **numbers)
        case.note(MOVED, f"{text}no drop is shown there.", **numbers)
    return None
