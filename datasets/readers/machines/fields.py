"""The fields of a machine's file: what the format says that each one is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Code, Notice, Severity
from ...model.units import Unit, lookup_unit
from ..cells.numerals import parse_numbers
from ..channels import Channel, Role

# Heavydyn's pulse time is the time spent above 5% of the peak load, as its own traces show.
# A sin²(πt/T) pulse spends this share of T there.
PULSE_TIME_SHARE = 1 - 2 * np.arcsin(np.sqrt(0.05)) / np.pi
PULSE_TIME = Code("pulse time", Severity.NOTE)
PULSE_TIME_NOTICE = Notice(
    PULSE_TIME,
    "The recorded pulse time is taken as the time above 5% of the peak load, so the duration of "
    f"the whole pulse is {1 / PULSE_TIME_SHARE:.3f} times as long.",
)


@dataclass(frozen=True, eq=False)
class Field:
    """A value that a format holds: its `role`, its `stem` in messages, and its `unit` if stated.

    Fields are compared by identity, which is quick, so a reader makes each one once.
    """

    role: Role
    stem: str
    unit: Unit | None = None

    def channel(self, values: Any, lines: pd.Index, cut_off: bool = False) -> Channel:
        """The channel of these `values`: one for each of `lines`, or one for all."""
        name = f"{self.stem} ({self.unit.symbol})" if self.unit else self.stem
        return Channel(
            role=self.role,
            values=pd.Series(values, lines, name=name),
            unit=self.unit,
            origin=f"the file's {self.stem}",
            name=name,
            stem=self.stem,
            cut_off=cut_off,
        )


DROP = Field(Role.DROP, "drop")
LANE = Field(Role.LANE, "lane")
TIME = Field(Role.TIME, "time")
LATITUDE = Field(Role.LATITUDE, "latitude")
LONGITUDE = Field(Role.LONGITUDE, "longitude")
COMMENT = Field(Role.OTHER, "comment")


def deflections(count: int, unit: Unit | None) -> list[Field]:
    """The fields of `count` sensors, in order."""
    return [Field(Role.DEFLECTION, f"D{index + 1}", unit) for index in range(count)]


def temperatures(unit: Unit | None) -> tuple[Field, Field, Field]:
    """The fields of the air's, the surface's and the asphalt's temperature."""
    return (
        Field(Role.AIR_TEMPERATURE, "air temp", unit),
        Field(Role.SURFACE_TEMPERATURE, "surface temp", unit),
        Field(Role.ASPHALT_TEMPERATURE, "asphalt temp", unit),
    )


def position(latitude: float, longitude: float) -> dict[Field, float]:
    """The values of a GPS fix. Machines without one write zeros."""
    return {LATITUDE: latitude, LONGITUDE: longitude} if latitude or longitude else {}


def channels_of(
    records: Sequence[Mapping[Field, Any]], lines: pd.Index, owners: np.ndarray | None = None
) -> list[Channel]:
    """A channel for each field that has a value in any of `records`.

    There is a record for each of `lines`, unless `owners` says which record each line has.
    """
    channels = []
    for field in dict.fromkeys(chain.from_iterable(records)):
        values = pd.Series([record.get(field, np.nan) for record in records]).array
        values = values if owners is None else values.take(owners)
        if not values.isna().all():
            channels.append(field.channel(values, lines))
    return channels


def stated_unit(text: str | None, *dimensions: str) -> Unit | None:
    """The unit that a file spells in `text`, if it has one of these `dimensions`."""
    found = lookup_unit(text or "")
    return found if found and found.dimension in dimensions else None


def number(cell: str) -> float:
    """The value of one cell of a machine's file, or NaN."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        return np.nan
    return value if abs(value) < np.inf else np.nan


def header_numbers(cells: Sequence[str], what: str, source: str) -> np.ndarray:
    """Numbers on which every drop depends, so that none may be unreadable."""
    values, unreadable = parse_numbers([cell.replace(",", ".") for cell in cells])
    if unreadable.any():
        cell = cells[int(unreadable.argmax())].strip()
        raise InputError(f'{source}: "{cell}" in {what} is not a number. Correct it.')
    return values


def radial_offsets(along: np.ndarray, across: Sequence[float] | np.ndarray) -> np.ndarray:
    """Distances from the load, negative behind it, for sensors that may be off the centre line."""
    sideways = np.nan_to_num(np.append(across, np.zeros(len(along)))[: len(along)])
    return np.copysign(np.hypot(along, sideways), along + 0.0)
