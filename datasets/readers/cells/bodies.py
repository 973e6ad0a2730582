"""The rows below a table's heading, with each cell in its own column or marked as doubtful."""

from collections.abc import Sequence
from itertools import zip_longest

from .alignment import Span, aligned, column_spans
from .grids import SAMPLE_ROWS, Grid
from .numerals import is_number, looks_cut, marked_cut_off, padding


def body_rows(
    grid: Grid, start: int, heading: list[list[str]], names: Sequence[str]
) -> tuple[list[list[str]], list[int]]:
    """The rows of data from `start` and their lines, without repeated headings and remarks."""
    width = len(names)
    rows, lines = [], []
    for row, line in zip(grid.rows[start:], grid.lines[start:], strict=True):
        if row in heading or (width > 2 and not any(row[1:3]) and _is_remark(row)):
            continue
        rows.append(_shortened(row, width, grid.separator) if len(row) > width else row)
        lines.append(line)
    if grid.layout and any(len(row) < width for row in rows):
        rows = _realigned(grid, start - len(heading), names, rows, lines)
    return rows, lines


def unit_cells(grid: Grid, heading: list[list[str]], names: Sequence[str]) -> list[str]:
    """The cell under each of `names` in the row of units, if there is one that can be placed."""
    units = heading[1][: len(names)] if heading[1:] else []
    if not (grid.layout and 0 < len(units) < len(names)):
        return units
    above, line = (grid.layout[grid.lines[grid.rows.index(row)] - 1] for row in heading)
    return aligned(line, units, column_spans([(above, names)])) or []


def mark_cut_cell(rows: list[list[str]], width: int) -> int | None:
    """The place in its row of the file's last cell, if that has lost digits."""
    *above, last = rows[-SAMPLE_ROWS:]
    place, cell = len(last) - 1, last[-1].strip()
    short_row = len(last) < min(map(len, above), default=width)
    begins_number = cell in ("", "-") or is_number(cell)
    earlier = [row[place] for row in above if len(row) > place]
    padded_to = max(map(padding, zip_longest(*above, last[:-1], fillvalue="")), default=0)
    if not ((short_row and begins_number) or looks_cut(cell, earlier, padded_to)):
        return None
    rows[-1] = [*last[:-1], marked_cut_off(cell)]
    return place


def _is_remark(row: Sequence[str]) -> bool:
    return not any(row[1:]) and (row[0].startswith(("#", "```")) or " " in row[0].strip())


def _shortened(row: list[str], width: int, separator: str) -> list[str]:
    """A row with too many cells. Words at its end are one remark, but numbers have lost place."""
    extra = [cell for cell in row[width:] if cell.strip()]
    row = row[:width]
    if extra and is_number(extra[-1].strip()):
        return _marked(row, "many")
    if extra and not is_number(row[-1].strip()):
        row[-1] = f"{separator} ".join([row[-1], *extra])
    return row


def _realigned(
    grid: Grid, header: int, names: Sequence[str], rows: list[list[str]], lines: list[int]
) -> list[list[str]]:
    """Rows between spaces, where a blank cell would let those after it slip to the left."""
    width, texts = len(names), [grid.layout[line - 1] for line in lines]
    cells = dict(zip(grid.lines, grid.rows, strict=True))
    full = [
        (text, row)
        for text, row, line in zip(texts, rows, lines, strict=True)
        if len(cells[line]) == width and any(map(is_number, row))
    ]
    spans: list[Span] = column_spans(full or [(grid.layout[grid.lines[header] - 1], names)])
    # A row that lacks only the remark at its end needs no alignment to be understood.
    ends_in_words = bool(full) and not any(is_number(row[-1]) for _, row in full)

    def placed(text: str, row: list[str]) -> list[str]:
        if len(row) == width:
            return row
        lacks_remark = ends_in_words and len(row) == width - 1 and is_number(row[-1])
        return aligned(text, row, spans) or (row if lacks_remark else _marked(row, "few"))

    return list(map(placed, texts, rows))


def _marked(row: list[str], amount: str) -> list[str]:
    """A row whose numbers may belong to other columns, as text that says so."""
    doubt = f" (in a row with too {amount} cells)"
    return [cell + doubt if is_number(cell.strip()) else cell for cell in row]
