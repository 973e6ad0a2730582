"""A file's drops as the machine wrote them, before units are settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.survey import History
from .cells.frames import CUT_OFF
from .cells.numerals import looks_cut, parse_numbers


@dataclass(frozen=True)
class Record:
    """A table whose column names say what they hold, with what the file says beside it.

    The index of `table` is the line number. `offsets` are in `offset_unit`, one for each
    deflection column. `traces` have their time in seconds, and otherwise their columns' units.
    """

    table: pd.DataFrame
    source: str
    format: str
    offsets: Sequence[float] | np.ndarray | None = None
    offset_unit: str = "m"
    notes: tuple[str, ...] = ()
    traces: tuple[History | None, ...] = ()


@dataclass
class Ledger:
    """Collects the stations and drops of a text file, line by line."""

    source: str
    stations: list[dict[str, Any]] = field(default_factory=list)
    drops: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)

    def add_drop(self, line: int, cells: list[str]) -> None:
        """A drop at the latest station."""
        if not self.stations:
            self.stations.append({})
        self.drops.append(cells)
        self.lines.append(line)
        self.owners.append(len(self.stations) - 1)

    def table(self, names: Sequence[str], text: str, spare: int = 0) -> pd.DataFrame:
        """A row for each drop, with its station's values and its own cells under `names`.

        A drop may have `spare` further cells. With any other count there is no telling which
        value is which, so it has none. Cells under an empty name are left out.
        """
        if not self.drops:
            raise InputError(
                f"{self.source}: the file holds no drops, and may be cut off. Copy it again."
            )
        width = len(names)
        drops, problems = self.drops, {}
        cut = self.lines[-1] == text.count("\n") + 1
        for index, cells in enumerate(drops):
            if not width <= len(cells) <= width + spare:
                reason = "is cut off, with" if cut and cells is drops[-1] else "has"
                problems[index] = (
                    f"line {self.lines[index]} {reason} {len(cells)} of {width} values"
                )
                drops[index] = [""] * width
        if len(problems) == len(drops):
            raise InputError(
                f"{self.source}: no drop is whole ({problems[0]}). Export or copy the file again."
            )
        last = drops[-1]
        if cut and looks_cut(last[-1], [cells[-1] for cells in drops[-200:-1]]):
            last[-1] = last[-1].strip() + CUT_OFF

        table = pd.DataFrame(self.stations, index=range(len(self.stations))).iloc[self.owners]
        table.index = pd.Index(self.lines, name="line")
        for name, cells in zip(names, zip(*drops, strict=False), strict=False):
            if name:
                values, unreadable = parse_numbers(cells)
                table[name] = list(cells) if unreadable.any() else values
        if "drop" not in table:
            table["drop"] = table.groupby(np.array(self.owners)).cumcount() + 1
        if problems:
            table["problem"] = [problems.get(index) for index in range(len(drops))]
        return table.drop(columns=[name for name in self._blank(table) if name not in names])

    def notes(self) -> tuple[str, ...]:
        """A warning, if the file ends at a station that has no drops."""
        if self.owners[-1] == len(self.stations) - 1:
            return ()
        return ("The last station has no drops, so the file may be cut off.",)

    @staticmethod
    def _blank(table: pd.DataFrame) -> list[str]:
        return [name for name in table if table[name].isna().all()]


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


def sensor_names(count: int, unit: str) -> list[str]:
    """Column names for numbered sensors."""
    return [f"D{index + 1} ({unit})" for index in range(count)]


def radial_offsets(along: np.ndarray, across: Sequence[float] | np.ndarray) -> np.ndarray:
    """Distances from the load, negative behind it, for sensors that may be off the centre line."""
    sideways = np.nan_to_num(np.append(across, np.zeros(len(along)))[: len(along)])
    return np.copysign(np.hypot(along, sideways), along + 0.0)


def timestamp(*fields: str) -> str | None:
    """ISO text from a year, month, day, hour and minute, and perhaps seconds."""
    try:
        year, month, day, *clock = map(int, fields)
    except ValueError:
        return None
    year += 0 if year > 99 else 1900 if year > 70 else 2000
    return f"{year}-{month:02}-{day:02} {':'.join(f'{part:02}' for part in clock)}".strip()


def position(latitude: float, longitude: float) -> Mapping[str, float]:
    """Columns for a GPS fix. Machines without one write zeros."""
    return {"latitude": latitude, "longitude": longitude} if latitude or longitude else {}
