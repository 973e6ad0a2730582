"""The cells of a text file or a worksheet, as rows of text, before any meaning is given to them."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...errors import InputError, option, suggest
from ...storage.files import PathLike, read_bytes
from ...storage.text import decode
from .numerals import is_number

LIMIT_MB = 200
MAX_COLUMNS = 5000
SAMPLE_ROWS = 300
_MOST_CELLS = 50_000_000
# A cover sheet or a page of notes has under this share of the numbers in a table of data.
_COVER_SHARE = 0.2
ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Grid:
    """The rows of a file that hold anything, each with its number in `lines`.

    `separator` is empty for a worksheet. `open_ended` says that no line break ends the text,
    so that it may have been cut off. Where spaces separate the cells, `layout` has the text of
    every line.
    """

    rows: list[list[str]]
    lines: list[int]
    source: str
    separator: str = ""
    open_ended: bool = False
    layout: Sequence[str] = ()


def load(path: PathLike) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    content = read_bytes(path, LIMIT_MB)
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LIMIT_MB * 10**6 + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{path}: this archive is damaged or cut off. Copy it again."
            ) from error
        _check_size(len(content), path)
    return content


def open_archive(content: bytes, path: PathLike) -> zipfile.ZipFile:
    """The zip archive in `content`, refused if it is damaged or unpacks to too much."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path}: this file is damaged or cut off. Copy it again.") from error
    _check_size(sum(member.file_size for member in archive.infolist()) // 4, path)
    return archive


def read_grid(path: PathLike, sheet: str | None = None) -> Grid:
    """The cells of a delimited text file, or of a workbook's one sheet of data."""
    content = load(path)
    if content.startswith(WORKBOOK_SIGNATURES):
        return sheet_grid(content, str(path), sheet)
    return text_grid(decode(content, path), str(path))


def text_grid(text: str, source: str) -> Grid:
    """The cells of `text`, split at whichever separator it uses."""
    separator = _find_separator(text)
    reader = _split(text, separator)
    rows, lines, line = [], [], 1
    try:
        for row in reader:
            if row and (row[0].strip() or "".join(row).strip()):
                if reader.line_num > line + 1 and "".join(row).count(separator) >= 2 * len(row):
                    raise csv.Error("whole rows are inside one cell")
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{source}, line {line}: a quotation mark is not closed ({error}). Close or remove it."
        ) from error
    layout = text.split("\n") if separator == " " else ()
    return _checked(Grid(rows, lines, source, separator, not text.endswith("\n"), layout))


def sheet_grid(content: bytes, source: str, sheet: str | None) -> Grid:
    """The cells of the named sheet, or else of the only one that is full of numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    if content.startswith(ZIP_SIGNATURE):
        open_archive(content, source)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [name for name in book.sheet_names if not sheet or name.lower() == sheet.lower()]
        if not names:
            raise InputError(
                f"{source}: no sheet is named {sheet}. {suggest('', book.sheet_names)}"
            )
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        corners = [page.end for page in sheets.values() if page.end]
        if any((row + 1) * (column + 1) > _MOST_CELLS for row, column in corners):
            raise InputError(f"{source}: a sheet is over the limit of 50 million cells. Split it.")
        cells = {name: page.to_python(skip_empty_area=False) for name, page in sheets.items()}
    except CalamineError as error:
        raise InputError(
            f"{source}: this is not a readable workbook ({error}). Save it again as .xlsx or CSV."
        ) from error
    numbers = {
        name: sum(is_number(sheet_text(cell)) for row in rows[:SAMPLE_ROWS] for cell in row)
        for name, rows in cells.items()
    }
    fewest = _COVER_SHARE * max(numbers.values())
    tables = [name for name in names if numbers[name] > fewest] or names[:1]
    if len(tables) > 1:
        raise InputError(
            f"{source}: several sheets hold data ({', '.join(tables)}). "
            f"Choose one with {option('sheet')}."
        )
    rows = ([sheet_text(cell) for cell in row] for row in cells[tables[0]])
    filled = {line: row for line, row in enumerate(rows, 1) if "".join(row).strip()}
    return _checked(Grid(list(filled.values()), list(filled), source))


def sheet_text(cell: Any) -> str:
    """A worksheet's cell as text."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps the number 1.234 from being taken for a thousand and more.
    return text + "0" if text[-4:-3] == "." and abs(cell) >= 1 else text


def _split(text: str, separator: str) -> Any:
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_separator(text: str) -> str:
    """The separator that lays bare the most numbers, or failing that splits the most lines."""
    sample = "\n".join(line[:20_000] for line in text[:100_000].splitlines()[:SAMPLE_ROWS])

    def score(separator: str) -> tuple[float, int]:
        rows = [row for row in _split(sample, separator) if len(row) > 1]
        counts = [sum(is_number(cell.strip()) for cell in row) for row in rows]
        if separator != " ":
            return sum(counts), len(rows)
        # Spaces also stand inside cells such as `3 GPa`, so they must win by a wide margin.
        dense = (count for count, row in zip(counts, rows, strict=True) if 2 * count > len(row))
        return sum(dense) / 2 - 1, 0

    return max((mark for mark in "\t;,| " if mark in sample + ","), key=score)


def _checked(grid: Grid) -> Grid:
    if not grid.rows:
        raise InputError(f"{grid.source}: the file holds no data. Export or copy it again.")
    if max(map(len, grid.rows)) > MAX_COLUMNS:
        raise InputError(
            f"{grid.source}: a row is over the limit of {MAX_COLUMNS} columns. "
            "Put each record on a row of its own."
        )
    return grid


def _check_size(size: int, path: PathLike) -> None:
    if size > LIMIT_MB * 10**6:
        raise InputError(f"{path}: unpacked, this is over the {LIMIT_MB} MB limit. Split it.")
