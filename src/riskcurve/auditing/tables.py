"""Curves that were trained elsewhere: their records, and the peak test on the repeats given."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riskcurve.analysis.intervals import log_risks
from riskcurve.analysis.peak_test import ALPHA, LEAST_FRESH, confirm, survey
from riskcurve.arrays import Floats
from riskcurve.auditing.audit import check_size
from riskcurve.auditing.findings import Peak, absence_sentences, usable_positions
from riskcurve.auditing.lab import UndecidedError
from riskcurve.auditing.phrases import counted, figures, sizes_text
from riskcurve.errors import InputError, unknown
from riskcurve.measures import FIT
from riskcurve.runner.store import Store
from riskcurve.study.spec import MAIN_ARM

NO_CONTROLS = "No control was run, so the cause of any peak is not known."


class Columns(NamedTuple):
    size: str
    repeat: str
    risk: str
    arm: str | None


def read_curves(table: Any, columns: Columns) -> dict[str, pd.DataFrame]:
    """For each arm, its risks by repeat (rows) and size (columns)."""
    try:
        frame = pd.DataFrame(table).dropna(how="all")
    except (TypeError, ValueError):
        raise InputError(
            f"the table must be a data frame, such as pandas.read_csv(...), not {table!r:.60}"
        ) from None
    size, repeat, risk = (_column(frame, name) for name in columns[:3])
    has_arms = columns.arm or "arm" in map(_folded, frame.columns)
    arms = _column(frame, columns.arm or "arm") if has_arms else MAIN_ARM
    rows = pd.DataFrame(
        {"arm": arms, "size": _numbers(size), "repeat": repeat, "risk": _numbers(risk)}
    )
    for name in ("arm", "size", "repeat"):
        if rows[name].isna().any():
            raise InputError(f"the table has a row without its {name}")
    if not np.isfinite(rows.risk).any():
        raise InputError(f"column {risk.name!r} holds no finite risk")
    return {
        str(arm): _pivot(each, str(arm))
        for arm, each in rows.groupby("arm", sort=False, observed=True)
    }


def fill_store(store: Store, curves: dict[str, pd.DataFrame], title: str, columns: Columns) -> None:
    layouts, audits, axis, loss = [], [], str(columns.size), str(columns.risk)
    for arm, risks in curves.items():
        positions = [int(each) if float(each).is_integer() else each for each in risks.columns]
        steps, values = [], risks.to_numpy(dtype=float)
        for position, column in zip(positions, values.T.tolist(), strict=True):
            # The value is part of the key, so a changed table never meets an old record.
            keys = [None if np.isnan(risk) else f"table {risk!r}" for risk in column]
            fits = {key: {"test_loss": risk} for key, risk in zip(keys, column, strict=True) if key}
            store.add({key: {FIT: fit} for key, fit in fits.items()})
            steps.append({"place": {"stage": 0, "position": position}, "sizes": {}, "keys": keys})
        fixed: dict[str, Any] = {
            "settings": {},
            "labels": None,
            "is_capacity": False,
            "expected_threshold": None,
        }
        layouts.append({"arm": arm, "axis": axis, "loss": loss, **fixed, "steps": steps})
        audits.append({"found": _test(values, positions, axis, loss), "controls": []})
    layout = {"study": {"title": title}, "data": {}, "records": {}, "notes": [], "curves": layouts}
    store.add_layout(layout)
    store.add_audits(layout, audits)


def _test(risks: Floats, positions: list[float], axis: str, risk: str) -> dict[str, Any]:
    try:
        peak, sentences = _decide(risks, positions, axis, risk)
        verdict = "peak" if peak else "no_peak"
    except UndecidedError as reason:
        peak, verdict = None, "inconclusive"
        sentences = [f"It is not settled whether there is a peak: {reason}."]
    sentences.append(NO_CONTROLS)
    return {
        "peak": peak and peak.position,
        "peak_test": peak and peak.as_table(),
        "verdict": verdict,
        "explanation": " ".join(sentences),
        "evidence": [{"control": None, "text": sentence} for sentence in sentences],
    }


def _decide(
    risks: Floats, given: list[float], axis: str, risk: str
) -> tuple[Peak | None, list[str]]:
    """The last five repeats, or half if that is more, test the others' candidate."""
    positions, gap = usable_positions(axis, given, risks)
    risks = np.where(np.isfinite(risks), risks, np.nan)[:, np.isin(given, positions)]
    logs, tops = (
        log_risks(risks, risks[risks > 0].min(initial=1e300) / 2),
        range(1, len(positions) - 1),
    )
    known = np.isfinite(logs).sum(axis=1)
    logs = logs[np.argsort(known, kind="stable")][(known == 0).sum() :]  # the fullest come last
    held_out = max(LEAST_FRESH, len(logs) // 2)
    if len(logs) > held_out and (bump := survey(logs[:-held_out], tops, ALPHA).candidate):
        confirmed, height = confirm(logs[-held_out:], bump, ALPHA)
        if confirmed:
            left, top, right = (positions[index] for index in bump.indices)
            peak = Peak(left, top, right, "test_loss", height, ["loss"])
            return peak, [peak.sentence(axis, risk, False, "held-out repeat")]
    bump, doubts = survey(logs, tops, ALPHA)
    if not doubts:
        if gap:
            raise gap
        return None, absence_sentences(axis, risk, positions, risks)
    have = counted(len(logs), "distinct repeat")
    where = sizes_text(axis, [positions[top] for top in ([bump.indices[1]] if bump else doubts)])
    if bump and len(logs) <= held_out:
        raise UndecidedError(
            f"a candidate at {where} is {figures(np.exp(bump.height))} times as high as on either "
            f"side, but {have} cannot both find it and confirm it on five others; "
            f"add at least {counted(held_out + 1 - len(logs), 'more repeat')}"
        )
    raise UndecidedError(
        f"one at {where} is neither confirmed nor excluded by {have}; more repeats would tell"
    )


def _folded(name: object) -> str:
    return str(name).strip().casefold()


def _column(frame: pd.DataFrame, name: str) -> pd.Series:
    names = list(frame.columns)
    found = [index for index, each in enumerate(names) if each == name]
    found = found or [index for index, each in enumerate(names) if _folded(each) == _folded(name)]
    if len(found) > 1:
        raise InputError(f"the table has several columns named {name!r}")
    if not found:
        raise InputError(
            f"{unknown('column', name, map(str, names))} "
            "(the keywords size, repeat, risk and arm name the table's columns)"
        )
    return frame.iloc[:, found[0]]


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if (bad := (numbers.isna() & column.notna()) | (numbers < 0)).any():
        raise InputError(
            f"column {column.name!r} must hold numbers from 0, not {column[bad].tolist()[0]!r}"
        )
    return numbers


def _pivot(rows: pd.DataFrame, arm: str) -> pd.DataFrame:
    if len(twice := rows[rows.duplicated(["size", "repeat"])]):
        first = twice.iloc[0]
        raise InputError(
            f"arm {arm!r} has two rows for size {first['size']:g} and repeat {first['repeat']}; "
            "name the column that tells them apart as arm=..."
        )
    # Where every run has a seed of its own there is nothing to pair, and any order will do.
    order = (
        rows.groupby("size").cumcount()
        if rows.repeat.is_unique
        else rows.repeat.factorize(sort=True)[0]
    )
    check_size(rows["size"].nunique(), order.max() + 1)
    return rows.assign(repeat=order).pivot(index="repeat", columns="size", values="risk")
