"""Tables in CSV and Excel files, read as people save them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.units import Unit, lookup_unit
from ...storage.files import PathLike
from .grids import SAMPLE_ROWS, Grid, read_grid
from .numerals import (
    first_ambiguous,
    is_number,
    looks_cut,
    marked_cut_off,
    parse_numbers,
    proven_marks,
)

# Text that a spreadsheet would run as a formula is written to CSV behind an apostrophe.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
# Leading zeros, or more digits than a float holds, make an identifier.
_IDENTIFIER = re.compile(r"\n(?:0\d+|\d{16,})\n")
# A column is text if one of this many first cells is, which saves parsing the rest.
_TRIAL_CELLS = 20
# Floats are whole up to here.
_LARGEST_INTEGER = 1e15
# The header follows a line of the title within this many rows.
_TITLE_ROWS = 20


@dataclass(frozen=True)
class Table:
    """A `frame` from `source`. `cut_off` names the column whose last cell has lost digits.

    `title` has the lines above the header, with tabs between their cells.
    """

    frame: pd.DataFrame
    source: str
    cut_off: str | None = None
    title: tuple[str, ...] = ()


def read_table(path: PathLike, sheet: str | None = None) -> pd.DataFrame:
    """The table in a CSV, TSV or Excel file, which may be gzipped. Its index is the line number.

    A column of numbers and blanks is numeric. Any other keeps its text, and `to_numbers` reads
    what it can of it. Units on a row of their own join the names, as in `Load (kN)`. A number
    that was cut off or pushed out of its column is kept as text that says so.
    """
    return grid_table(read_grid(path, sheet)).frame


def to_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column as floats, and a mask of its unreadable cells. These and blank cells are NaN."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
        return np.where(np.isinf(values), np.nan, values), np.isinf(values)
    cells = [str(cell).strip() for cell in column.to_numpy(object, na_value="")]
    lines, usual = "\n".join(cells), column.attrs.get("usual_decimal", ".")
    mark = _decimal_mark(lines, proven_marks(lines), column.attrs.get("decimal"), usual)
    if mark is None:
        cell = first_ambiguous(lines, usual) or ""
        raise InputError(
            f"{column.attrs.get('source', 'table')}, line {column.index[cells.index(cell)]}: "
            f'"{cell}" in column {column.name} could have a decimal mark or a thousands separator. '
            "Save the file without thousands separators, or with another number of decimals."
        )
    return parse_numbers(cells, mark)


def without_unit(column: pd.Series, found: Unit | None) -> pd.Series:
    """A column whose cells no longer repeat its unit, as `50 kN` does under `Load (kN)`."""
    if found is None or pd.api.types.is_numeric_dtype(column):
        return column
    symbols = "|".join(map(re.escape, {found.symbol, found.label}))
    return column.replace(rf"(?i)(?<=\d) *(?:{symbols})$", "", regex=True)


def grid_table(grid: Grid) -> Table:
    """The table in `grid`, below whatever title it has. See `read_table`."""
    start = find_header(grid.rows)
    if start is None:
        raise InputError(
            f"{grid.source}, line {grid.lines[0]}: the columns have no names. Add a header row."
        )
    heading = grid.rows[start : start + 2]
    heading = heading if is_units(heading[-1]) else heading[:1]
    names = [" ".join(cell.split()) for cell in heading[0]]
    names[0] = names[0].removeprefix("# ")
    for index, cell in enumerate(heading[1][: len(names)] if heading[1:] else ()):
        symbol = cell.strip(" ()[]-")
        if symbol and not names[index].lower().endswith(f"_{symbol.lower()}"):
            names[index] += f" ({symbol})"
    rows, lines = _body(grid, start + len(heading), heading)
    if not rows:
        raise InputError(f"{grid.source}: there are no rows below the header. Export it again.")
    ends_in_row = grid.open_ended and lines[-1] == grid.lines[-1]
    cut_cell = _mark_cut_cell(rows, len(names)) if ends_in_row else None

    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    texts = ["\n".join(cells) for cells in columns]
    for index, text in enumerate(texts):
        if " " in text or "\u00a0" in text or "\t" in text:
            columns[index] = tuple(cell.strip() for cell in columns[index])
            texts[index] = "\n".join(columns[index])
        if grid.separator and "'" in text:
            columns[index] = tuple(map(_unguard, columns[index]))
    marks = [proven_marks(text) for text in texts]
    in_file = set().union(*marks)
    decimal = in_file.pop() if len(in_file) == 1 else None
    usual = "," if grid.separator == ";" else "."

    data: dict[str, Any] = {}
    cut_off = None
    for index, (name, cells, text) in enumerate(zip(names, columns, texts, strict=True)):
        if name or text.strip():
            name = (_unguard(name) if grid.separator else name) or f"column {index + 1}"
            while name in data:
                name += " (again)"
            data[name] = _typed(cells, text, _decimal_mark(text, marks[index], decimal, usual))
            if index == cut_cell:
                cut_off = name
    table = pd.DataFrame(data, index=pd.Index(lines, name="line"))
    table.attrs.update(source=grid.source, decimal=decimal, usual_decimal=usual)
    return Table(table, grid.source, cut_off, tuple(map("\t".join, grid.rows[:start])))


def header_names(grid: Grid) -> list[str]:
    """The cells of the row that names the columns of `grid`, if there is one."""
    header = find_header(grid.rows)
    return [] if header is None else [name.strip() for name in grid.rows[header]]


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """Which row names the columns: the fullest one above the data, and the last of equals."""
    cells = [[cell.strip() for cell in row if cell.strip()] for row in rows[:SAMPLE_ROWS]]
    numbers = [sum(map(is_number, row)) for row in cells]
    lower = slice(len(cells) // 2, None)
    usual_width, usual_numbers = median_high(map(len, cells[lower])), median_high(numbers[lower])
    header, width = None, 0
    for index, row in enumerate(cells):
        if is_units(row) and header == index - 1:
            continue
        # A line of the title may hold a number too, but then wider text comes after it.
        beaten = width - (header is not None and numbers[header] > 0)
        titled = any(
            len(cells[later]) > max(beaten, len(row)) and not numbers[later]
            for later in range(index + 1, min(index + _TITLE_ROWS, len(cells)))
        )
        if numbers[index] and not titled and min(width, len(row)) > usual_width / 2:
            break
        if numbers[index] == len(row):
            if len(row) >= usual_width and not titled:
                return header if width > 1 else None
        elif len(row) > width or (len(row) == width and usual_numbers and not numbers[index]):
            header, width = index, len(row)
    return header


def is_units(row: Sequence[str]) -> bool:
    """Whether a row holds the units of the names above it."""
    cells = [symbol for cell in row if (symbol := cell.strip(" ()[]-"))]
    known = sum(cell == "%" or lookup_unit(cell) is not None for cell in cells)
    return 2 * known > len(cells) and not any(map(is_number, cells))


def _body(grid: Grid, start: int, heading: list[list[str]]) -> tuple[list[list[str]], list[int]]:
    """The rows of data and their lines, without repeated headings and lines of remarks."""
    width = len(heading[0])
    rows, lines = [], []
    for row, line in zip(grid.rows[start:], grid.lines[start:], strict=True):
        if row in heading or (width > 2 and not any(row[1:3]) and _is_remark(row)):
            continue
        if len(row) > width:
            extra = [cell for cell in row[width:] if cell.strip()]
            row = row[:width]
            if extra and is_number(extra[-1].strip()):
                row = [_marked_misaligned(cell) for cell in row]
            elif extra and not is_number(row[-1].strip()):
                row[-1] = f"{grid.separator} ".join([row[-1], *extra])
        rows.append(row)
        lines.append(line)
    return rows, lines


def _marked_misaligned(cell: str) -> str:
    """A number that may belong to another column, as text that says so."""
    return f"{cell} (in a row with too many cells)" if is_number(cell.strip()) else cell


def _mark_cut_cell(rows: list[list[str]], width: int) -> int | None:
    """The place in its row of the file's last cell, if that has lost digits."""
    *above, last = rows[-SAMPLE_ROWS:]
    place, cell = len(last) - 1, last[-1].strip()
    short_row = len(last) < min(map(len, above), default=width)
    begins_number = cell in ("", "-") or is_number(cell)
    earlier = [row[place] for row in above if len(row) > place]
    if not ((short_row and begins_number) or looks_cut(cell, earlier)):
        return None
    rows[-1] = [*last[:-1], marked_cut_off(cell)]
    return place


def _is_remark(row: Sequence[str]) -> bool:
    return not any(row[1:]) and (row[0].startswith(("#", "```")) or " " in row[0].strip())


def _decimal_mark(lines: str, proven: set[str], in_file: str | None, usual: str) -> str | None:
    """A column's decimal mark: by its own cells, else the file's, else None if it matters."""
    if len(proven) == 1:
        return next(iter(proven))
    return in_file or (None if first_ambiguous(lines, usual) else usual)


def _typed(cells: Sequence[str], lines: str, mark: str | None) -> Any:
    """A column as integers, floats or text."""
    if mark and not parse_numbers(cells[:_TRIAL_CELLS], mark)[1].any():
        values, unreadable = parse_numbers(cells, mark)
        if not unreadable.any() and not _IDENTIFIER.search(f"\n{lines}\n"):
            whole = mark not in lines and (values == np.round(values)).all()
            exact = whole and np.abs(values).max() < _LARGEST_INTEGER
            return values.astype(np.int64) if exact else values
    return [cell or None for cell in cells]


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
