"""The middle of a long text table, which pandas splits into columns many times faster than rows.

Titles, headings and cut-off cells are at the ends, which are read row by row like any short file.
Pandas decides nothing: it takes the middle only if every line there is one plain row of data.
"""

import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .grids import SAMPLE_ROWS, Grid, text_grid
from .numerals import LARGEST

# Each end has this many lines, which is more than is ever searched for a heading or a cut.
END_LINES = SAMPLE_ROWS + 100


@dataclass(frozen=True)
class Outline:
    """The rows at both `ends` of `text`, and the `middle_count` lines of the unsplit `middle`.

    A short or irregular text has no middle, and all of its rows are in `ends`.
    """

    text: str
    ends: Grid
    middle: str = ""
    middle_count: int = 0

    @cached_property
    def middle_lines(self) -> np.ndarray:
        """The number of each line in the middle."""
        return END_LINES + 1 + np.arange(self.middle_count)

    def whole(self) -> Grid:
        """Every row."""
        return text_grid(self.text, self.ends.source) if self.middle else self.ends

    def middle_columns(
        self, heading: list[list[str]], numeric: Collection[int], mark: str
    ) -> list[np.ndarray] | None:
        """The middle under each cell of `heading`, or None if any row needs more care.

        Columns are text, but for the `numeric` places, if they hold only blanks and plain numbers
        with this decimal `mark`.
        """
        width = len(heading[0])
        try:
            frame = pd.read_csv(
                io.BytesIO(self.middle.encode()),
                sep=self.ends.separator,
                decimal=mark,
                header=None,
                dtype={place: object for place in range(width) if place not in numeric},
                keep_default_na=False,
                na_values={place: [""] for place in numeric},
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            return None
        columns = [cells.to_numpy() for _, cells in frame.items()]
        if len(frame) != self.middle_count or len(columns) < width:
            return None
        if odd := {place for place in numeric if not _are_numbers(columns[place])}:
            return self.middle_columns(heading, set(numeric) - odd, mark)
        overflows = any((cells.astype(object) != "").any() for cells in columns[width:])
        return None if overflows or _has_other_rows(columns[:width], heading) else columns[:width]


def outline(text: str, source: str) -> Outline:
    """The outline of `text`, split at whichever separator it uses."""
    *head, rest = text.split("\n", END_LINES)
    middle, *tail = rest.rsplit("\n", END_LINES)
    # Without quotation marks that span lines, each part splits as it would in the whole.
    unpaired = any(line.count('"') % 2 for line in (*head, *tail))
    if len(tail) == END_LINES and any(map(str.isalnum, "".join(head))) and not unpaired:
        ends = text_grid("\n".join([*head, *tail]), source)
        spans_lines = any("\n" in "".join(row) for row in ends.rows)
        in_head = sum(line <= END_LINES for line in ends.lines)
        sampled = min(in_head, len(ends.lines) - in_head) >= SAMPLE_ROWS
        if sampled and not (ends.layout or spans_lines or "\0" in middle):
            count = middle.count("\n") + 1
            lines = [*ends.lines[:in_head], *(line + count for line in ends.lines[in_head:])]
            return Outline(text, replace(ends, lines=lines), middle, count)
    return Outline(text, text_grid(text, source))


def _are_numbers(cells: np.ndarray) -> bool:
    return cells.dtype.kind in "if" and not (np.abs(cells) > LARGEST).any()


def _has_other_rows(columns: list[np.ndarray], heading: list[list[str]]) -> bool:
    """Whether a row may be a repeated heading, a remark or empty."""
    for row in heading:
        place = next(place for place, cell in enumerate(row) if cell.strip())
        cells = columns[min(place, len(columns) - 1)]
        if cells.dtype == object and (cells == row[place]).any():
            return True
    bare = np.arange(len(columns[0]))
    for cells in sorted(columns[1:], key=lambda cells: cells.dtype == object):
        if cells.dtype == object:
            bare = bare[np.array([not cell.strip() for cell in cells[bare].tolist()], bool)]
        else:
            bare = bare[np.isnan(cells[bare])]
    return bool(bare.size)
