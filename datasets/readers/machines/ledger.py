"""The stations and drops of a text file, collected line by line."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Code, Notices, Severity
from ..cells.numerals import COMPARED_CELLS, looks_cut, marked_cut_off, parse_numbers
from ..channels import FILE_CUT_OFF, Channel, Role, warn_of_last_row
from .fields import DROP, Field, channels_of

DAMAGED_DROP = Code(
    "damaged drop", Severity.FLAG, "The drop has too few or too many values to tell which is which."
)
CUT_OFF_DROP = Code("cut-off drop", Severity.FLAG, "The file ends within this drop.")


@dataclass
class Ledger:
    """The values of each of the `stations`, and the cells of each of the `drops`.

    For each drop, `lines` has its line in the file, and `owners` the index of its station.
    """

    source: str
    stations: list[dict[Field, Any]] = field(default_factory=list)
    drops: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)
    notices: Notices = field(default_factory=Notices)

    def add_drop(self, line: int, cells: list[str]) -> None:
        """A drop at the latest station."""
        if not self.stations:
            self.stations.append({})
        self.drops.append(cells)
        self.lines.append(line)
        self.owners.append(len(self.stations) - 1)

    def channels(self, fields: Sequence[Field | None], text: str) -> list[Channel]:
        """For the drops in `text`: their stations' values, and their own cells as `fields`.

        In a drop with more or fewer cells there is no telling which value is which, so it has
        none. Cells whose field is None are left out.
        """
        if not self.drops:
            raise InputError(
                f"{self.source}: the file holds no drops, and may be cut off. Copy it again."
            )
        ends_in_drop = self.lines[-1] == text.count("\n") + 1
        self._blank_damaged_drops(len(fields), ends_in_drop)
        cut_cell = self._mark_cut_cell() if ends_in_drop else None

        lines, owners = self._index(), np.array(self.owners)
        channels = channels_of(self.stations, lines, owners)
        if sum(channel.role is Role.STATION for channel in channels) > 1:
            raise InputError(
                f"{self.source}: the unit of the stations changes. Split the file there."
            )
        columns = zip(*self.drops, strict=False)
        for place, (own, cells) in enumerate(zip(fields, columns, strict=False)):
            if own:
                numbers, unreadable = parse_numbers(cells)
                values = list(cells) if unreadable.any() else numbers
                channels.append(own.channel(values, lines, cut_off=place == cut_cell))
        if DROP not in fields:
            counted = pd.Series(owners).groupby(owners).cumcount().to_numpy() + 1
            channels.append(DROP.channel(counted, lines))
        return channels

    def constant(self, own: Field, value: float) -> Channel:
        """The channel of a value that the header gives for every drop."""
        return own.channel(value, self._index())

    def usual_drop(self) -> list[str]:
        """The cells of the first drop that has as many as most drops, or none if none has."""
        width, count = Counter(map(len, self.drops)).most_common(1)[0] if self.drops else (0, 0)
        usual = (cells for cells in self.drops if len(cells) == width)
        return next(usual) if 2 * count > len(self.drops) else []

    def check_last_station(self) -> None:
        """Caution, if the file ends at a station that has no drops."""
        if self.owners[-1] != len(self.stations) - 1:
            words = "The last station has no drops, so the file may be cut off."
            self.notices.add(FILE_CUT_OFF, words)

    def _index(self) -> pd.Index:
        return pd.Index(np.array(self.lines), name="line")

    def _blank_damaged_drops(self, width: int, ends_in_drop: bool) -> None:
        counts = np.array([len(cells) for cells in self.drops])
        damaged, flags = np.flatnonzero(counts != width), Notices()
        for row in damaged:
            cut = ends_in_drop and row == len(counts) - 1
            code, verb = (CUT_OFF_DROP, "is cut off, with") if cut else (DAMAGED_DROP, "has")
            words = f"line {self.lines[row]} {verb} {counts[row]} of {width} values"
            flags.add(code, words, rows=np.array([row]))
            self.drops[row] = [""] * width
        if len(damaged) == len(counts):
            raise InputError(
                f"{self.source}: no drop is whole ({flags[0]}). Export or copy the file again."
            )
        self.notices += flags
        if flags.of(CUT_OFF_DROP):
            warn_of_last_row(self.notices, self.source)

    def _mark_cut_cell(self) -> int | None:
        """The place in its row of the file's last cell, if that has lost digits."""
        *above, last = self.drops[-COMPARED_CELLS:]
        if not looks_cut(last[-1], [cells[-1] for cells in above]):
            return None
        last[-1] = marked_cut_off(last[-1])
        return len(last) - 1
