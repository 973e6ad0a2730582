"""Rincent Heavydyn .prjz: a zip archive with peaks in JSON and traces in binary, all SI."""

import json
import struct
import zlib
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Notices
from ...model.survey import History
from ...model.units import unit
from ..channels import Recording, Role
from .fields import (
    COMMENT,
    DROP,
    LANE,
    PULSE_TIME_NOTICE,
    PULSE_TIME_SHARE,
    TIME,
    Field,
    channels_of,
    deflections,
    position,
    temperatures,
)
from .ledger import DAMAGED_DROP

_REPORT = Field(Role.FEATURE, "report")
_STATION = Field(Role.STATION, "station", unit("m"))
_RADIUS = Field(Role.RADIUS, "radius", unit("m"))
_LOAD = Field(Role.LOAD, "load", unit("N"))
_DURATION = Field(Role.DURATION, "duration", unit("s"))
_AIR, _SURFACE, _ASPHALT = temperatures(unit("C"))
# Lengths were single-precision numbers, so later digits are noise.
_DECIMALS = 6
_DAMAGE = (
    *(KeyError, IndexError, TypeError, ValueError, AttributeError, ZeroDivisionError),
    *(BadZipFile, EOFError, RuntimeError, struct.error, zlib.error),
)
_HEADER_BYTES = 52


def read_heavydyn(archive: ZipFile, source: str, histories: bool) -> Recording:
    """The drops of every report in a project. Traces are unpacked only if `histories`."""
    rows, traces, notices = [], [], Notices()
    try:
        project = json.loads(archive.read("database.json"))
        setup = project["Calibrations"]
        offsets = np.round(np.array(setup["SensorsPosition"], float), _DECIMALS)
        plate = {_RADIUS: round(setup["Dplate"] / 2, _DECIMALS)}
        sensors = deflections(len(offsets), unit("m"))
        reports = [report for report in project["PVs"] if report["Points"]]
        for report, name in zip(reports, _names(reports), strict=True):
            for test in report["Points"]:
                place = _place(report["PV"], test["Point"]) | plate | {_REPORT: name}
                for drop in test["Drops"]:
                    rows.append(place | _load(drop) | _basin(drop, sensors, len(rows), notices))
                if histories:
                    traces += _traces(archive, test, project["ParamsAcqu"], len(sensors))
    except _DAMAGE as error:
        raise InputError(
            f"{source}: this Heavydyn project is damaged ({error!r}). Export or copy it again."
        ) from error
    if not rows:
        raise InputError(f"{source}: this project holds no drops. Export it again.")
    channels = channels_of(rows, pd.RangeIndex(1, len(rows) + 1, name="drop"))
    if any(channel.role is Role.DURATION for channel in channels):
        notices.append(PULSE_TIME_NOTICE)
    return Recording(source, "Heavydyn", channels, offsets, unit("m"), tuple(traces), notices)


def _names(reports: list[dict[str, Any]]) -> list[str | None]:
    """A different name for each report, since each is a place of its own."""
    names: dict[str, str | None] = {}
    for count, report in enumerate(reports, 1):
        name = (report["PV"].get("Name") or "").strip()
        if not name and len(reports) > 1:
            name = f"report {count}"
        while name.casefold() in names:
            name += f" (report {count})"
        names[name.casefold()] = name or None
    return list(names.values())


def _place(report: dict[str, Any], point: dict[str, Any]) -> dict[Field, Any]:
    return {
        _STATION: point.get("Chainage"),
        LANE: report.get("Lane") or None,
        TIME: point.get("Date", "").replace("T", " ") or None,
        _AIR: point.get("Tair"),
        _SURFACE: point.get("Tsurf"),
        _ASPHALT: point.get("Tman") or None,
        COMMENT: point.get("Comment") or None,
        **position(point.get("Latitude", 0), point.get("Longitude", 0)),
    }


def _load(drop: dict[str, Any]) -> dict[Field, Any]:
    pulse_time = drop.get("PulseTime") or drop.get("Time pulse")
    return {
        DROP: drop.get("Number"),
        _LOAD: drop.get("Load"),
        _DURATION: pulse_time and pulse_time / PULSE_TIME_SHARE,
    }


def _basin(
    drop: dict[str, Any], sensors: list[Field], row: int, notices: Notices
) -> dict[Field, Any]:
    """A drop's deflections. If it has not one for each sensor it has none, and a flag."""
    values = drop.get("Deflections") or []
    if len(values) == len(sensors):
        return dict(zip(sensors, values, strict=True))
    words = f"{len(values)} deflections for {len(sensors)} sensors"
    notices.add(DAMAGED_DROP, words, rows=np.array([row]))
    return {}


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
