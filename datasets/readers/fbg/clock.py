"""Elapsed time from a log's stamps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from ...model.notices import Code, Notices, Severity
from ...model.units import Unit
from ..cells.numerals import parse_numbers
from ..cells.times import clock_seconds, has_clock, possible_dates

DOUBTFUL_CLOCK = Code("doubtful clock", Severity.CAUTION)

_HOUR, _DAY = 3600, 86_400  # s
# A stamp that is followed by this many times the usual wait was the last before a pause.
_PAUSE_TICKS = 2.5


@dataclass(frozen=True)
class Clock:
    """What a log says of each sample's time.

    Attributes
    ----------
    seconds
        The time elapsed, or the time on the clock. NaN where a row has none.
    stamps
        The clock times as written, with their dates, if there are any.
    period
        The time (s) after which a clock without dates starts again.
    days
        Each stamp's date as a count of days, (sample, order): day first, and month first.
    """

    seconds: np.ndarray
    stamps: list[str] | None = None
    period: int | None = None
    days: np.ndarray | None = None

    @staticmethod
    def joined(parts: Sequence["Clock"]) -> "Clock":
        """The samples of clocks of one kind, one after another."""
        days = [part.days for part in parts if part.days is not None]
        return Clock(
            seconds=np.concatenate([part.seconds for part in parts]),
            stamps=list(chain.from_iterable(part.stamps or () for part in parts)) or None,
            period=parts[0].period,
            days=np.concatenate(days) if days else None,
        )

    def ends(self) -> np.ndarray:
        """The first and the last time (s), as (end, order of day and month). NaN if impossible."""
        times = self._by_order()
        return times[np.isfinite(times).any(axis=1)][[0, -1]]

    def tick(self) -> float:
        """The usual time (s) from one stamp to the next that differs."""
        steps = np.diff(self.seconds)
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0

    def elapsed(self) -> tuple[np.ndarray, Notices]:
        """Each sample's time (s), from the first stamp if there are stamps, and any doubts."""
        notices = Notices()
        time = self._dated(notices) if self.days is not None else self.seconds.copy()
        read = np.flatnonzero(np.isfinite(time))
        if self.period:
            wraps = np.diff(time[read], prepend=time[read[0]]) < -self.period / 2
            time[read] += self.period * np.cumsum(wraps)
        elif self.days is not None and (np.ptp(self.days[read], axis=0) == 0).any():
            # Some programs write the date of the start on every row, even after midnight.
            wraps = np.diff(time[read], prepend=time[read[0]]) < _HOUR - _DAY
            time[read] += _DAY * np.cumsum(wraps)
        if self.stamps:
            time -= time[read[0]]
            if self.period == _HOUR and not (self.seconds[read] % 1).any():
                words = f"Times such as {self.stamps[read[0]]} are taken as minutes and seconds."
                notices.add(DOUBTFUL_CLOCK, f"{words} If they are hours, add :00 or the date.")
        if len(back := read[1:][np.diff(time[read]) < 0]):
            words = f"The clock goes back at sample {back[0] + 1:,}, and {len(back):,} in all."
            notices.add(DOUBTFUL_CLOCK, f"{words} The samples stay in the file's order.")
        return _spread(time), notices

    def _by_order(self) -> np.ndarray:
        if self.days is None:
            return self.seconds[:, None]
        return self.seconds[:, None] + _DAY * self.days

    def _dated(self, notices: Notices) -> np.ndarray:
        """Times by the order of day and month that reads most dates, in the shortest run."""
        assert self.days is not None
        # Counting from the log's own first day keeps the digits of a fraction of a second.
        days = self.days - np.fmin.reduce(self.days)
        orders = [self.seconds + _DAY * each for each in days.T]
        unread = [int(np.isnan(time).sum()) for time in orders]
        steps = [np.diff(time[np.isfinite(time)]) for time in orders]
        travel = [float(np.abs(step).sum()) for step in steps]
        best = min((0, 1), key=lambda order: (unread[order], travel[order]))
        # A log that runs through midnight shows which number is the day. One that pauses does not.
        pauses = (steps[best] > max(_HOUR, _PAUSE_TICKS * self.tick())).any()
        if unread[0] == unread[1] and abs(travel[0] - travel[1]) > _HOUR and pauses:
            words = f"The dates are read with the {('day', 'month')[best]} first, which makes the "
            notices.add(DOUBTFUL_CLOCK, words + "log shorter. If not, write them as 2024-05-31.")
        return orders[best]


