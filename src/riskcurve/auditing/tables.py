"""Curves that were trained elsewhere: their records, and the peak test on the repeats given."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from riskcurve.analysis.intervals import log_risks
from riskcurve.analysis.peak_test import ALPHA, LEAST_FRESH, confirm, survey
from riskcurve.arrays import Floats
from riskcurve.auditing.audit import check_size
from riskcurve.auditing.findings import Peak, absence_sentences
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
    layouts, audits = [], []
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
        layouts.append(
            {"arm": arm, "axis": columns.size, "loss": columns.risk, **fixed, "steps": steps}
        )
        audits.append({"found": _test(values, positions, columns), "controls": []})
    layout = {"study": {"title": title}, "data": {}, "records": {}, "notes": [], "curves": layouts}
    store.add_layout(layout)
    store.add_audits(layout, audits)


def _test(risks: Floats, positions: list[float], columns: Columns) -> dict[str, Any]:
    peak, verdict, sentences = _decide(risks, positions, columns)
    sentences.append(NO_CONTROLS)
    return {
        "peak": peak and peak.position,
        "peak_test": peak and peak.as_table(),
        "verdict": verdict,
        "explanation": " ".join(sentences),
        "evidence": [{"control": None, "text": sentence} for sentence in sentences],
    }


def _decide(
    risks: Floats, positions: list[float], columns: Columns
) -> tuple[Peak | None, str, list[str]]:
    """The last five repeats, or half if that is more, test the others' candidate."""
    axis, risk, tops = columns.size, columns.risk, range(1, len(positions) - 1)
    logs = log_risks(risks, risks[risks > 0].min(initial=1e300) / 2)
    logs = logs[np.isfinite(logs).any(axis=1)]
    if not (tops and len(logs)):
        return None, "inconclusive", ["A peak needs three sizes with results."]
    held_out = max(LEAST_FRESH, len(logs) // 2)
    if len(logs) > held_out and (bump := survey(logs[:-held_out], tops, ALPHA).candidate):
        confirmed, height = confirm(logs[-held_out:], bump, ALPHA)
        if confirmed:
            left, top, right = (positions[index] for index in bump.indices)
            peak = Peak(left, top, right, "test_loss", height, ["loss"])
            return peak, "peak", [peak.sentence(axis, risk, False, "held-out repeat")]
    bump, doubts = survey(logs, tops, ALPHA)
    if not doubts:
        centre = pd.DataFrame(np.exp(logs)).median().tolist()
        return None, "no_peak", absence_sentences(axis, risk, positions, centre)
    have = counted(len(logs), "distinct repeat")
    more = counted(max(LEAST_FRESH + 1 - len(logs), 0) or len(logs), "more repeat")
    if bump is None:
        where = sizes_text(axis, [positions[top] for top in doubts])
        text = f"With {have}, a peak cannot be excluded at {where}; more repeats would tell."
    else:
        text = (
            f"A candidate at {sizes_text(axis, [positions[bump.indices[1]]])} stands "
            f"{figures(np.exp(bump.height))} times above both sides, but {have} cannot both find "
            f"it and confirm it on five others; add at least {more}."
        )
    return None, "inconclusive", [text]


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
