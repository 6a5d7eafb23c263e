"""From controls to a verdict. Each control runs only if it can still change the answer."""

import numpy as np

from riskcurve.auditing import boundaries
from riskcurve.auditing.case import FRESH, KEYS, THROUGHOUT, Case
from riskcurve.auditing.findings import Peak, absence_sentences
from riskcurve.auditing.lab import UndecidedError
from riskcurve.auditing.movement import moves
from riskcurve.auditing.phrases import column_text
from riskcurve.auditing.probe import Probe
from riskcurve.auditing.search import find_peak
from riskcurve.auditing.threshold import refine
from riskcurve.errors import InputError

Verdict = tuple[str, list[str]]  # its name, and the sentences that give its reasons


def judge(case: Case) -> Verdict:
    try:
        return _judge(case)
    except (
        UndecidedError,
        InputError,
    ) as reason:  # the latter from a control that cannot be set up
        found = [each["text"] for each in case.evidence if "height" in each or "drop" in each]
        question = "what made it" if case.peak else "whether there is a peak"
        text = case.note("undecided", f"It is not settled {question}: {reason}.")
        return "inconclusive", [*found[-2:], text]


def _judge(case: Case) -> Verdict:
    if case.curve.labels:
        raise UndecidedError(f"{case.curve.axis} has no order; sweep a number, with these as arms")
    threshold = refine(case)
    positions = _usable(case)
    examined = [boundaries.examine(case, *pair) for pair in case.line.boundaries()]
    if artefacts := [sentences for is_artefact, sentences in examined if is_artefact]:
        return "protocol_artefact", artefacts[0] + _beside_an_artefact(case, positions)
    deepened = [sentence for _, sentences in examined for sentence in sentences]
    case.peak = peak = find_peak(case, case.main, positions)
    if peak is None:
        return "no_peak", (_absence(case, positions) + deepened)[:3]
    confirmed = case.note_peak(FRESH, peak, case.line)
    if peak.right in case.line.stretch(peak.left):
        uniform = case.main
        if case.line.boundaries():
            uniform = _uniform(case, peak.position)[1]
        name, why = _kind(case, uniform, peak)
    else:
        name, why = _across_stages(case, peak)
    return name, [confirmed, why, *(deepened or filter(None, [threshold]))][:3]


def _usable(case: Case) -> list[float]:
    """The positions at which most repeats have a risk."""
    positions = case.line.positions
    known = np.isfinite(case.main.values(case.loss, positions, case.repeats)).mean(axis=0) >= 0.5
    usable = [each for each, is_known in zip(positions, known, strict=True) if is_known]
    if lost := sorted(set(positions) - set(usable)):
        case.note(FRESH, f"Most fits diverged or failed at {case.at(*lost)}, which is left out.")
    if len(usable) < 3:
        raise UndecidedError("a peak needs three sizes with results; sweep more of them")
    return usable


def _absence(case: Case, positions: list[float]) -> list[str]:
    if gaps := [
        each
        for each in case.line.positions
        if positions[0] < each < positions[-1] and each not in positions
    ]:
        raise UndecidedError(
            f"a peak may hide at {case.at(*gaps)}, where most fits diverged or failed; "
            "settings under which they succeed would tell"
        )
    centre = np.nanmedian(case.main.values(case.loss, positions, case.repeats), axis=0).tolist()
    sentences = absence_sentences(case.curve.axis, column_text(case.loss), positions, centre)
    return [case.note(FRESH, sentence) for sentence in sentences]


def _kind(case: Case, probe: Probe, peak: Peak) -> tuple[str, str]:
    moved, why = moves(case, probe, peak)
    return "interpolation_peak" if moved else "peak", why


def _uniform(case: Case, position: float) -> tuple[str, Probe]:
    """The stage at this position, carried along the whole axis; and the name of that control."""
    stop = case.line.stops[position]
    if case.curve.axis == "n_params":
        return KEYS, case.probe(KEYS, case.line.key_alone(stop))
    return THROUGHOUT, case.throughout(stop)


def _across_stages(case: Case, peak: Peak) -> tuple[str, str]:
    """A peak with a boundary inside is real if one stage shows it alone, and else made there."""
    line = case.line
    crossed = [pair for pair in line.boundaries() if peak.left < pair[1] <= peak.right]
    stages = sorted([crossed[0][0], *(first for _, first in crossed)])
    stages.sort(key=lambda position: peak.position not in line.stretch(position))
    for position in stages:
        control, probe = _uniform(case, position)
        below = [each for each in probe.line.positions if each <= peak.left]
        above = [each for each in probe.line.positions if each >= peak.right]
        inside = [each for each in probe.line.positions if peak.left < each < peak.right]
        sizes = below[-1:] + inside + above[:1]
        if alone := find_peak(case, probe, sizes, columns=[peak.column]):
            case.note_peak(control, alone._replace(shows_in=peak.shows_in), probe.line)
            return _kind(case, probe, alone)
        case.note(control, f"With {probe.line.name} there is no peak at {case.at(*sizes)}.")
    high, low = (line.stops[position] for position in stages[:2])
    if len(keys := {line.stops[position].key: None for position in sorted(stages)}) > 1:
        text = (
            f"The swept key changes after {case.at(crossed[0][0])}, and neither "
            f"{' nor '.join(keys)} alone shows a peak."
        )
        return "axis_change", case.note(KEYS, text)
    text = f"The rules change after {case.at(crossed[0][0])}, and neither set alone shows a peak"
    case.note(THROUGHOUT, f"{text}.")
    return "protocol_artefact", f"{text}; {boundaries.blame(case, high, low, peak.position)}."


def _beside_an_artefact(case: Case, positions: list[float]) -> list[str]:
    """Measure the peak that the curve shows, and look for a real one under each stage's rules."""
    with case.aside(FRESH, "how high the curve peaks"):
        if peak := find_peak(case, case.main, positions, thorough=False):
            case.peak = peak
            case.note_peak(FRESH, peak, case.line)
    sentences = []
    for start in (positions[0], *(first for _, first in case.line.boundaries())):
        own = [each for each in case.line.stretch(start) if each in positions]
        control, probe = _uniform(case, start)
        # One size past each end lets a peak at the very end of a stage show.
        sizes = [each for each in probe.line.positions if own and each < own[0]][-1:] + own
        sizes += [each for each in probe.line.positions if own and each > own[-1]][:1]
        with case.aside(control, f"whether there is also a peak with {probe.line.name}"):
            if len(sizes) > 2 and (real := find_peak(case, probe, sizes, thorough=False)):
                case.note_peak(control, real, probe.line)
                moved = moves(case, probe, real)[0]
                kind = "moves with the size of the problem" if moved else "is of another kind"
                sentences.append(
                    f"There is also a real peak, at {case.at(real.position)}: it is confirmed "
                    f"with {probe.line.name}, and {kind}."
                )
    return sentences[:1]
