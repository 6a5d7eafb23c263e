"""What each column is good for: a kind of input, or a reason to drop it."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from riskcurve.arrays import Floats
from riskcurve.data.tables.cells import is_missing, label
from riskcurve.data.tables.coding import Dates, Input, Levels, Numbers
from riskcurve.data.tables.column import MOST_LEVELS, Cells
from riskcurve.data.tables.names import is_unnamed
from riskcurve.errors import InputError

MOST_KEPT_LEVELS = 2000
DATE, IDENTIFIER = "a date", "named like an identifier"
_MANY_LEVELS = f"text of over {MOST_LEVELS} levels"
_IDENTIFIER = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|no|nr|row ?names?|(row|sample|patient)id"
    r"|(sample|row|record|case|serial|subject|patient|specimen|run) ?(code )?(number|num|no|nr)"
)
_SHORTEST_COUNT = 10
_SHORTEST_RUN = 50


def identifiers(frame: pd.DataFrame, names: list[str]) -> dict[int, str]:
    """The columns that only tell rows apart, each with its reason."""
    found = {}
    for index, (name, (_, series)) in enumerate(zip(names, frame.items(), strict=True)):
        if _IDENTIFIER.fullmatch(_words(name)) and name != "NO":  # nitric oxide
            found[index] = IDENTIFIER
        elif (values := _whole_numbers(series)) is None:
            continue
        elif _counts_rows(values, name, index):
            found[index] = "a row counter"
        elif index < 2 and (is_unnamed(name) or _words(name) == "run") and _counts_runs(values):
            found[index] = "a row counter"
            before = _whole_numbers(frame.iloc[:, 0]) if index else None
            if before is not None and np.array_equal(np.diff(before), np.diff(values) != 1):
                found[0] = "numbers the blocks of a row counter"
    return found


def _words(name: str) -> str:
    """Both "PassengerId" and "passenger_id" as two words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.sub(r"[\W_]+", " ", spaced).strip().casefold()


def _whole_numbers(series: pd.Series) -> Floats | None:
    """The values, if the first few could be those of a counter."""
    if series.dtype.kind not in "iuf" or len(series) < _SHORTEST_COUNT:
        return None
    values: Floats = series.iloc[:_SHORTEST_COUNT].to_numpy(float, na_value=np.nan)
    if not (values == values.round()).all():
        return None
    values = series.to_numpy(float, na_value=np.nan)
    return values if np.isfinite(values).all() else None


def _counts_rows(values: Floats, name: str, index: int) -> bool:
    least = values.min()
    if index == 0 and is_unnamed(name) and least <= _SHORTEST_COUNT and (np.diff(values) > 0).all():
        return True  # a frame's index, saved after some rows were left out
    # Years, and doses or temperatures in steps of one, are quantities.
    if values.max() - least != len(values) - 1 or (1 < least <= 2100 and not is_unnamed(name)):
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def _counts_runs(values: Floats) -> bool:
    """Whether it counts from 1 several times over, in runs too long for hours or weekdays."""
    restarts = values[1:][np.diff(values) != 1]
    return bool((restarts <= 1).all()) and 0 < _SHORTEST_RUN * (len(restarts) + 1) <= len(values)


def choose(cells: Cells, keep: bool, categorical: bool) -> tuple[Input, Floats] | str:
    """The input that a column makes and its coded values, or else the reason to drop it."""
    if categorical:
        return _levels(cells, keep=True, exact=True)
    if cells.holds_dates:
        if not keep:
            return DATE
        day_first, *others = cells.day_orders()
        if others:
            raise cells.refuse_day_order()
        return Dates(cells.name, day_first), cells.days(day_first)
    if not cells.holds_numbers:
        return _levels(cells, keep, exact=isinstance(cells.series.dtype, pd.CategoricalDtype))
    values = Numbers(cells.name, cells.decimal, lenient=keep)(cells)
    if not keep and (reason := _unfit(values, int(np.count_nonzero(np.isnan(values))))):
        return reason
    if not keep and _is_coded_date(cells.name, values):
        return DATE
    # By now the column's own cells have shown its decimal mark.
    return Numbers(cells.name, cells.decimal, lenient=keep), values


def _levels(cells: Cells, keep: bool, exact: bool) -> tuple[Input, Floats] | str:
    if not keep and len({label(cell, exact) for cell in cells.probe}) > MOST_LEVELS:
        return "a mix of numbers and text" if cells.is_mostly_numbers else _MANY_LEVELS
    gaps = len(cells.series) - int(cells.counts.sum())
    found = set(cells.labels(exact))
    if len(found) > MOST_KEPT_LEVELS:
        raise InputError(
            f"{cells.name!r} has {len(found):,} levels, and a category may have "
            f"{MOST_KEPT_LEVELS:,}; take it out of data.keep and data.categorical"
        )
    levels = Levels(cells.name, tuple(sorted(found | ({""} if gaps else set()))), exact)
    codes = levels(cells)
    gaps += int(cells.counts[[is_missing(cell) for cell in cells.distinct]].sum())
    reason = _MANY_LEVELS if len(found - {""}) > MOST_LEVELS else _unfit(codes, gaps)
    return (levels, codes) if keep or not reason else reason


def _unfit(values: Floats, gaps: int) -> str | None:
    if 2 * gaps > len(values):
        return "empty" if gaps == len(values) else "mostly empty"
    # The first rows nearly always settle it.
    varies = any(np.fmin.reduce(part) < np.fmax.reduce(part) for part in (values[:99], values))
    return None if varies else "constant"


def _is_coded_date(name: str, values: Floats) -> bool:
    """Dates as numbers: 20240131, or under a telling name a spreadsheet's days or Unix time."""
    some = values[:: 1 + len(values) // 1000]
    some = some[~np.isnan(some)]
    if {"date", "datetime", "timestamp"} & set(_words(name).split()):
        return bool((some > 20_000).all())
    if not ((some > 1900_00_00) & (some < 2100_00_00) & (some % 1 == 0)).all():
        return False
    days = pd.to_datetime(some.astype(int).astype(str), format="%Y%m%d", errors="coerce")
    return not days.hasnans


def remarks(cells: Cells, each: Input, values: Floats) -> Iterator[str]:
    """What the user should know of how an input was read."""
    if isinstance(each, Levels):
        yield "Read as categories"
        if len(set(cells.labels(exact=True))) > len(set(cells.labels(each.exact))):
            yield "Letter case is ignored, unless the column is in data.categorical"
        return
    if isinstance(each, Numbers) and cells.unit:
        yield "Read as numbers, without their units"
    if np.isnan(values).any():
        yield "Gaps are filled with the training rows' median"
