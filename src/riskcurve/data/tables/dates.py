"""Dates, however they are spelt, as days since 1970."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskcurve.arrays import Floats

_DAY_AND_MONTH = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d.])(.*)")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"{_DAY_AND_MONTH.pattern}|\d{{4}}[./-]\d\d?[./-]\d\d?([T ].*)?|(19|20)\d\d-[01]\d"
    rf"|\d{{8}}T\d.*|[01]?\d/(19|20)\d\d"
    rf"|(\w+day,? |\w{{3}},? )?(\d\d?(st|nd|rd|th|\.)?[ -]?)?{_MONTH}[ -]?\d\d?.*",
    re.IGNORECASE,
)


def is_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text))


def day_orders(texts: Sequence[str]) -> list[bool]:
    """Whether the day comes before the month: one answer, or both if these dates allow both."""
    found = [match for text in texts if (match := _DAY_AND_MONTH.fullmatch(text))]
    if any(int(match[1]) > 12 for match in found):
        return [True]
    if any(int(match[3]) > 12 for match in found):
        return [False]
    # Nobody writes the month first with dots.
    return [True] if all(match[2] == "." for match in found) else [True, False]


def parse_days(texts: Sequence[str], day_first: bool) -> Floats:
    """NaN where there is no date. Left to itself, pandas chooses the order date by date."""
    ordered = [_year_first(text, day_first) if is_date(text) else None for text in texts]
    return as_days(pd.to_datetime(ordered, format="mixed", errors="coerce", utc=True))


def as_days(times: pd.Series | pd.Index) -> Floats:
    since = pd.to_datetime(times, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")
    return np.asarray(since / pd.Timedelta(days=1), dtype=float)


def _year_first(text: str, day_first: bool) -> str | None:
    if not (match := _DAY_AND_MONTH.fullmatch(text)):
        return text
    first, _, second, year, time = match.groups()
    day, month = (first, second) if day_first else (second, first)
    if len(year) == 2:
        year = f"{19 if year >= '69' else 20}{year}"  # as strptime has it
    return f"{year}-{month:0>2}-{day:0>2}{time}" if int(month) <= 12 else None
