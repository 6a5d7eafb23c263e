"""A table's rows for a model that prepares its own inputs: typed, but not encoded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskcurve.data.tables.cells import is_missing
from riskcurve.data.tables.coding import Coding, Numbers, locate
from riskcurve.data.tables.column import Cells


@dataclass(frozen=True)
class Unencoded:
    """Picks the same columns, in the same types, from the table and from later rows."""

    names: list[str]
    labels: list[Any]  # as the table's frame has them
    coding: Coding
    from_text: bool  # if so, its types are ours to settle
    decimal: str | None

    def __call__(self, rows: Any) -> pd.DataFrame:
        frame = rows if isinstance(rows, pd.DataFrame) else self.coding.as_frame(rows)
        frame = frame.iloc[:, locate(frame, self.names, self.coding.columns)]
        frame = frame.set_axis(self.labels, axis=1)
        if not self.from_text:
            return frame
        frame = frame.reset_index(drop=True)
        numbers = {each.name: each for each in self.coding.inputs if isinstance(each, Numbers)}
        for name, (_, series) in zip(self.names, list(frame.items()), strict=True):
            if series.dtype.kind == "O":
                cells = Cells(name, series, self.decimal)
                frame[name] = numbers[name](cells) if name in numbers else _tidied(cells)
        return frame


def _tidied(cells: Cells) -> pd.Series:
    texts = [np.nan if is_missing(cell) else str(cell).strip() for cell in cells.distinct]
    return pd.Series(cells.spread(np.array(texts, dtype=object), np.nan))
