"""Lines of text as rows of cells, and the separator that makes them so."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import mode
from typing import NamedTuple

from riskcurve.data.tables.cells import amount
from riskcurve.data.tables.files import Bytes
from riskcurve.errors import InputError

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
SAMPLE_LINES = 300
_SAMPLE_BYTES = 2**19
_FEWEST_LINES = 20
_LINE_END = re.compile(rb"\r*\n|\r|\Z")


class Row(NamedTuple):
    line: int  # of its start, from 1
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def first_lines(data: Bytes) -> list[str]:
    """A sample from the top, with the line ends."""
    lines: list[str] = []
    start = 0
    for end in _LINE_END.finditer(data):
        lines.append(data[start : end.end()].decode())
        start = end.end()
        if len(lines) >= (SAMPLE_LINES if start < _SAMPLE_BYTES else _FEWEST_LINES):
            break
    return lines


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty, without padding."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            row = Row(line, [cell.strip() for cell in cells])
            if any(row.cells):
                yield row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line} opens a quote that is never closed") from None


def body(rows: Sequence[Row]) -> Sequence[Row]:
    """Rows that are mostly data, whatever stands above the table."""
    return rows[len(rows) // 3 :]


def choose_separator(lines: Sequence[str], given: str | None) -> str:
    if given is not None:
        given = {r"\t": "\t", "tab": "\t"}.get(given, given)
        if len(given.encode()) != 1 or given in '"\r\n':
            raise InputError(f'data.separator must be one character such as ";", not {given!r}')
        return given
    if declared := re.match(r'"?sep=([^\w"\r\n])', lines[0], re.IGNORECASE):  # Excel's hint
        return declared[1]
    fits = {each: _fit(lines, each) for each in SEPARATORS if each != " "}
    best = max(fits, key=fits.__getitem__)
    # Text is full of spaces, so they separate only where nothing else does.
    if not fits[best][0] or (best == "," and _has_only_decimal_commas(lines)):
        return " "
    return best


def _fit(lines: Sequence[str], separator: str) -> tuple[bool, int, int]:
    """Whether it splits most rows, how much it leaves as whole numbers, and in how many rows."""
    if not any(separator in line for line in lines):
        return False, 0, 0
    try:
        rows = list(split(lines, separator))
    except InputError:
        return False, 0, 0
    width = mode([len(row.cells) for row in body(rows)] or [1])
    even = [row for row in rows if len(row.cells) == width]
    digits = sum(len(cell) for row in even[-20:] for cell in row.cells[:50] if amount(cell))
    return width > 1, digits, len(even)


def _has_only_decimal_commas(lines: Sequence[str]) -> bool:
    rows = [line.split() for line in lines[len(lines) // 3 :] if "," in line]
    return all(len(row) > 1 and all(amount(cell) for cell in row if "," in cell) for row in rows)
