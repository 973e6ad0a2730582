"""Dates and clock times, as machines, interrogators and people write them.

Every time is the local one that was written: a zone such as +02:00 is left aside.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...model.places import Times
from .labels import to_labels

# Two or three numbers between colons, and the letter of AM or PM.
_CLOCK = re.compile(r"(\d+):(?:(\d{1,2}):)?(\d\d(?:[.,]\d+)?)\s*([ap](?=\.?m))?", re.IGNORECASE)
_CLOCK_AND_ZONE = _CLOCK.pattern + r"(?:\.?m\.?)?\s*(?:z|utc|gmt)?(?:[-+]\d\d:?\d\d\b)?"
# Most stamps are in one of these layouts, which pandas reads many times faster than the rest.
_ISO_STAMPS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M")
# Dates are matched with a hyphen between their parts.
_PLAIN_DATES = ("%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y")
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")
# A year of two digits up to this one is in the present century.
_LAST_SHORT_YEAR = 70
_NO_DATE = np.datetime64("NaT", "ms")


def to_times(stamps: pd.Series | None, dates: pd.Series | None = None) -> Times | None:
    """When each row was measured, from a column of `stamps`, one of `dates`, or both.

    Either may hold dates, times of day or both. The hour is read to the minute. A column whose
    times are all midnight holds dates only, and has no hour.

    >>> to_times(pd.Series(["7/13/2021 2:30:00 PM", "8:00", None])).hour.tolist()
    [14.5, 8.0, nan]
    >>> to_times(pd.Series(["23:59:30"]), pd.Series(["20210713"])).instant.astype(str).tolist()
    ['2021-07-13T23:59:30.000']
    """
    columns = [_split(column) for column in (stamps, dates) if column is not None]
    if not columns:
        return None
    seconds, written = columns[0]
    for other_seconds, other_written in columns[1:]:
        seconds = np.where(np.isnan(seconds), other_seconds, seconds)
        written = np.where(pd.isna(written), other_written, written)
    date, day = _dates(written)
    since_midnight = np.round(1000 * np.nan_to_num(seconds)).astype("timedelta64[ms]")
    hours, minutes = np.divmod(seconds // 60, 60)
    return Times(instant=date + since_midnight, day=day, hour=hours + minutes / 60)


def has_clock(cell: str) -> bool:
    """Whether `cell` holds a time such as 14:05 or 2:05:33 PM."""
    return _CLOCK.search(cell) is not None


def clock_seconds(cells: Sequence[str], *, short_is_hours: bool) -> np.ndarray:
    """The seconds since midnight in each cell, or NaN.

    A time in two parts, such as 10:05, is hours and minutes if `short_is_hours`, and otherwise
    minutes and seconds.
    """
    codes, distinct = pd.factorize(np.array(cells, object))
    found = [_CLOCK.search(cell) for cell in distinct]
    seconds = [_seconds(clock, short_is_hours) if clock else np.nan for clock in found]
    return np.array(seconds, float)[codes]


def possible_dates(cells: Sequence[str]) -> np.ndarray:
    """Each cell's date or NaT, as (cell, order): with the day first, and with the month first."""
    rows, text = pd.factorize(_split_free_text(np.array(cells, object))[1])
    orders = [_parsed(text, (*order, *_PLAIN_DATES)) for order in (_DAY_FIRST, _MONTH_FIRST)]
    return np.column_stack([np.append(dates, _NO_DATE)[rows] for dates in orders])


def iso_stamp(*fields: str) -> str | None:
    """ISO text from a year, month, day, hour and minute, and perhaps seconds."""
    try:
        year, month, day, *clock = map(int, fields)
    except ValueError:
        return None
    if year < 100:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    return f"{year}-{month:02}-{day:02} {':'.join(f'{part:02}' for part in clock)}".strip()


def iso_date(text: str, layout: str) -> str:
    """ISO text for a date in this `layout`, such as "%d-%b-%Y". It is empty if there is none."""
    date = pd.to_datetime(text, format=layout, errors="coerce")
    return "" if pd.isna(date) else date.date().isoformat()


def _seconds(clock: re.Match[str], short_is_hours: bool) -> float:
    first, middle, last, half = clock.groups()
    last = float(last.replace(",", "."))
    if middle:
        hours, minutes, seconds = float(first), float(middle), last
    elif short_is_hours:
        hours, minutes, seconds = float(first), last, 0.0
    else:
        hours, minutes, seconds = 0.0, float(first), last
    if half:
        hours = hours % 12 + (12 if half in "pP" else 0)
    return 3600 * hours + 60 * minutes + seconds


def _split(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's seconds since midnight or NaN, and its date with hyphens or None."""
    rows, distinct = pd.factorize(column, use_na_sentinel=False)
    cells = np.asarray(distinct, object)
    text = np.array([str(cell) for cell in cells], object)
    # A bare time of day is lent a date, so that it is read as quickly as a stamp.
    undated = np.fromiter(map(len, text), int, len(text)) <= len("00:00:00")
    text[undated] = "2000-01-01 " + text[undated]
    instants = _parsed(text, _ISO_STAMPS)
    dates = instants.astype("datetime64[D]")
    seconds = (instants - dates) / np.timedelta64(1, "s")
    days, day_of_cell = np.unique(dates, return_inverse=True)
    written = days.astype(str).astype(object)[day_of_cell]
    written[undated] = None

    free = np.isnat(instants)
    seconds[free], written[free] = _split_free_text(cells[free])
    if not (seconds > 0).any():
        seconds[:] = np.nan
    return seconds[rows], written[rows]


def _split_free_text(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    text = pd.Series([label or "" for label in to_labels(pd.Series(cells))], dtype=object)
    seconds = clock_seconds(text.tolist(), short_is_hours=True)
    # Many stamps share a date, which is then looked at once.
    rows, dates = pd.factorize(text.str.replace(_CLOCK_AND_ZONE, " ", regex=True))
    written = np.array([_hyphenated(date) for date in dates], object)
    return np.where(seconds < 24 * 3600, seconds, np.nan), written[rows]


def _hyphenated(date: str) -> str | None:
    """The parts of a date between hyphens, or None for fewer than three."""
    parts = re.findall(r"\d+|[a-z]{3,}", date)
    if len(parts) == 1 and (compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", parts[0])):
        parts = compact.groups()
    return "-".join(parts) if len(parts) >= 3 else None


def _dates(written: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's date, which is NaT unless it is certain, and a number for its day."""
    rows, text = pd.factorize(written)
    day_first, month_first = _parsed(text, _DAY_FIRST), _parsed(text, _MONTH_FIRST)
    # One date such as 13/7 settles the order for its whole column.
    lead = int(np.isnat(month_first).sum() - np.isnat(day_first).sum())
    if lead:
        numeric = day_first if lead > 0 else month_first
    else:
        numeric = np.where(day_first == month_first, day_first, _NO_DATE)
    dates = np.where(np.isnat(numeric), _parsed(text, _PLAIN_DATES), numeric)
    days = pd.factorize(np.where(np.isnat(dates), text, dates.astype(str)))[0]
    return np.append(dates, _NO_DATE)[rows], np.append(days, -1)[rows]


def _parsed(text: np.ndarray, layouts: Sequence[str]) -> np.ndarray:
    """Each date by the first of `layouts` that fits it, or NaT."""
    dates = np.full(len(text), _NO_DATE)
    for layout in layouts:
        left = np.isnat(dates)
        if left.any():
            dates[left] = pd.to_datetime(text[left], format=layout, errors="coerce").to_numpy()
    return dates
