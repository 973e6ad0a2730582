"""AASHTO's Pavement Deflection Data Exchange format, version 1: sections of `key = value`."""

import re
from datetime import datetime
from typing import Any

import numpy as np

from ..errors import InputError
from ..model.units import lookup_unit
from .records import Ledger, Record, header_numbers, number, position, radial_offsets, sensor_names

_PROBES = {"air": "air temp", "surface": "surface temp", "manual": "asphalt temp"}


def read_pddx(text: str, source: str) -> Record:
    """The drops of a .pdx or .ddx file."""
    ledger, header = Ledger(source), {}
    places: list[dict[str, str]] = []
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
    if not header.get("pddxversionnumber", "1").startswith("1"):
        raise InputError(f"{source}: only version 1 of PDDX is read. Export that, F25 or CSV.")

    def unit(key: str) -> str:
        found = lookup_unit(_split(header.get(key + "units", ""), header)[0])
        return found.symbol if found else ""

    def numbers(key: str) -> np.ndarray:
        return header_numbers(_split(header.get(key.lower(), ""), header), key, source)

    probes = _split(header.get("temperaturesensoruse", "").lower(), header)
    probes = [f"{_PROBES.get(use.strip(), use.strip())} ({unit('temperature')})" for use in probes]
    date = _date(header)
    for station, place in zip(ledger.stations[-len(places) :], places, strict=False):
        station[f"station ({unit('testlocation')})"] = _split(
            place.get("testlocation", ""), header
        )[0]
        station.update(_conditions(place, header, probes, date))

    along = numbers("DeflectionSensorXAxisDistances")
    across = numbers("DeflectionSensorYAxisDistances")
    count = numbers("NumberOfDeflectionSensors")[0]
    count = int(count) if 0 < count < 100 else len(along)
    if len(along) == count + 1 and along[0] == 0:
        along, across = along[1:], across[1:]  # some exporters list the plate itself first
    table = ledger.table([f"load ({unit('load')})", *sensor_names(count, unit("deflection"))], text)
    if (radius := numbers("LoadPlateRadius")[0]) > 0:
        table[f"radius ({unit('loadplateradius')})"] = radius

    notes = ledger.notes()
    announced = np.nansum([number(place.get("numberofdrops", "")) for place in places])
    if announced > len(table):
        notes += (f"The file announces {announced:.0f} drops, so it may be cut off.",)
    offset_unit = unit("sensorlocation") or unit("sensorslocation")
    offsets = None if np.isnan(along).all() else radial_offsets(along, across)
    return Record(table, source, "PDDX", offsets, offset_unit, notes)


def _split(value: str, header: dict[str, str]) -> list[str]:
    if header.get("decimalsymbol") == "," != header.get("delimitersymbol", ","):
        value = value.replace(",", ".")
    return value.split(header.get("delimitersymbol", ",") or None) or [""]


def _conditions(
    place: dict[str, str], header: dict[str, str], probes: list[str], date: str
) -> dict[str, Any]:
    latitude, longitude, *_ = map(number, [*_split(place.get("gpslocation", ""), header), ""])
    values: dict[str, Any] = dict(position(latitude, longitude))
    temperatures = map(number, _split(place.get("testtemperatures", ""), header))
    for probe, degrees in zip(probes, temperatures, strict=False):
        if degrees or not probe.startswith("asphalt"):  # a probe that is not in use reads zero
            values[probe] = degrees
    for key, name in (("testlane", "lane"), ("testcomment", "comment")):
        if place.get(key, "") not in ("", "undefined"):
            values[name] = place[key]
    if re.fullmatch(r"\d+:\d+(:\d+)?", clock := place.get("testtime", "")):
        values["time"] = f"{date} {clock}".strip()
    return values


def _date(header: dict[str, str]) -> str:
    """The day of the survey, unless it took more than one."""
    start = header.get("startdate", "")
    try:
        day = datetime.strptime(start, "%d-%b-%Y").date().isoformat()
    except ValueError:
        return ""
    return day if header.get("enddate", start) == start else ""
