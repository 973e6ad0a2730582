"""KUAB .fwd: lines whose first letter says what they hold.

No native file was seen. The layout is that on which FAA BAKFAA's field map and open parsers agree.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...errors import InputError
from ...model.notices import Code, Severity
from ...model.units import Unit, unit
from ..cells.alignment import aligned, column_spans
from ..cells.headings import BRACKETS
from ..channels import Recording, Role
from .calendars import Calendar
from .fields import (
    COMMENT,
    DROP,
    LANE,
    LATITUDE,
    LONGITUDE,
    TIME,
    Field,
    deflections,
    header_numbers,
    position,
    stated_unit,
    temperatures,
)
from .ledger import Ledger

UNVERIFIED_FORMAT = Code("unverified format", Severity.CAUTION)
HEMISPHERE_ASSUMED = Code("hemisphere assumed", Severity.NOTE)

_LABELS = {
    "lane": LANE,
    "road": Field(Role.FEATURE, "road"),
    "direction": Field(Role.DIRECTION, "direction"),
}
_RADIUS, _DISTANCES = "plate radius", "sensor distance"
_CLOCK = re.compile(r"\d+:\d\d(:\d\d)?")
# Degrees run into minutes: DDMM.mmmm.
_ANGLE = re.compile(r"([-NSEW]?)(\d{0,3}?)([0-5]?\d\.\d{4,})([NSEW]?)")


@dataclass
class _Header:
    """The `I` lines' `values` by key in lower case, and the words of the two `J` lines."""

    values: dict[str, str] = field(default_factory=dict)
    names: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)


def read_kuab(text: str, source: str) -> Recording:
    """The drops of a KUAB .fwd file."""
    ledger, header = _scan(text, source)
    offsets, length = _lengths(header, _DISTANCES, source)
    count = sum(bool(re.fullmatch(r"D\d+", name)) for name in header.names) or len(offsets)
    if not (count and header.names):
        raise InputError(
            f"{source}: this KUAB file lacks the J lines that name its columns, so it is damaged "
            "or cut off. Export or copy it again."
        )
    fields = _fields(header, count)
    usual = _line_up(ledger, text, len(header.names))
    further = _further_fields(header, usual, len(fields))
    _add_times_and_positions(ledger, header, further, len(fields))
    fields += [None if each in (TIME, LATITUDE, LONGITUDE) else each for each in further]

    channels = ledger.channels(fields, text)
    radii, radius_unit = _lengths(header, _RADIUS, source)
    if radii.size:
        channels.append(ledger.constant(Field(Role.RADIUS, "radius", radius_unit), radii[0]))
    ledger.notices.add(
        UNVERIFIED_FORMAT,
        "The KUAB reader follows published descriptions, and no native file was seen. "
        "Check the first drop against the machine's own software.",
    )
    placed = offsets if offsets.size else None
    return Recording(source, "KUAB", channels, placed, length, notices=ledger.notices)


def _scan(text: str, source: str) -> tuple[Ledger, _Header]:
    """The drops, each as a station of its own with the labels then in force, and the header."""
    ledger, header = Ledger(source), _Header()
    labels: dict[Field, Any] = {}
    known = dict(_LABELS)
    for line, content in enumerate(text.split("\n"), 1):
        kind, rest = content[:1], content[1:]
        key, _, value = (part.strip() for part in rest.partition(":"))
        key, words, changed = " ".join(key.lower().split()), rest.split(), False
        if kind == "D":
            ledger.stations.append(dict(labels))
            ledger.add_drop(line, rest.replace(",", ".").split())
        elif kind in ("C", "c") and ledger.stations:
            comments = [ledger.stations[-1].get(COMMENT), rest.strip()]
            ledger.stations[-1][COMMENT] = "; ".join(filter(None, comments)) or None
        elif kind == "B" or (kind == "H" and key in _LABELS):
            labels[known.setdefault(key, Field(Role.OTHER, f"block {key}"))] = value or None
        elif kind == "I":
            changed = header.values.setdefault(key, value) != value and key in (_RADIUS, _DISTANCES)
        elif kind == "J" and any(map(str.isalnum, rest)):
            if not header.names:
                header.names = re.sub(r"(?i)\bE[ -]+mod", "Emod", rest).split()
            elif not header.units or any(stated_unit(word, "force") for word in words):
                header.units = header.units or words
                changed = header.units != words
        if changed:
            raise InputError(
                f"{source}, line {line}: the units or sensors change here. "
                "Give each survey as a file of its own."
            )
    return ledger, header


def _lengths(header: _Header, key: str, source: str) -> tuple[np.ndarray, Unit | None]:
    """The numbers of an `I` line, and the unit in the brackets after them."""
    value = header.values.get(key, "")
    bracket = BRACKETS.search(value)
    numbers = header_numbers(BRACKETS.sub("", value).split(), f"the {key}", source)
    return numbers, stated_unit(bracket and bracket[1], "length")


