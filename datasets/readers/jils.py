"""JILS: peaks in .DAT files and time histories in .THY files, in kips, mils and feet."""

import re
from statistics import mode

import numpy as np

from ..errors import InputError
from .cells.numerals import looks_cut, parse_numbers
from .records import Ledger, Record, number, position, sensor_names, timestamp
from .traces import Trace, peak_record

_DATE = re.compile(r"Date-Time:\s*(\d+)[/-](\d+)[/-](\d+)", re.IGNORECASE)
_COMPLETED = re.compile(r"Time: *(\d+):(\d+)(?:.*Air Temp \(F\): *(\S+))?")
_ANGLE = re.compile(r"(\d+) *deg *([\d.]+) *([NSEW])")
_STATION = re.compile(r"Station: *(\S+) +Lane: *(\S+) +Milepost: *(\S+)")


def read_jils_peaks(text: str, source: str) -> Record:
    """The drops of a .DAT file. Most hold neither offsets nor a radius."""
    ledger, test = Ledger(source), None
    date = _date(text)
    lines = text.split("\n")
    for line, content in enumerate(lines, 1):
        cells = content.split()
        if not cells or line == 1:
            continue
        if cells[0].isdecimal() or (ledger.drops and ":" not in content and len(cells) > 5):
            if cells[0] != test:
                test = cells[0]
                ledger.stations.append({"test": test, "lane": "".join(cells[1:2])})
            ledger.add_drop(line, cells)
        elif ledger.stations:
            station = ledger.stations[-1]
            if cells[0] == "Note:":
                station["comment"] = " ".join(cells[1:]) or None
            elif cells[0] == "GPS:" and len(angles := _ANGLE.findall(content)) == 2:
                station.update(position(*(_degrees(*angle) for angle in angles)))
            elif completed := _COMPLETED.search(content):
                station["time"] = timestamp(*date, completed[1], completed[2])
                station["air temp (F)"] = number(completed[3] or "")
                test = None

    listed = re.search(r"^Sensors:(.*)", text, re.MULTILINE)
    count = len(listed[1].replace(",", " ").split()) if listed else 0
    widths = [len(cells) for cells in ledger.drops]
    if len(widths) > 2 or not count:
        count = mode(widths or [0]) - 6
    names = ["", "", "station (ft)", "", "load (kip)", *sensor_names(count, "mil")]
    table = ledger.table([*names, "surface temp (F)"], text)
    # One variant lists the plate's radius and the offsets on the first line, in inches.
    geometry = re.findall(r", *([A-Za-z])(-?\d+\.?\d*)", lines[0])
    offsets = [float(value) for letter, value in geometry if letter != "P"]
    for radius in (value for letter, value in geometry if letter == "P"):
        table["radius (in)"] = float(radius)
    return Record(table, source, "JILS peaks", offsets if len(offsets) == count else None, "in")


def read_jils_histories(text: str, source: str) -> Record:
    """The drops of a .THY file, with their traces."""
    opening = re.compile(r"^(?:Station:|Drop #).*", re.MULTILINE)
    marks = list(opening.finditer(text))
    traces, station, line, seen = [], {}, 1, 0
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), len(text)], strict=False):
        line, seen = line + text.count("\n", seen, mark.start()), mark.start()
        if mark[0].startswith("Station:"):
            found = _STATION.match(mark[0])
            station = (
                {"test": found[1], "lane": found[2], "station (ft)": found[3]} if found else {}
            )
            continue
        drop = number("".join(mark[0].removeprefix("Drop #").split()[:1]))
        block = text[mark.end() : end]
        traces.append(Trace(line, station | {"drop": drop}, _samples(block)))
    count = max(
        (len(names.split()) - 2 for names in re.findall(r"(?m)^Time +Force.*", text)), default=0
    )
    if not traces or count < 1:
        raise InputError(f"{source}: the file holds no drops, and may be cut off. Copy it again.")
    return peak_record(
        traces, ["load (kip)", *sensor_names(count, "mil")], source, "JILS histories"
    )


def _samples(block: str) -> np.ndarray | str:
    """A drop's rows of time (s), load and downward deflections, or what is wrong with them."""
    head = re.search(r"(Time +Force.*)\s+.*Number_of_samples: *(\d+)", block)
    if head is None:
        return "the trace has no heading"
    shape = int(head[2]), len(head[1].split())
    cells = block[head.end() :].split()
    open_ended = not block[-1].isspace() and looks_cut("".join(cells[-1:]), cells[-9:-1])
    if len(cells) != shape[0] * shape[1] or open_ended:
        return f"the trace is cut off or damaged, with {len(cells)} of {shape[0] * shape[1]} values"
    samples = parse_numbers(cells)[0].reshape(shape)
    return samples * [1e-3, 1, *[-1] * (shape[1] - 2)]


def _date(text: str) -> tuple[str, str, str]:
    found = _DATE.search(text)
    return (found[3], found[1], found[2]) if found else ("", "", "")


def _degrees(degrees: str, minutes: str, hemisphere: str) -> float:
    return (int(degrees) + number(minutes) / 60) * (-1 if hemisphere in "SW" else 1)
