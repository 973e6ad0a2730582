"""AASHTO's Pavement Deflection Data Exchange format, version 1: sections of `key = value`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import InputError
from ...model.units import Unit
from ..cells.times import iso_date
from ..channels import FILE_CUT_OFF, Recording, Role
from .calendars import Calendar
from .fields import (
    COMMENT,
    LANE,
    TIME,
    Field,
    deflections,
    header_numbers,
    number,
    position,
    radial_offsets,
    stated_unit,
    temperatures,
)
from .ledger import Ledger

# The values of a section, by their keys in lower case.
_Section = dict[str, str]
_MOST_SENSORS = 99


def read_pddx(text: str, source: str) -> Recording:
    """The drops of a .pdx or .ddx file."""
    ledger, header, places = _scan(text, source)
    if not header.get("pddxversionnumber", "1").startswith("1"):
        raise InputError(f"{source}: only version 1 of PDDX is read. Export that, F25 or CSV.")
    location = Field(Role.STATION, "station", _unit(header, "testlocation", "length"))
    probes, stamps = _probes(header), _stamps(header, places)
    for station, place, stamp in zip(ledger.stations[-len(places) :], places, stamps, strict=False):
        station[location] = _split(place.get("testlocation", ""), header)[0]
        station.update(_conditions(place, header, probes) | {TIME: stamp})

    count, offsets = _sensors(header, source)
    load = Field(Role.LOAD, "load", _unit(header, "load", "force", "pressure"))
    sensors = deflections(count, _unit(header, "deflection", "length"))
    channels = ledger.channels([load, *sensors], text)
    if (radius := _numbers(header, "LoadPlateRadius", source)[0]) > 0:
        plate = Field(Role.RADIUS, "radius", _unit(header, "loadplateradius", "length"))
        channels.append(ledger.constant(plate, radius))

    ledger.check_last_station()
    announced = np.nansum([number(place.get("numberofdrops", "")) for place in places])
    if announced > len(ledger.drops):
        words = f"The file announces {announced:.0f} drops, so it may be cut off."
        ledger.notices.add(FILE_CUT_OFF, words)
    length = _unit(header, "sensorlocation", "length") or _unit(header, "sensorslocation", "length")
    return Recording(source, "PDDX", channels, offsets, length, notices=ledger.notices)


def _scan(text: str, source: str) -> tuple[Ledger, _Section, list[_Section]]:
    """The drops, all that comes before the test locations, and the section of each location."""
    ledger, header, places = Ledger(source), {}, []
    for line, content in enumerate(text.split("\n"), 1):
        key, _, value = content.partition("=")
        key, value = key.strip().lower(), value.strip()
        if key.startswith("[test location"):
            places.append({})
            ledger.stations.append({})
        elif key.startswith("dropdata"):
            ledger.add_drop(line, _split(value, header))
        else:
            (places[-1] if places else header)[key] = value
    return ledger, header, places


def _unit(header: _Section, key: str, *dimensions: str) -> Unit | None:
    return stated_unit(_split(header.get(key + "units", ""), header)[0], *dimensions)


def _numbers(header: _Section, key: str, source: str) -> np.ndarray:
    return header_numbers(_split(header.get(key.lower(), ""), header), key, source)


def _sensors(header: _Section, source: str) -> tuple[int, np.ndarray | None]:
    """The number of sensors, and their offsets if the file gives them."""
    along = _numbers(header, "DeflectionSensorXAxisDistances", source)
    across = _numbers(header, "DeflectionSensorYAxisDistances", source)
    stated = _numbers(header, "NumberOfDeflectionSensors", source)[0]
    count = int(stated) if 0 < stated <= _MOST_SENSORS else len(along)
    if len(along) == count + 1 and along[0] == 0:
        along, across = along[1:], across[1:]  # some exporters list the plate itself first
    return count, None if np.isnan(along).all() else radial_offsets(along, across)


def _probes(header: _Section) -> list[Field]:
    """The field of each thermometer, in the file's order."""
    degrees = _unit(header, "temperature", "temperature")
    air, surface, asphalt = temperatures(degrees)
    known = {"air": air, "surface": surface, "manual": asphalt, "asphalt": asphalt}
    uses = map(str.strip, _split(header.get("temperaturesensoruse", "").lower(), header))
    return [known.get(use) or Field(Role.OTHER, use, degrees) for use in uses]


def _split(value: str, header: _Section) -> list[str]:
    delimiter = header.get("delimitersymbol", ",")
    if header.get("decimalsymbol") == "," and delimiter != ",":
        value = value.replace(",", ".")
    return value.split(delimiter or None) or [""]


def _conditions(place: _Section, header: _Section, probes: Sequence[Field]) -> dict[Field, Any]:
    latitude, longitude, *_ = map(number, [*_split(place.get("gpslocation", ""), header), ""])
    values: dict[Field, Any] = position(latitude, longitude)
    readings = map(number, _split(place.get("testtemperatures", ""), header))
    for probe, degrees in zip(probes, readings, strict=False):
        # An asphalt probe that is not in use reads zero.
        if degrees or probe.role is not Role.ASPHALT_TEMPERATURE:
            values[probe] = degrees
    for key, field in (("testlane", LANE), ("testcomment", COMMENT)):
        if place.get(key, "") not in ("", "undefined"):
            values[field] = place[key]
    return values


def _stamps(header: _Section, places: Sequence[_Section]) -> list[str | None]:
    """Each location's time. It has no date if the clock does not account for the survey's days."""
    start, end = (iso_date(header.get(key, ""), "%d-%b-%Y") for key in ("startdate", "enddate"))
    clocks = [place.get("testtime", "") for place in places]
    calendar = Calendar.starting(*start.split("-")) if start else Calendar()
    stamps = list(map(calendar.stamp, clocks))
    return stamps if end in ("", start, str(calendar.date)) else list(map(Calendar().stamp, clocks))
