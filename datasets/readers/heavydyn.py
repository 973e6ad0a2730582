"""Rincent Heavydyn .prjz: a zip archive with peaks in JSON and traces in binary, all SI."""

import json
import struct
import zlib
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.survey import History
from .records import Record, position, sensor_names
from .traces import PULSE_TIME_NOTE, PULSE_TIME_SHARE

_DAMAGE = (
    *(KeyError, IndexError, TypeError, ValueError, AttributeError, ZeroDivisionError),
    *(BadZipFile, EOFError, RuntimeError, struct.error, zlib.error),
)
_HEADER_BYTES = 52


def read_heavydyn(archive: ZipFile, source: str, histories: bool) -> Record:
    """The drops of every report in a project. Traces are unpacked only if `histories`."""
    try:
        project = json.loads(archive.read("database.json"))
        setup = project["Calibrations"]
        # These were single-precision numbers, so the seventh digit is noise.
        offsets = np.round(np.array(setup["SensorsPosition"], float), 6)
        radius = round(setup["Dplate"] / 2, 6)
        sensors = sensor_names(len(offsets), "m")
        rows, traces = [], []
        for report in project["PVs"]:
            for test in report["Points"]:
                place = _place(report["PV"], test["Point"]) | {"radius (m)": radius}
                rows += [place | _drop(drop, sensors) for drop in test["Drops"]]
                if histories:
                    traces += _traces(archive, test, project["ParamsAcqu"], len(sensors))
    except _DAMAGE as error:
        raise InputError(
            f"{source}: this Heavydyn project is damaged ({error!r}). Export or copy it again."
        ) from error
    if not rows:
        raise InputError(f"{source}: this project holds no drops. Export it again.")
    table = pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="drop"))
    table = table.dropna(axis="columns", how="all")
    notes = (PULSE_TIME_NOTE,) if "duration (s)" in table else ()
    return Record(table, source, "Heavydyn", offsets, "m", notes, tuple(traces))


def _place(report: dict[str, Any], point: dict[str, Any]) -> dict[str, Any]:
    return {
        "report": report.get("Name") or None,
        "station (m)": point.get("Chainage"),
        "lane": report.get("Lane") or None,
        "time": point.get("Date", "").replace("T", " ") or None,
        "air temp (C)": point.get("Tair"),
        "surface temp (C)": point.get("Tsurf"),
        "asphalt temp (C)": point.get("Tman") or None,
        "comment": point.get("Comment") or None,
        **position(point.get("Latitude", 0), point.get("Longitude", 0)),
    }


def _drop(drop: dict[str, Any], sensors: list[str]) -> dict[str, Any]:
    pulse_time = drop.get("PulseTime") or drop.get("Time pulse")
    values = {
        "drop": drop.get("Number"),
        "load (N)": drop.get("Load"),
        "duration (s)": pulse_time and pulse_time / PULSE_TIME_SHARE,
    }
    deflections = drop.get("Deflections") or []
    if len(deflections) != len(sensors):
        return values | {"problem": f"{len(deflections)} deflections for {len(sensors)} sensors"}
    return values | dict(zip(sensors, deflections, strict=True))


def _traces(
    archive: ZipFile, test: dict[str, Any], sampling: dict[str, Any], sensors: int
) -> list[History | None]:
    """The traces of one station's drops, or None for each if they are absent or incomplete."""
    count, member = len(test["Drops"]), f"Rawdata\\{test['Point']['ID']}"
    found = [name for name in (member, member.replace("\\", "/")) if name in archive.NameToInfo]
    content = archive.read(found[0]) if found else b""
    if len(content) < _HEADER_BYTES:
        return [None] * count
    samples, *shape = struct.unpack_from("<3i", content, _HEADER_BYTES - 12)
    # A drop is a count and the loads, then two counts and each sensor's deflections.
    words = 3 + samples * (1 + sensors)
    if shape != [count, sensors] or len(content) < _HEADER_BYTES + 4 * count * words:
        return [None] * count
    drops = np.frombuffer(content, "<f4", count * words, _HEADER_BYTES).reshape(count, words)
    time = np.arange(samples) / float(sampling["FreqAcqu"])
    return [
        History(time, drop[1 : 1 + samples], drop[3 + samples :].reshape(sensors, samples))
        for drop in drops
    ]
