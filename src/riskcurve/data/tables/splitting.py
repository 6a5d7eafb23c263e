"""The columns that decide a split, by group or in time, and the signs that one is needed."""

import numpy as np
import pandas as pd

from riskcurve.arrays import Array, Floats
from riskcurve.data.tables.column import Cells, sample_rows
from riskcurve.data.tables.names import as_setting

_FEWEST_GROUPS = 8
_SAMPLE = 2000
_TOP = 10_000


def read_groups(cells: Cells) -> Array:
    levels = cells.distinct if cells.is_numeric else [each or None for each in cells.labels(True)]
    codes = cells.spread(pd.factorize(pd.Series(levels))[0], -1)
    # Rows of unknown groups stay together, so that none of them can leak to another.
    return np.where(codes < 0, codes.max() + 1, codes)


def read_order(cells: Cells) -> Floats:
    if cells.holds_dates:
        readings = [cells.days(day_first) for day_first in cells.day_orders()]
        times, other = readings[0], readings[-1]
        # Monthly dates, say, sort alike whichever comes first.
        if (
            other is not times
            and (times.argsort(kind="stable") != other.argsort(kind="stable")).any()
        ):
            raise cells.refuse_day_order()
    else:
        times = cells.numbers("data.order needs dates or numbers")
    if (gaps := np.isnan(times)).any():
        raise cells.refuse(gaps, "is missing, but data.order needs a time for every row")
    return times


def time_warning(cells: Cells) -> str | None:
    """For a column of dates that is sorted, either way."""
    some = cells.subset(sample_rows(len(cells.series), _SAMPLE))
    if some.holds_dates:
        readings = [some.days(day_first, strict=False) for day_first in some.day_orders()]
    else:
        readings = [some.numbers(None)]
    for times in readings:
        steps = np.diff(times[~np.isnan(times)])
        forward, back = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if forward + back >= 4 and min(forward, back) <= 0.02 * (forward + back):
            return (
                f"The rows are sorted by the date in {cells.name!r}, and a shuffled split flatters "
                "a forecast. To test on the latest rows, "
                f"set data.order = {as_setting(cells.name)}."
            )
    return None


def group_offer(cells: Cells, is_identifier: bool) -> str | None:
    """For an identifier that repeats, or text whose many levels each come in one block."""
    if cells.is_numeric and not is_identifier:
        return None
    if (top := cells.subset(slice(_TOP))).counts.max(initial=0) < 2 or (
        not is_identifier and 2 * _blocks(top) > len(top.series)
    ):
        return None  # which spares reading all of a long column
    groups = len(cells.distinct)
    if not _FEWEST_GROUPS <= groups <= cells.counts.sum() * 2 / 3:
        return None
    if cells.is_numeric and np.mean(np.diff(cells.numbers(None)) == 1) > 0.5:
        return None  # a counter that starts again
    if not is_identifier and _blocks(cells) > 1.2 * groups:
        return None
    return (
        f"The rows fall into {groups:,} groups by {cells.name!r}. To test on groups that training "
        f"has not seen, set data.group = {as_setting(cells.name)}."
    )


def _blocks(cells: Cells) -> int:
    return 1 + int(np.count_nonzero(cells.codes[1:] != cells.codes[:-1]))
