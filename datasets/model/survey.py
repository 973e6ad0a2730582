"""Field measurements in the one tidy form that every reader gives and `backcalc` takes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

_DEFLECTION = re.compile(r"d(-?\d+(?:\.\d+)?)_um")


@dataclass(frozen=True)
class History:
    """One drop's traces, as recorded.

    `time` (s) and `load` (N) have a value per sample. `deflection` (m, downward positive) is
    (sensor, sample), in the order of the table's deflection columns.
    """

    time: np.ndarray
    load: np.ndarray
    deflection: np.ndarray


@dataclass(frozen=True)
class Measurements:
    """A row for every drop or load event, in the file's order.

    Columns of `table` end in their unit: `station_m`, `drop`, `load_kn`, `radius_mm`,
    `duration_ms`, `d300_um`, `S5_ue`, `asphalt_thickness_mm`. A value that could not be read is
    NaN, and the text column `problem`, present only where needed, says why. `notes` tell what
    was understood and assumed. `histories` has an entry for each row, where they were asked for.
    """

    table: pd.DataFrame
    source: str = "table"
    format: str = "table"
    notes: tuple[str, ...] = ()
    histories: tuple[History | None, ...] = ()

    @property
    def offsets(self) -> dict[str, float]:
        """Each deflection column's distance from the load (m), negative behind it."""
        matches = (_DEFLECTION.fullmatch(str(column)) for column in self.table.columns)
        return {match[0]: float(match[1]) / 1000 for match in matches if match}


def deflection_column(offset: float) -> str:
    """The name of the column for a sensor `offset` metres from the load.

    >>> deflection_column(0.3048)
    'd304.8_um'
    """
    return f"d{round(1000 * offset, 1) + 0.0:g}_um"
