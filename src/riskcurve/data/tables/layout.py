"""Where the table lies in a text, and how its numbers are written, decided on a sample."""

import re
from collections.abc import Sequence
from itertools import takewhile, zip_longest
from statistics import median_low, mode
from typing import NamedTuple

from riskcurve.data.settings import DataSettings
from riskcurve.data.tables.cells import amount, decimal_mark, fold, is_gap
from riskcurve.data.tables.files import Bytes
from riskcurve.data.tables.lines import Row, body, split
from riskcurve.data.tables.names import key
from riskcurve.errors import InputError

_TOTAL = re.compile(r"((grand|sub) ?)?(totals?|totale|sum|summe|gesamt|mean|average|median)\W*")
_MOST_LINES_BELOW = 30


class Layout(NamedTuple):
    header: list[str] | None
    first_line: int  # of the data
    end: int  # the byte after the data
    width: int
    texts: list[int]  # the columns that hold text
    decimal: str | None  # None if no number in the sample has a mark
    short: list[int]  # lines of the sample that lack cells
    skipped: list[Row]  # titles, units, totals and notes


class Shape:
    """What the rows of data look like, to tell the others from them."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = body(rows)
        self.width = mode(len(row.cells) for row in self.rows)
        self.filled = median_low(len(row.filled) for row in self.rows)
        self.columns = list(zip_longest(*(row.cells for row in self.rows), fillvalue=""))
        self.numeric, self.texts = [], []
        depth = 40 if self.width < 500 else 5
        for index, column in enumerate(self.columns):
            cells = [cell for cell in column[-depth:] if not is_gap(cell)]
            if 2 * sum(amount(cell) is not None for cell in cells) > len(cells):
                self.numeric.append(index)
            elif cells:
                self.texts.append(index)

    def count(self, row: Row) -> tuple[int, int]:
        """How many numbers, and how many words, a row has in the columns of numbers."""
        cells = [row.cells[index] for index in self.numeric if index < len(row.cells)]
        numbers = sum(amount(cell) is not None for cell in cells)
        return numbers, sum(not is_gap(cell) for cell in cells) - numbers

    def is_data(self, row: Row) -> bool:
        return self.fits(row) and len(row.filled) >= self.filled and not self.count(row)[1]

    def fits(self, row: Row) -> bool:
        return abs(len(row.cells) - self.width) <= 1 or not any(row.cells[self.width :])

    def is_sparse(self, row: Row) -> bool:
        return 2 * len(row.filled) <= self.filled

    def is_remark(self, row: Row) -> bool:
        """A title above the table, or a note below it."""
        numbers, words = self.count(row)
        if self.is_sparse(row):
            return bool(words or not numbers or len(row.cells) < self.width)
        return not numbers and (bool(words) or len(row.cells) != self.width)

    def is_total(self, row: Row) -> bool:
        index = next((i for i, cell in enumerate(row.cells) if cell and not amount(cell)), 0)
        is_level = index in self.texts and self.columns[index].count(row.cells[index]) > 1
        return bool(_TOTAL.fullmatch(fold(row.cells[index]))) and not is_level


def find_layout(data: Bytes, lines: list[str], separator: str, settings: DataSettings) -> Layout:
    rows = list(split(lines, separator))
    if not rows:
        raise InputError("is empty")
    shape = Shape(rows)
    if shape.width < 2:
        raise InputError(
            f"has a single column (line {rows[0].line} is {rows[0].cells[0][:60]!r}); "
            "if it has more, set data.separator"
        )
    header, start = _find_header(rows, shape, settings)
    end, below = _find_end(data, separator, shape)
    kept = rows[start:]
    if len("".join(lines).encode()) > end:  # the sample reaches what is below the table
        last = len(data[:end].splitlines())
        kept = [row for row in kept if row.line <= last]
    if not kept:
        raise InputError("has no rows of data")
    names = header and _names(header, shape)
    check_widths(kept, max(shape.width, len(names or ())), separator)
    return Layout(
        names,
        kept[0].line,
        end,
        max(len(names or ()), *(len(row.cells) for row in kept)),
        shape.texts,
        settings.decimal or _decimal(kept, separator),
        [row.line for row in kept if len(row.cells) < shape.width and any(shape.columns[-1])],
        [row for row in rows[:start] if row is not header] + below,
    )


def _find_header(rows: list[Row], shape: Shape, settings: DataSettings) -> tuple[Row | None, int]:
    """The header, if there is one, and the index of the first row of data."""
    above = list(takewhile(lambda row: not shape.is_data(row), rows))
    named = [
        row for row in above if shape.fits(row) and not shape.is_sparse(row) and shape.count(row)[1]
    ]
    if named and settings.header is not False:
        # A row of units, or of headings over several columns, has fewer different cells.
        # Of equals, a comment or one that stands apart from the data is a title.
        def merit(row: Row) -> tuple[int, bool, bool]:
            index = rows.index(row)
            apart = above[-1].line - row.line > len(above) - 1 - index
            return min(len(set(row.filled)), shape.width), row.cells[0][:1] != "#", not apart

        header = max(named, key=merit)
        if shape.count(header)[1] > shape.count(header)[0] or _is_header(header, shape, settings):
            start = rows.index(header) + 1
            return header, start + (start < len(rows) and _is_units(rows[start], shape, settings))
    start = len(list(takewhile(shape.is_remark, above))) % len(rows)
    if _is_header(rows[start], shape, settings):
        return rows[start], start + 1
    return None, start


def _is_header(row: Row, shape: Shape, settings: DataSettings) -> bool:
    """For a row that words above numbers do not settle: names may be numbers, or all be text."""
    if settings.header is not None:
        return settings.header
    cells = dict(enumerate(row.cells))
    below = [other for other in shape.rows if other.line > row.line]
    levels = {
        index: [fold(other.cells[index]) for other in below if index < len(other.cells)]
        for index in shape.texts
    }
    if any(cells.get(i) and fold(cells[i]) in column for i, column in levels.items()):
        return False
    counting = [str(number) for number in range(len(row.filled))]
    return (
        not shape.numeric
        or bool(shape.count(row)[1])
        or (len(counting) > 2 and row.filled == counting)  # as pandas names an array's columns
        or any(key(cell) == key(settings.target) and not amount(cell) for cell in row.filled)
        or _heads_its_levels(row, shape, levels)
    )


def _heads_its_levels(row: Row, shape: Shape, levels: dict[int, list[str]]) -> bool:
    """Whether a label that never recurs comes with ordered numbers, as wavelengths or years do."""
    found = [amount(row.cells[index]) for index in shape.numeric if index < len(row.cells)]
    numbers = [max(each.comma, each.point, key=lambda x: x == x) for each in found if each]
    ordered = sorted(set(numbers)) in (numbers, numbers[::-1])
    return ordered and (len(numbers) > 7 or (len(numbers) > 2 and bool(levels)))


def _is_units(row: Row, shape: Shape, settings: DataSettings) -> bool:
    numbers, words = shape.count(row)
    # A row that starts with the target's name is of a table on its side.
    is_target = key(row.cells[0]) == key(settings.target)
    return not numbers and words >= min(2, len(shape.numeric)) > 0 and not is_target


def _names(header: Row, shape: Shape) -> list[str]:
    names = header.cells
    if names[0] == "#" and len(names) > shape.width:  # numpy.savetxt comments its header out
        return names[1:]
    if len(names) == shape.width - 1 and any(shape.columns[shape.width - 1]):
        return ["", *names]  # R leaves its column of row names without a heading
    return [names[0].removeprefix("# "), *names[1:]]


def _find_end(data: Bytes, separator: str, shape: Shape) -> tuple[int, list[Row]]:
    """The byte after the last row of data, and the totals and notes below it."""
    end = len(data)
    below: list[Row] = []
    for line in data[-(2**20) :].splitlines(keepends=True)[:0:-1]:
        if line.count(b'"') % 2 or len(below) == _MOST_LINES_BELOW:
            break  # part of a cell of several lines
        for row in split([line.decode()], separator):
            if not (shape.is_remark(row) or shape.is_total(row)):
                return end, below
            below.insert(0, row)
        end -= len(line)
    return end, below


def check_widths(rows: list[Row], width: int, separator: str) -> None:
    for row in rows:
        # Between spaces, nothing shows which cell a short row lacks.
        if any(row.cells[width:]) or (separator == " " and len(row.cells) < width):
            raise uneven(row.line, len(row.cells), width)


def uneven(line: int, cells: int, width: int) -> InputError:
    return InputError(
        f"line {line} has {cells} cells where the others have {width}; quote any cell that holds "
        "the separator and write NA in gaps, or set data.separator"
    )


def _decimal(rows: list[Row], separator: str) -> str | None:
    marked = [(row, cell) for row in rows for cell in row.cells if "." in cell or "," in cell]
    marked = marked[:: 1 + len(marked) // 2000]
    amounts = [amount(cell) for _, cell in marked]
    if mark := decimal_mark(amounts):
        return mark
    for (row, cell), each in zip(marked, amounts, strict=True):
        # Files separated by commas come from places that write a decimal point.
        if each and each.is_ambiguous and (separator == ";" or (separator != "," and "," in cell)):
            raise ambiguous(f"line {row.line}", cell)
    return "." if separator == "," or any(each and each.is_ambiguous for each in amounts) else None


def ambiguous(where: str, cell: str) -> InputError:
    return InputError(
        f"{where} has {cell!r}, whose mark may be for decimals or for thousands; "
        'set data.decimal = "." or ","'
    )
