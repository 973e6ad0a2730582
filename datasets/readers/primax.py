"""Carl Bro, Grontmij and Sweco PRIMAX: tab-separated blocks of labelled values and of drops."""

import re

from ..errors import InputError
from .cells.frames import to_numbers
from .records import Ledger, Record, header_numbers, number, position, timestamp
from .traces import PULSE_TIME_NOTE, PULSE_TIME_SHARE

_LABEL = re.compile(r"([a-z ]+?) *(?:\[(.*)\])?[:. ]*")
_ANGLE = r"{}\w*:? *(?P<word>[NSEW])?[a-z]* *(\d+)[^\d.,]+(\d+)[^\d.,]+([\d.,]+)[^\w\t]*([NSEW]\b)?"
_ANGLES = [re.compile(_ANGLE.format(name)) for name in ("Lat", "Long")]


def read_primax(text: str, source: str) -> Record:
    """The drops of a PRIMAX .fwd file."""
    english = bool(re.search(r"ROAD SYSTEM.*English", text[:3000], re.IGNORECASE))
    ledger, header, heading = Ledger(source), {}, []
    place, date, in_drops = {}, ["", "", ""], False
    for line, content in enumerate(text.split("\n"), 1):
        cells = content.rstrip().split("\t")
        first = cells[0].strip()
        if first.isdecimal() or (in_drops and len(cells) > 5 and first != "Drop"):
            ledger.add_drop(line, cells)
        elif first == "Drop":
            if heading not in ([], cells) and line <= text.count("\n"):
                raise InputError(f"{source}, line {line}: the columns change. Split the file here.")
            heading, in_drops = heading or cells, True
        elif first in ("$2", "$3"):
            place, in_drops = {} if first == "$2" else place, False
            if first == "$3":
                ledger.stations.append(dict(place))
        elif first.startswith("Sequence") and ledger.stations:
            if clock := re.search(r"Time: *(\d+):(\d+)", content):
                ledger.stations[-1]["time"] = timestamp(*date, *clock.groups())
        elif first.startswith("Position of Drop"):
            if all(angles := [pattern.search(content) for pattern in _ANGLES]):
                place.update(position(*(_degrees(angle) for angle in angles if angle)))
        elif (label := _LABEL.fullmatch(first.lower())) and len(cells) > 1:
            key, unit, value = label[1], label[2], cells[1].strip()
            if key == "chainage":
                place[f"station ({unit or ('ft' if english else 'm')})"] = value
            elif key in ("lane", "remarks"):
                place["comment" if key == "remarks" else key] = value or None
            elif key == "date" and len(parts := re.findall(r"\d+", value)) == 3:
                day, month = parts[1::-1] if (unit or "").startswith("m") else parts[:2]
                date = [parts[2], month, day]
            else:
                header.setdefault(key, (unit, cells[1:]))

    table = ledger.table(_names(heading, english), text)
    notes = ledger.notes()
    for name in ("load", "pressure", "asphalt temp"):
        # A column that the machine does not fill holds zeros.
        for column in [column for column in table if column.startswith(name)]:
            if not table[column].fillna(0).astype(bool).any():
                del table[column]
    if "pulse time" in table:
        table["duration (ms)"] = to_numbers(table.pop("pulse time"))[0] / PULSE_TIME_SHARE
        notes += (PULSE_TIME_NOTE,)
    if "load plate radius" in header:
        unit, cells = header["load plate radius"]
        table[f"radius ({unit})"] = header_numbers(cells, "the plate radius", source)[0]
    unit, cells = header.get("radial offset", (None, []))
    offsets = header_numbers(cells, "the radial offsets", source) if unit else None
    return Record(table, source, "PRIMAX", offsets, unit or "m", notes)


def _names(heading: list[str], english: bool) -> list[str]:
    # No file in English units has been seen, so their deflection unit is left to be asked for.
    deflection, degrees = ("", "F") if english else (" (um)", "C")
    known = {
        "Drop": "drop",
        "Air": f"air temp ({degrees})",
        "Sur.": f"surface temp ({degrees})",
        "Man.": f"asphalt temp ({degrees})",
        "Pulse time": "pulse time",
    }
    known |= {symbol: f"load ({symbol})" for symbol in ("kN", "lbf")}
    known |= {symbol: f"pressure ({symbol})" for symbol in ("kPa", "psi")}
    return [
        known.get(cell, cell + deflection if cell.startswith("D(") else cell)
        for cell in map(str.strip, heading)
    ]


def _degrees(angle: re.Match[str]) -> float:
    word, degrees, minutes, seconds, letter = angle.groups()
    size = int(degrees) + int(minutes) / 60 + number(seconds) / 3600
    return -size if (word or letter) in ("S", "W") else size
