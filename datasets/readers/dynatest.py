"""Dynatest F25: comma-separated lines, each of which starts with a record number."""

import csv
from typing import Any

import numpy as np

from ..errors import InputError
from ..model.units import unit
from .records import (
    Ledger,
    Record,
    header_numbers,
    number,
    position,
    radial_offsets,
    sensor_names,
    timestamp,
)

_STATION_UNITS = {"2": "m", "3": "km", "4": "km", "5": "ft", "6": "yd", "7": "mi", "8": "mi"}
# Record 5010 flags each kind of unit in a field of its own: 0 for metric and 1 for US.
_FLAGGED_UNITS = {5: ("um", "mil"), 6: ("mm", "in"), 11: ("kPa", "psi")}
_TEMPERATURES = ("asphalt_temp_c", "surface_temp_c", "air_temp_c")
_DEGREES = {"0": unit("C"), "1": unit("F")}


def read_f25(text: str, source: str) -> Record:
    """The drops of an F25 file, metric or US."""
    ledger, header = Ledger(source), {}
    fix: dict[str, Any] = {}
    for line, content in enumerate(text.split("\n"), 1):
        key, _, rest = content.partition(",")
        key = key.strip(' "')
        if key.isdecimal() and len(key) <= 3:
            ledger.add_drop(line, content.rstrip(", ").split(","))
        elif key == "5301":
            ledger.stations.append(_station(_fields(rest)) | fix)
            fix = {}
        elif key == "5280":
            failed, _, latitude, longitude = map(number, _fields(rest)[:4])
            fix = {} if failed else dict(position(latitude, longitude))
        elif key == "5302" and ledger.stations:
            ledger.stations[-1]["comment"] = _fields(rest)[8] or None
        elif key == "5303" and ledger.stations:
            scale, *values = _fields(rest)[:4]
            for name, value in zip(_TEMPERATURES, values, strict=True):
                if scale in _DEGREES:
                    # A probe that is not in use reads exactly zero.
                    degrees = number(value) or (np.nan if name == "asphalt_temp_c" else 0.0)
                    ledger.stations[-1][name] = _DEGREES[scale].to_si(degrees)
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
            ledger.add_drop(line, [content])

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
    offsets = offsets[~np.isnan(offsets)]
    names = ["drop", f"pressure ({pressure})", *sensor_names(len(offsets), deflection)]
    table = ledger.table(names, text, spare=_spare(ledger, len(names)))
    table[f"radius ({length})"] = radius
    if sum(name.startswith("station") for name in table) > 1:
        raise InputError(f"{source}: the unit of the stations changes. Split the file there.")

    notes = ledger.notes()
    if (announced := number(header.get("5029", ["", ""])[1])) > len(table):
        notes += (f"The header announces {announced:.0f} drops, so the file may be cut off.",)
    system = "US units" if pressure == "psi" else "metric"
    return Record(table, source, f"Dynatest F25 ({system})", offsets, length, notes)


def _fields(rest: str) -> list[str]:
    """The fields after the record number, with blanks for any that are missing."""
    fields = (
        next(csv.reader([rest[:2000]], skipinitialspace=True)) if '"' in rest else rest.split(",")
    )
    return [field.strip() for field in fields] + [""] * (22 - len(fields))


def _station(fields: list[str]) -> dict[str, Any]:
    symbol = _STATION_UNITS.get(fields[3])
    return {
        f"station ({symbol})" if symbol else "station": fields[4],
        "lane": None if fields[7] in ("", "NA") else fields[7],
        "time": timestamp(*fields[8:13]),
    }


def _units(flags: list[str], source: str) -> list[str]:
    if any(flags[field - 1] not in ("0", "1") for field in _FLAGGED_UNITS):
        raise InputError(
            f"{source}: record 5010 sets units that are neither metric nor US. "
            "Export the survey again in one of those."
        )
    return [choices[int(flags[field - 1])] for field, choices in _FLAGGED_UNITS.items()]


def _spare(ledger: Ledger, width: int) -> int:
    """Some machines add a number to every drop. On a few drops alone, one is a fault."""
    return int(2 * sum(len(cells) == width + 1 for cells in ledger.drops) > len(ledger.drops))
