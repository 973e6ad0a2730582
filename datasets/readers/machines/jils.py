"""JILS: peaks in .DAT files and time histories in .THY files, in kips, mils and feet."""

import re
from statistics import mode

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Notice
from ...model.units import unit
from ..cells.numerals import looks_cut, parse_numbers
from ..channels import Recording, Role
from ..traces import DAMAGED_TRACE, INCOMPLETE_TRACE, find_peaks
from .calendars import Calendar
from .fields import (
    COMMENT,
    DROP,
    LANE,
    TIME,
    Field,
    channels_of,
    deflections,
    number,
    position,
    temperatures,
)
from .ledger import Ledger

_TEST = Field(Role.OTHER, "test")
_MILEPOST = Field(Role.STATION, "station", unit("ft"))
_LOAD = Field(Role.LOAD, "load", unit("kip"))
_RADIUS = Field(Role.RADIUS, "radius", unit("in"))
_AIR, _SURFACE, _ = temperatures(unit("F"))
# A drop's line has these before its deflections, and the surface's temperature after them.
_LEADING = (None, None, _MILEPOST, None, _LOAD)

_DATE = re.compile(r"Date-Time:\s*(\d+)[/-](\d+)[/-](\d+)(.*)", re.IGNORECASE)
_COMPLETED = re.compile(r"Time: *(\d+:\d+)(?:.*Air Temp \(F\): *(\S+))?")
_ANGLE = re.compile(r"(\d+) *deg *([\d.]+) *([NSEW])")
_STATION = re.compile(r"Station: *(\S+) +Lane: *(\S+) +Milepost: *(\S+)")


def read_jils_peaks(text: str, source: str) -> Recording:
    """The drops of a .DAT file. Most hold neither offsets nor a radius."""
    ledger = _scan_peaks(text, source)
    count = _count_sensors(text, ledger)
    channels = ledger.channels([*_LEADING, *deflections(count, unit("mil")), _SURFACE], text)
    # One variant lists the plate's radius and the offsets on the first line, in inches.
    geometry = re.findall(r", *([A-Za-z])(-?\d+\.?\d*)", text.partition("\n")[0])
    if radii := [float(value) for letter, value in geometry if letter == "P"]:
        channels.append(ledger.constant(_RADIUS, radii[-1]))
    listed = [float(value) for letter, value in geometry if letter != "P"]
    offsets = np.array(listed) if len(listed) == count else None
    return Recording(source, "JILS peaks", channels, offsets, unit("in"), notices=ledger.notices)


def read_jils_histories(text: str, source: str) -> Recording:
    """The drops of a .THY file, with their traces."""
    marks = list(re.finditer(r"^(?:Station:|Drop #).*", text, re.MULTILINE))
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    labels, traces, starts = [], [], []
    station, line, seen = {}, 1, 0
    for mark, end in zip(marks, ends, strict=False):
        line, seen = line + text.count("\n", seen, mark.start()), mark.start()
        if mark[0].startswith("Station:"):
            found = _STATION.match(mark[0])
            station = {_TEST: found[1], LANE: found[2], _MILEPOST: found[3]} if found else {}
            continue
        drop = number("".join(mark[0].removeprefix("Drop #").split()[:1]))
        labels.append(station | {DROP: drop})
        traces.append(_samples(text[mark.end() : end]))
        starts.append(line)
    headings = re.findall(r"(?m)^Time +Force.*", text)
    count = max((len(heading.split()) - 2 for heading in headings), default=0)
    if not traces or count < 1:
        raise InputError(f"{source}: the file holds no drops, and may be cut off. Copy it again.")

    peaks, lines = find_peaks(traces, starts, count, source), pd.Index(starts, name="line")
    traced = zip([_LOAD, *deflections(count, unit("mil"))], peaks.values.T, strict=True)
    channels = [
        *channels_of(labels, lines),
        *(field.channel(values, lines) for field, values in traced),
        peaks.duration_channel(lines),
    ]
    return Recording(
        source, "JILS histories", channels, traces=peaks.histories, notices=peaks.notices
    )


def _scan_peaks(text: str, source: str) -> Ledger:
    ledger, test, calendar = Ledger(source), None, _calendar(text)
    for line, content in enumerate(text.split("\n"), 1):
        cells = content.split()
        if not cells or line == 1:
            continue
        damaged_drop = ledger.drops and ":" not in content and len(cells) > len(_LEADING)
        if cells[0].isdecimal() or damaged_drop:
            if cells[0] != test:
                test = cells[0]
                ledger.stations.append({_TEST: test, LANE: "".join(cells[1:2])})
            ledger.add_drop(line, cells)
        elif ledger.stations:
            station = ledger.stations[-1]
            if cells[0] == "Note:":
                station[COMMENT] = " ".join(cells[1:]) or None
            elif cells[0] == "GPS:" and len(angles := _ANGLE.findall(content)) == 2:
                station.update(position(*(_degrees(*angle) for angle in angles)))
            elif completed := _COMPLETED.search(content):
                station[TIME] = calendar.stamp(completed[1])
                station[_AIR] = number(completed[2] or "")
                test = None
    return ledger


def _count_sensors(text: str, ledger: Ledger) -> int:
    """By the usual width of a drop, or by the header where there are too few drops to vote."""
    listed = re.search(r"^Sensors:(.*)", text, re.MULTILINE)
    count = len(listed[1].replace(",", " ").split()) if listed else 0
    widths = [len(cells) for cells in ledger.drops]
    if count and len(widths) <= 2:
        return count
    return mode(widths or [0]) - len(_LEADING) - 1


def _samples(block: str) -> np.ndarray | Notice:
    """A drop's rows of time (s), load and downward deflections, or what is wrong with them."""
    head = re.search(r"(Time +Force.*)\s+.*Number_of_samples: *(\d+)", block)
    if head is None:
        return Notice(DAMAGED_TRACE, "the trace has no heading")
    rows, columns = int(head[2]), len(head[1].split())
    cells = block[head.end() :].split()
    open_ended = not block[-1].isspace() and looks_cut("".join(cells[-1:]), cells[-9:-1])
    if len(cells) != rows * columns or open_ended:
        words = f"the trace is cut off or damaged, with {len(cells)} of {rows * columns} values"
        return Notice(INCOMPLETE_TRACE, words)
    samples = parse_numbers(cells)[0].reshape(rows, columns)
    samples[:, 0] *= 1e-3  # from ms
    samples[:, 2:] *= -1  # JILS counts downward as negative
    return samples


def _calendar(text: str) -> Calendar:
    """From when the file was opened, which may be the day before its first test ended."""
    if not (found := _DATE.search(text)):
        return Calendar()
    month, day, year, clock = found.groups()
    calendar = Calendar.starting(year, month, day)
    calendar.stamp(clock)
    return calendar


def _degrees(degrees: str, minutes: str, hemisphere: str) -> float:
    return (int(degrees) + number(minutes) / 60) * (-1 if hemisphere in "SW" else 1)
