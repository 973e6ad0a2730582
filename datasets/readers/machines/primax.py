"""Carl Bro, Grontmij and Sweco PRIMAX: tab-separated blocks of labelled values and of drops."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Notices
from ...model.units import Unit, unit
from ..channels import Channel, Recording, Role
from .calendars import Calendar
from .fields import (
    COMMENT,
    DROP,
    LANE,
    PULSE_TIME_NOTICE,
    PULSE_TIME_SHARE,
    TIME,
    Field,
    header_numbers,
    number,
    position,
    stated_unit,
    temperatures,
)
from .ledger import Ledger

_LABEL = re.compile(r"([a-z ]+?) *(?:\[(.*)\])?[:. ]*")
_ANGLE = r"{}\w*:? *(?P<word>[NSEW])?[a-z]* *(\d+)[^\d.,]+(\d+)[^\d.,]+([\d.,]+)[^\w\t]*([NSEW]\b)?"
_ANGLES = [re.compile(_ANGLE.format(name)) for name in ("Lat", "Long")]
# The machine writes zeros for those of these that it does not measure.
_OPTIONAL = (Role.LOAD, Role.PRESSURE, Role.ASPHALT_TEMPERATURE)
# No line of labels has this many cells, so among the drops it is one with a damaged number.
_FEWEST_DROP_CELLS = 6
_TITLE_CHARACTERS = 3000
# A drop's pressure and load agree to within this share.
_AGREEMENT = 0.2

# For each label in lower case: the unit in its brackets, and the cells after it.
_Header = dict[str, tuple[str | None, list[str]]]


def read_primax(text: str, source: str) -> Recording:
    """The drops of a PRIMAX .fwd file."""
    english = bool(re.search(r"ROAD SYSTEM.*English", text[:_TITLE_CHARACTERS], re.IGNORECASE))
    ledger, header, heading = _scan(text, source, english)
    plate, radius = _plate(header, source)
    metres = plate.unit.to_si(radius) if plate.unit else np.nan
    fields = _with_unnamed_zero(_fields(heading, english), ledger.usual_drop(), metres)
    written = ledger.channels(fields, text)
    ledger.check_last_station()
    channels = [_whole_pulse(each, ledger.notices) for each in written if not _is_unused(each)]
    if not np.isnan(radius):
        channels.append(ledger.constant(plate, radius))
    symbol, cells = header.get("radial offset", (None, []))
    offsets = header_numbers(cells, "the radial offsets", source) if symbol else None
    length = stated_unit(symbol, "length")
    return Recording(source, "PRIMAX", channels, offsets, length, notices=ledger.notices)


def _scan(text: str, source: str, english: bool) -> tuple[Ledger, _Header, list[str]]:
    """The stations and drops, the other labelled values, and the heading of the drops."""
    ledger, header, heading = Ledger(source), {}, []
    place, calendar, in_drops = {}, Calendar(), False
    whole_lines = text.count("\n")
    for line, content in enumerate(text.split("\n"), 1):
        cells = content.rstrip().split("\t")
        first = cells[0].strip()
        if first == "Drop":
            if heading not in ([], cells) and line <= whole_lines:
                raise InputError(f"{source}, line {line}: the columns change. Split the file here.")
            heading, in_drops = heading or cells, True
        elif first.isdecimal() or (in_drops and len(cells) >= _FEWEST_DROP_CELLS):
            ledger.add_drop(line, cells)
        elif first == "$2":
            place, in_drops = {}, False
        elif first == "$3":
            ledger.stations.append(dict(place))
            in_drops = False
        elif first.startswith("Sequence") and ledger.stations:
            if clock := re.search(r"Time: *(\d+:\d+)", content):
                ledger.stations[-1][TIME] = calendar.stamp(clock[1])
        elif first.startswith("Position of Drop"):
            if all(angles := [pattern.search(content) for pattern in _ANGLES]):
                place.update(position(*(_degrees(angle) for angle in angles if angle)))
        elif (label := _LABEL.fullmatch(first.lower())) and len(cells) > 1:
            key, bracket, value = label[1], label[2], cells[1].strip()
            if key == "chainage":
                length = stated_unit(bracket or ("ft" if english else "m"), "length")
                place[_station(length)] = value
            elif key in ("lane", "remarks"):
                place[LANE if key == "lane" else COMMENT] = value or None
            elif key == "date" and len(parts := re.findall(r"\d+", value)) == 3:
                day, month, year = parts
                month_first = (bracket or "").startswith("m")
                calendar = Calendar.starting(year, *((day, month) if month_first else (month, day)))
            else:
                header.setdefault(key, (bracket, cells[1:]))
    return ledger, header, heading


def _plate(header: _Header, source: str) -> tuple[Field, float]:
    """The field of the plate's radius, and its value or NaN."""
    symbol, cells = header.get("load plate radius", (None, [""]))
    plate = Field(Role.RADIUS, "radius", stated_unit(symbol, "length"))
    return plate, header_numbers(cells, "the plate radius", source)[0]


