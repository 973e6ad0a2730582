"""Dynatest F25: comma-separated lines, each of which starts with a record number."""

import csv
from typing import Any

import numpy as np

from ...errors import InputError
from ...model.units import Unit, unit
from ..cells.times import iso_stamp
from ..channels import FILE_CUT_OFF, Recording, Role
from .fields import (
    COMMENT,
    DROP,
    LANE,
    TIME,
    Field,
    deflections,
    header_numbers,
    number,
    position,
    radial_offsets,
    temperatures,
)
from .ledger import Ledger

_STATION_UNITS = {"2": "m", "3": "km", "4": "km", "5": "ft", "6": "yd", "7": "mi", "8": "mi"}
_STATIONS: dict[str | None, Field] = {None: Field(Role.STATION, "station")} | {
    symbol: Field(Role.STATION, "station", unit(symbol)) for symbol in _STATION_UNITS.values()
}
# A station of this kind is a name, whatever unit stands beside it.
_NAMED_STATION = "1"
_ABSENT = ("", "NA", "N0")
# Record 5010 flags each kind of unit in a field of its own: 0 for metric and 1 for US.
_FLAGGED_UNITS = {5: ("um", "mil"), 6: ("mm", "in"), 11: ("kPa", "psi")}
_AIR, _SURFACE, _ASPHALT = temperatures(unit("C"))
_DEGREES = {"0": unit("C"), "1": unit("F")}
# A drop's line starts with its own number, which is shorter than any record's.
_DROP_DIGITS = 3
_MOST_FIELDS, _LONGEST_RECORD = 22, 2000


def read_f25(text: str, source: str) -> Recording:
    """The drops of an F25 file, metric or US."""
    ledger, header = _scan(text, source)
    for key, what in (("5010", "units"), ("5020", "plate radius and sensor offsets")):
        if key not in header:
            raise InputError(
                f"{source}: record {key}, with the {what}, is missing, so the file is damaged or "
                "cut off. Copy it again."
            )
    deflection, length, pressure = _units(header["5010"], source)
    radius, *along = header_numbers(header["5020"], "record 5020", source)
    across = header_numbers(header.get("5021", [""]), "record 5021", source)[1:]
    offsets = radial_offsets(np.array(along), across)
    used = ~np.isnan(offsets)
    fields = [DROP, Field(Role.PRESSURE, "pressure", pressure), *_sensors(used, deflection)]
    channels = ledger.channels([*fields, *_spare(ledger, len(fields))], text)
    channels.append(ledger.constant(Field(Role.RADIUS, "radius", length), radius))

    ledger.check_last_station()
    if (announced := number(header.get("5029", ["", ""])[1])) > len(ledger.drops):
        words = f"The header announces {announced:.0f} drops, so the file may be cut off."
        ledger.notices.add(FILE_CUT_OFF, words)
    kind = "Dynatest F25 (US units)" if pressure.symbol == "psi" else "Dynatest F25 (metric)"
    return Recording(source, kind, channels, offsets[used], length, notices=ledger.notices)


def _scan(text: str, source: str) -> tuple[Ledger, dict[str, list[str]]]:
    """The stations and drops, and the fields of the header's records by number."""
    ledger, header = Ledger(source), {}
    fix: dict[Field, float] = {}
    for line, content in enumerate(text.split("\n"), 1):
        key, _, rest = content.partition(",")
        key = key.strip(' "')
        if key.isdecimal() and len(key) <= _DROP_DIGITS:
            ledger.add_drop(line, content.rstrip(", ").split(","))
        elif key == "5301":
            ledger.stations.append(_station(_fields(rest)) | fix)
            fix = {}
        elif key == "5280":
            failed, _, latitude, longitude = map(number, _fields(rest)[:4])
            fix = {} if failed else position(latitude, longitude)
        elif key == "5302" and ledger.stations:
            ledger.stations[-1][COMMENT] = _fields(rest)[8] or None
        elif key == "5303" and ledger.stations:
            ledger.stations[-1].update(_temperatures(_fields(rest)))
        elif key == "5044" and not ledger.drops:
            ledger.stations.clear()  # the header repeats the station at which the file was closed
        elif key in ("5010", "5020", "5021", "5029"):
            fields = _fields(rest)
            if header.setdefault(key, fields) != fields and key != "5029":
                raise InputError(
                    f"{source}, line {line}: the units or sensors change here. "
                    "Give each survey as a file of its own."
                )
        elif not key.isdecimal() and rest.count(",") > 2:
            ledger.add_drop(line, [content])  # a drop whose number is damaged
    return ledger, header


def _fields(rest: str) -> list[str]:
    """The fields after the record number, with blanks for any that are missing."""
    if '"' in rest:
        fields = next(csv.reader([rest[:_LONGEST_RECORD]], skipinitialspace=True))
    else:
        fields = rest.split(",")
    return [field.strip() for field in fields] + [""] * (_MOST_FIELDS - len(fields))


def _station(fields: list[str]) -> dict[Field, Any]:
    symbol = None if fields[2] == _NAMED_STATION else _STATION_UNITS.get(fields[3])
    return {
        _STATIONS[symbol]: None if fields[4] in _ABSENT else fields[4],
        LANE: None if fields[7] in _ABSENT else fields[7],
        TIME: iso_stamp(*fields[8:13]),
    }


def _temperatures(fields: list[str]) -> dict[Field, float]:
    scale = _DEGREES.get(fields[0])
    if scale is None:
        return {}
    asphalt, surface, air = map(number, fields[1:4])
    return {
        _ASPHALT: scale.to_si(asphalt or np.nan),  # a probe that is not in use reads exactly zero
        _SURFACE: scale.to_si(surface),
        _AIR: scale.to_si(air),
    }


def _units(flags: list[str], source: str) -> list[Unit]:
    """The units of deflection, length and pressure."""
    if any(flags[field - 1] not in ("0", "1") for field in _FLAGGED_UNITS):
        raise InputError(
            f"{source}: record 5010 sets units that are neither metric nor US. "
            "Export the survey again in one of those."
        )
    return [unit(choices[int(flags[field - 1])]) for field, choices in _FLAGGED_UNITS.items()]


def _sensors(used: np.ndarray, deflection: Unit) -> list[Field | None]:
    """Each sensor has a fixed field in a drop, so one that is not `used` still takes up its own."""
    fields = deflections(len(np.trim_zeros(used, "b")), deflection)
    return [field if in_use else None for field, in_use in zip(fields, used, strict=False)]


def _spare(ledger: Ledger, width: int) -> list[None]:
    """What follows the last sensor in most drops: unused sensors, and perhaps one more number."""
    spare = ledger.usual_drop()[width:]
    return [] if any(abs(number(cell)) > 0 for cell in spare[:-1]) else [None] * len(spare)