def _fields(header: _Header, count: int) -> list[Field | None]:
    """The columns that come in a fixed order, whatever language names them."""
    # Code pages differ in their signs for micro and degree, which are the only ones used here.
    words = [re.sub(r"^[^ -~]m$", "um", word.strip("()[]")) for word in header.units]
    forces = [stated_unit(word, "force") for word in words]
    load = next((place for place, found in enumerate(forces) if found), None)
    before, after = (words[:1], []) if load is None else (words[:load], words[load + 1 :])
    lengths = {stated_unit(word, "length") for word in after[:count]}
    fields: list[Field | None] = [
        Field(Role.STATION, "station", stated_unit("".join(before[:1]), "length")),
        DROP,
        Field(Role.LOAD, "load", None if load is None else forces[load]),
        *deflections(count, lengths.pop() if len(lengths) == 1 else None),
    ]
    scales = [word[-1] for word in words if re.fullmatch(r"(deg|[^ -~]|o)?[CF]", word)]
    if len(scales) >= 2:
        fields += [temperatures(unit(scales[0]))[0], temperatures(unit(scales[1]))[1]]
    return fields


def _line_up(ledger: Ledger, text: str, names: int) -> list[str]:
    """Give blank cells their place, as where the GPS had no fix. Returns a full row's cells."""
    widths = Counter(map(len, ledger.drops))
    width = names if names in widths else max(widths, key=lambda n: (widths[n], n), default=0)
    lines = text.replace(",", ".").split("\n")
    rows = [
        (lines[line - 1], cells) for line, cells in zip(ledger.lines, ledger.drops, strict=True)
    ]
    full = [row for row in rows if len(row[1]) == width]
    spans = column_spans(full)
    for index, (line, cells) in enumerate(rows):
        ends_file = ledger.lines[index] == len(lines)
        if len(cells) < width and (placed := aligned(line, cells, spans)):
            ledger.drops[index] = placed + ([] if ends_file else [""] * (width - len(placed)))
    return full[0][1] if full else []


def _further_fields(header: _Header, usual: list[str], start: int) -> list[Field]:
    """The columns from `start`, which vary. Their names may be translated, so their form tells."""
    named = len(header.names) == len(usual)
    names = header.names if named else [f"column {place + 1}" for place in range(len(usual))]
    fields = [Field(Role.OTHER, name) for name in names[start:]]
    modulus = next(filter(None, (stated_unit(word, "pressure") for word in header.units)), None)
    angles = []
    for place, (name, cell) in enumerate(zip(names[start:], usual[start:], strict=True)):
        if _CLOCK.fullmatch(cell):
            fields[place] = TIME
        elif _ANGLE.fullmatch(cell):
            angles.append(place)
        elif name == "Emod":
            fields[place] = Field(Role.OTHER, "Emod", modulus)
    if len(angles) == 2:
        first, second = angles[::-1] if names[start + angles[0]].lower()[:3] == "lon" else angles
        fields[first], fields[second] = LATITUDE, LONGITUDE
    return fields


def _add_times_and_positions(
    ledger: Ledger, header: _Header, further: list[Field], start: int
) -> None:
    calendar, signed = _calendar(header.values.get("date created", "")), False
    for station, cells in zip(ledger.stations, ledger.drops, strict=True):
        if len(cells) != start + len(further):
            continue
        own = dict(zip(further, cells[start:], strict=True))
        station[TIME] = calendar.stamp(own.get(TIME, ""))
        north, east = (_ANGLE.fullmatch(own.get(each, "")) for each in (LATITUDE, LONGITUDE))
        if north and east:
            station.update(position(_degrees(north), _degrees(east)))
            signed = signed or any(north.group(1, 4) + east.group(1, 4))
    if LATITUDE in further and not signed:
        words = "The positions name no hemisphere, so they are taken as north and east."
        ledger.notices.add(HEMISPHERE_ASSUMED, words)


def _calendar(written: str) -> Calendar:
    """From year.month.day., day-month-year or month/day/year."""
    parts = re.findall(r"\d+", written)
    if len(parts) < 3:
        return Calendar()
    first, second, third = parts[:3]
    if len(first) == 4:
        return Calendar.starting(first, second, third)
    if "/" in written and int(first) <= 12:
        return Calendar.starting(third, first, second)
    return Calendar.starting(third, second, first)


def _degrees(angle: re.Match[str]) -> float:
    before, degrees, minutes, after = angle.groups()
    size = int(degrees or 0) + float(minutes) / 60
    return -size if (before or after) in ("-", "S", "W") else size
