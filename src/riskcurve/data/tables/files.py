"""Opening a file: its compression, its encoding, and the formats that are not text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pandas as pd

from riskcurve.data.settings import Column
from riskcurve.data.tables.names import Names, listed
from riskcurve.errors import InputError

MOST_BYTES = 4 * 10**9
_BLOCK = 2**24
_WORKBOOK = "xl/workbook.xml"


def unpack(path: Path) -> bytes:
    """The file's bytes, decompressed. Its first bytes tell how, as names can be wrong."""
    try:
        _check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    opener = next((each for magic, each in _OPENERS.items() if data.startswith(magic)), None)
    try:
        if opener is None or is_workbook(data):
            return data
        unpacked = io.BytesIO()
        with opener(io.BytesIO(data)) as file:
            while unpacked.write(file.read(_BLOCK)):
                _check_size(unpacked.tell())
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as why:
        raise InputError(f"cannot be unpacked; it may be cut short ({why})") from None
    return unpacked.getvalue()


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, and the encoding that it had."""
    if encoding is None:
        # Left to choose among all encodings, the library garbles small Western files.
        found = charset_normalizer.from_bytes(
            data,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            threshold=10,
            preemptive_behaviour=False,
        ).best()
        if found is None:
            raise InputError("is not text in UTF-8, UTF-16 or cp1252; set data.encoding")
        encoding = found.encoding
    try:
        if encoding != "utf_8":
            data = data.decode(encoding).encode()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"cannot be read as {encoding} ({error}); set data.encoding") from None
    return data.removeprefix("\ufeff".encode()), encoding.replace("_", "-")


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\3\4") and _WORKBOOK in zipfile.ZipFile(io.BytesIO(data)).namelist()


def sheet_as_csv(data: bytes, sheet: Column | None) -> tuple[bytes, str]:
    """A sheet has titles and totals as text files do, so it is read as one. Also says which."""
    with _through_extra("Excel", pd.ExcelFile, data, engine="openpyxl") as book:
        names = book.sheet_names
        try:
            choices = names if sheet is None else [names[Names(names).find(sheet, "sheet")]]
        except InputError:
            raise InputError(f"data.sheet is {sheet!r}; the sheets are {listed(names)}") from None
        for name in choices:
            cells = book.parse(name, header=None, dtype=object, keep_default_na=False)
            if not cells.empty:
                break
    others = f" of {listed(names)} (data.sheet chooses)" if len(choices) > 1 else ""
    return cells.to_csv(header=False, index=False).encode(), f"the sheet {name!r}{others}"


def read_parquet(data: bytes) -> pd.DataFrame:
    frame = _through_extra("Parquet", pd.read_parquet, data)
    # A named index, such as a date, is a column that pandas has set aside.
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named) if named else frame


def _through_extra(kind: str, read: Callable[..., Any], data: bytes, **options: str) -> Any:
    try:
        return read(io.BytesIO(data), **options)
    except ImportError:
        raise InputError(f"reading {kind} needs pip install 'riskcurve[tables]'") from None
    except (OSError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"is a damaged {kind} file ({error})") from None


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"is over the limit of {MOST_BYTES / 1e9:g} GB for a table; save a sample of its rows"
        )


def _only_member(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    # macOS adds a hidden twin of each file.
    names = [
        each.filename
        for each in archive.infolist()
        if not each.is_dir() and not Path(each.filename).name.startswith(".")
    ]
    if len(names) != 1:
        raise InputError(f"holds {listed(names)}; unpack the table, or save it as .csv or .xlsx")
    _check_size(archive.getinfo(names[0]).file_size)
    return archive.open(names[0])


_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\3\4": _only_member,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