@cache
def _station(length: Unit | None) -> Field:
    return Field(Role.STATION, "station", length)


def _fields(heading: list[str], english: bool) -> list[Field | None]:
    """The field under each cell of the drops' heading."""
    # No file in English units has been seen, so their deflection unit is left to be asked for.
    deflection = None if english else unit("um")
    air, surface, asphalt = temperatures(unit("F" if english else "C"))
    known = {"Drop": DROP, "Air": air, "Sur.": surface, "Man.": asphalt}
    known["Pulse time"] = Field(Role.DURATION, "duration", unit("ms"))
    known |= {symbol: Field(Role.LOAD, "load", unit(symbol)) for symbol in ("kN", "lbf")}
    known |= {symbol: Field(Role.PRESSURE, "pressure", unit(symbol)) for symbol in ("kPa", "psi")}

    def field(cell: str) -> Field:
        if cell.startswith("D("):
            return Field(Role.DEFLECTION, cell, deflection)
        return known.get(cell) or Field(Role.OTHER, cell)

    return [field(cell) if cell else None for cell in map(str.strip, heading)]


def _with_unnamed_zero(
    fields: list[Field | None], usual: list[str], radius: float
) -> list[Field | None]:
    """Some exports put a zero that has no name after the deflections of every drop."""
    sensors = [place for place, each in enumerate(fields) if each and each.role is Role.DEFLECTION]
    after = sensors[-1] + 1 if sensors else len(fields)
    if len(usual) != len(fields) + 1 or number(usual[after]) != 0:
        return fields
    widened = [*fields[:after], None, *fields[after:]]
    # The zero may instead be an unmeasured pressure, in a row with a further value at its end.
    # Then the load and the air's temperature would stand where the pressure and load should.
    values = {
        each.role: each.unit.to_si(number(cell))
        for each, cell in zip(widened, usual, strict=True)
        if each and each.unit
    }
    on_plate = values.get(Role.PRESSURE, 0) * np.pi * radius**2
    disagree = on_plate and abs(values.get(Role.LOAD, on_plate) / on_plate - 1) > _AGREEMENT
    return fields if disagree and values[Role.LOAD] else widened


def _is_unused(channel: Channel) -> bool:
    return channel.role in _OPTIONAL and not channel.values.fillna(0).astype(bool).any()


def _whole_pulse(channel: Channel, notices: Notices) -> Channel:
    """The pulse time as the duration of the whole pulse, and any other channel as it is."""
    if channel.role is not Role.DURATION:
        return channel
    notices.append(PULSE_TIME_NOTICE)
    durations = channel.numbers()[0] / PULSE_TIME_SHARE
    return replace(channel, values=pd.Series(durations, channel.values.index))


def _degrees(angle: re.Match[str]) -> float:
    word, degrees, minutes, seconds, letter = angle.groups()
    size = int(degrees) + int(minutes) / 60 + number(seconds) / 3600
    return -size if (word or letter) in ("S", "W") else size