def read_clock(columns: Sequence[Sequence[str]], units: Sequence[Unit | None]) -> Clock | None:
    """The clock in the first of `columns` that has clock times, or else numbers.

    Numbers are in that column's entry of `units`, or in seconds. Another column may hold the date.
    """
    for cells in columns:
        if has_clock(_typical(cells)):
            return _stamped(cells, columns)
    for cells, unit in zip(columns, units, strict=True):
        numbers = parse_numbers(cells, "," if "," in _typical(cells) else ".")[0]
        if np.isfinite(numbers).mean() > 0.5:
            return Clock(unit.to_si(numbers) if unit and unit.dimension == "time" else numbers)
    return None


def _typical(cells: Sequence[str]) -> str:
    return next((cell for cell in cells[len(cells) // 2 :] if cell), "")


def _has_date(cell: str) -> bool:
    return not np.isnat(possible_dates([cell])).all()


def _stamped(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> Clock:
    stamps, typical = list(cells), _typical(cells)
    dates = next((each for each in (cells, *columns) if _has_date(_typical(each))), None)
    if dates is not None and dates is not cells:
        stamps = [f"{date} {time}".strip() for date, time in zip(dates, cells, strict=True)]
    # A spreadsheet cuts stamps down to minutes and seconds, but then it drops the date too.
    has_hours = dates is not None or typical.count(":") > 1 or "m" in typical.lower()
    seconds = clock_seconds(cells, short_is_hours=has_hours)
    if dates is None:
        return Clock(seconds, stamps, period=_DAY if has_hours else _HOUR)
    return Clock(seconds, stamps, days=_days(dates))


def _days(cells: Sequence[str]) -> np.ndarray:
    """Each cell's date in days, as (cell, order of day and month), or NaN."""
    # Stamps that differ only in their minutes and seconds share a date, so one is read for all.
    typical = _typical(cells)
    date_first = has_clock(typical) and _has_date(typical.partition(":")[0] + ":00")
    keys = [cell.partition(":")[0] for cell in cells] if date_first else cells
    rows = pd.factorize(np.array(keys, object))[0]
    firsts: list[int] = np.unique(rows, return_index=True)[1].tolist()
    dates = possible_dates([cells[row] for row in firsts])
    return ((dates - np.datetime64(0, "D")) / np.timedelta64(1, "D"))[rows]


def _spread(seconds: np.ndarray) -> np.ndarray:
    """Times for rows that have none, or that share a stamp too coarse for the sampling rate."""
    rows = np.flatnonzero(np.isfinite(seconds))
    ticks = rows[np.diff(seconds[rows], prepend=-np.inf) != 0]
    if len(ticks) == len(seconds):
        return seconds
    if len(ticks) < 2:
        return np.full(len(seconds), seconds[rows[0]])
    waits = np.diff(seconds[ticks])
    steps = waits / np.diff(ticks)
    usual = np.median(steps)
    # The rows before a pause keep their pace, and do not spread across it.
    paused = (waits < 0) | ((waits > _PAUSE_TICKS * np.median(waits)) & (steps > usual))
    steps = np.append(np.where(paused, usual, steps), usual)
    samples = np.arange(len(seconds))
    tick = np.maximum(np.searchsorted(ticks, samples, side="right") - 1, 0)
    return seconds[ticks[tick]] + steps[tick] * np.maximum(samples - ticks[tick], 0)
