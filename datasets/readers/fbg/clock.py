"""Elapsed time from a log's stamps."""

import re
from collections.abc import Sequence

import numpy as np

from ..cells.numerals import parse_numbers

_STAMP = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,]\d+)?) *([ap](?=\.?m))?", re.IGNORECASE)


def elapsed_seconds(columns: Sequence[Sequence[str]]) -> tuple[np.ndarray, int] | None:
    """Each row's time, and which column gave it: the first with clock times, or else numbers.

    Only the time of day is read, so the order of day and month does not matter.
    """
    for index, cells in enumerate(columns):
        if _STAMP.search(cells[len(cells) // 2]):
            return _spread(_clock(cells)), index
    for index, cells in enumerate(columns):
        seconds = parse_numbers(cells, "," if "," in cells[len(cells) // 2] else ".")[0]
        if 2 * np.isfinite(seconds).sum() > len(cells):
            return _spread(seconds), index
    return None


def _clock(cells: Sequence[str]) -> np.ndarray:
    known = {cell: _time_of_day(cell) for cell in set(cells)}
    seconds = np.array([known[cell] for cell in cells])
    read = np.isfinite(seconds)
    # A spreadsheet cuts stamps down to minutes and seconds, which then start again every hour.
    period = 86_400 if cells[len(cells) // 2].count(":") > 1 else 3600
    wraps = np.diff(seconds[read], prepend=seconds[read][0]) < -period / 2
    seconds[read] += period * np.cumsum(wraps) - seconds[read][0]
    return seconds


def _time_of_day(cell: str) -> float:
    stamp = _STAMP.search(cell)
    if stamp is None:
        return np.nan
    hours = int(stamp[1] or 0)
    if stamp[4]:
        hours = hours % 12 + 12 * (stamp[4] in "pP")
    return 3600 * hours + 60 * int(stamp[2]) + float(stamp[3].replace(",", "."))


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
