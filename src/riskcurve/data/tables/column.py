"""One column's cells, read as numbers, labels or dates. Each distinct cell is read once."""

import math
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskcurve.arrays import Array, Floats
from riskcurve.data.tables import dates
from riskcurve.data.tables.cells import amount, decimal_mark, is_gap, label, tidy
from riskcurve.data.tables.layout import ambiguous
from riskcurve.errors import InputError

_PROBE = 500
_FEW_LEVELS = 12


class Cells:
    def __init__(self, name: str, series: pd.Series, decimal: str | None = None) -> None:
        self.name, self.series, self.decimal = name, series, decimal
        self.is_numeric = series.dtype.kind in "iufm"

    def where(self, row: int) -> str:
        index = self.series.index
        place = index.name if index.name in ("line", "column") else "row"
        return f"{self.name!r}, {place} {index[row]}"

    def refuse(self, wrong: Array, problem: str) -> InputError:
        """An error that shows the first of the `wrong` rows."""
        row, count = int(wrong.argmax()), int(wrong.sum())
        more = f" (the first of {count:,} such cells)" if count > 1 else ""
        return InputError(f"{self.where(row)}: {str(self.series.iloc[row])!r}{more} {problem}")

    @cached_property
    def _factorized(self) -> tuple[Array, pd.Index]:
        try:
            codes, distinct = self.series.factorize()
        except (TypeError, NotImplementedError):  # lists and the like
            codes, distinct = self.series.map(str).factorize()
        return codes, distinct

    @property
    def distinct(self) -> pd.Index:
        return self._factorized[1]

    @cached_property
    def counts(self) -> Array:
        """The number of rows that have each distinct cell."""
        return np.bincount(self._factorized[0] + 1, minlength=len(self.distinct) + 1)[1:]

    def spread(self, values: Any, missing: Any) -> Array:
        """A value for each row, from one for each distinct cell."""
        spread: Array = np.append(values, missing)[self._factorized[0]]
        return spread

    @cached_property
    def probe(self) -> dict[Any, int]:
        """Some of the distinct cells that are not gaps, with their counts."""
        step = 1 + len(self.distinct) // _PROBE
        pairs = zip(self.distinct[::step].tolist(), self.counts[::step].tolist(), strict=True)
        return {cell: count for cell, count in pairs if not is_gap(cell)}

    @cached_property
    def holds_numbers(self) -> bool:
        """True in spite of a few words, which then are mistakes and not categories."""
        if self.is_numeric or isinstance(self.series.dtype, pd.CategoricalDtype):
            return self.is_numeric
        units = {cell: found.unit for cell in self.probe if (found := amount(cell))}
        usual = _commonest(list(units.values()))
        words = [count for cell, count in self.probe.items() if units.get(cell) != usual]
        if not words:
            return bool(units)
        if len(self.probe) <= _FEW_LEVELS and min(words) > 1:
            return False  # such as 0, 1, 2 and "3+"
        share = sum(words) / sum(self.probe.values())
        return share <= 0.2 or (len(words) <= 3 and len(self.probe) > _FEW_LEVELS)

    @cached_property
    def holds_dates(self) -> bool:
        if self.series.dtype.kind == "M":
            return True
        if self.is_numeric:
            return False
        return 2 * sum(dates.is_date(tidy(cell)) for cell in self.probe) > len(self.probe)

    def numbers(self, remedy: str | None) -> Floats:
        """Cells that are not numbers are refused with the `remedy`, or are NaN without one."""
        if self.series.dtype.kind == "m":
            return np.asarray(self.series.dt.total_seconds(), dtype=float)
        if self.is_numeric:
            values: Floats = self.series.to_numpy(float, na_value=np.nan)
        else:
            values = self.spread(self._parsed, np.nan)
        if not (wrong := np.isinf(values)).any():
            return values
        if remedy is None:
            return np.where(wrong, np.nan, values)
        raise self.refuse(wrong, f"is not a number like the rest of its column; {remedy}")

    @cached_property
    def _parsed(self) -> list[float]:
        """NaN for a gap, and infinity for what is neither a gap nor a number."""
        cells = self.distinct.tolist()
        amounts = [amount(cell) for cell in cells]
        unit = _commonest([each.unit for each in amounts if each])
        self.decimal = decimal_mark(amounts) or self.decimal
        values = []
        for index, (cell, each) in enumerate(zip(cells, amounts, strict=True)):
            if each is None or each.unit != unit:
                values.append(math.nan if is_gap(cell) else math.inf)
            elif self.decimal is None and each.is_ambiguous and "," in cell:
                raise ambiguous(self.where(int((self._factorized[0] == index).argmax())), cell)
            elif math.isnan(each.point) or (self.decimal == "," and each.is_ambiguous):
                values.append(each.comma)
            else:
                values.append(each.point)
        return values

    def labels(self, exact: bool = False) -> list[str]:
        """The level of each distinct cell."""
        return [label(cell, exact) for cell in self.distinct.tolist()]

    @cached_property
    def _texts(self) -> list[str]:
        return [tidy(cell) for cell in self.distinct.tolist()]

    def day_orders(self) -> list[bool]:
        return [True] if self.series.dtype.kind == "M" else dates.day_orders(self._texts)

    def days(self, day_first: bool, strict: bool = True) -> Floats:
        if self.series.dtype.kind == "M":
            return dates.as_days(self.series)
        days = dates.parse_days(self._texts, day_first)
        wrong = np.isnan(days)
        wrong[wrong] = [not is_gap(cell) for cell in self.distinct[wrong]]
        if strict and wrong.any():
            raise self.refuse(self.spread(wrong, False), "is not a date like the others")
        return self.spread(days, np.nan)

    def refuse_day_order(self) -> InputError:
        either = [len(dates.day_orders([text])) > 1 for text in self._texts]
        return self.refuse(
            self.spread(either, False),
            "may have the day or the month first; write the dates year first, as in 2024-01-31",
        )


def _commonest(units: list[str]) -> str:
    return Counter(units).most_common(1)[0][0] if units else ""
