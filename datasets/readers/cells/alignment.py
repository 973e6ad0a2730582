"""Columns that are lined up with spaces, where only its position shows a blank cell."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

# Where a cell or a column starts and ends in its line.
Span = tuple[int, int]


def column_spans(full_rows: Iterable[tuple[str, Sequence[str]]]) -> list[Span]:
    """What each column covers in these lines with their cells. Empty unless they line up."""
    columns = zip(*(_spans(line, cells) for line, cells in full_rows), strict=True)
    spans = [(min(start for start, _ in each), max(end for _, end in each)) for each in columns]
    return spans if all(left[1] < right[0] for left, right in pairwise(spans)) else []


def aligned(line: str, cells: Sequence[str], columns: Sequence[Span]) -> list[str] | None:
    """The `cells` of a short `line`, with a blank for each column that they skip.

    It is None if any cell stands under no column, or under two.

    >>> aligned(" 25      348", ["25", "348"], [(0, 3), (4, 8), (9, 12)])
    ['25', '', '348']
    """
    placed: list[str] = []
    for cell, (start, end) in zip(cells, _spans(line, cells), strict=True):
        under = [place for place, span in enumerate(columns) if span[0] < end and start < span[1]]
        if len(under) != 1 or under[0] < len(placed):
            return None
        left, right = columns[under[0]]
        within, flush = left <= start and end <= right, start == left or end == right
        if not (within or flush):
            return None
        placed += [""] * (under[0] - len(placed)) + [cell]
    return placed


def _spans(line: str, cells: Sequence[str]) -> list[Span]:
    spans, end = [], 0
    for cell in cells:
        start = line.find(cell, end)
        end = start + len(cell)
        spans.append((start, end))
    return spans
