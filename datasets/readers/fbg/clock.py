"""Elapsed time from a log's stamps."""

from collections.abc import Sequence

import numpy as np

from ..cells.numerals import parse_numbers
from ..cells.times import clock_seconds, has_clock

_HOUR, _DAY = 3600, 86_400  # s


def elapsed_seconds(columns: Sequence[Sequence[str]]) -> tuple[np.ndarray, int] | None:
    """Each row's time, and which column gave it: the first with clock times, or else numbers.

    Only the time of day is read, so the order of day and month does not matter.
    """
    for index, cells in enumerate(columns):
        if has_clock(cells[len(cells) // 2]):
            return _spread(_since_first(cells)), index
    for index, cells in enumerate(columns):
        seconds = parse_numbers(cells, "," if "," in cells[len(cells) // 2] else ".")[0]
        if np.isfinite(seconds).mean() > 0.5:
            return _spread(seconds), index
    return None


def _since_first(cells: Sequence[str]) -> np.ndarray:
    # A spreadsheet cuts stamps down to minutes and seconds, which then start again every hour.
    seconds = clock_seconds(cells, short_is_hours=False)
    period = _DAY if cells[len(cells) // 2].count(":") > 1 else _HOUR
    read = np.isfinite(seconds)
    wraps = np.diff(seconds[read], prepend=seconds[read][0]) < -period / 2
    seconds[read] += period * np.cumsum(wraps) - seconds[read][0]
    return seconds


def _spread(seconds: np.ndarray) -> np.ndarray:
    """Times for rows that have none, or that share a stamp too coarse for the sampling rate."""
    rows = np.flatnonzero(np.isfinite(seconds))
    ticks = rows[np.diff(seconds[rows], prepend=-np.inf) != 0]
    if len(ticks) < 2:
        return np.full(len(seconds), seconds[rows[0]])
    times = seconds[ticks]
    step = np.median(np.diff(times) / np.diff(ticks))
    if ticks[-1] < len(seconds) - 1:
        times = np.append(times, times[-1] + step * (len(seconds) - 1 - ticks[-1]))
        ticks = np.append(ticks, len(seconds) - 1)
    return np.interp(np.arange(len(seconds)), ticks, times)
