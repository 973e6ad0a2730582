"""Positions along the road: numbers, chainages such as ZK1+220, or mere labels."""

import re

import numpy as np
import pandas as pd

from ..model.units import Unit
from . import doubts
from .cells.frames import to_numbers
from .draft import Draft, without_unit

_CHAINAGE = re.compile(r"[^\d+=-]*(\d+) *\+ *(\d{2,3})([.,]\d+)?")


def add_station(draft: Draft) -> None:
    """`station_m` where it can be known, and `station` where the text says more."""
    column, options = draft.layout.roles.get("station"), draft.options
    if column is None:
        return
    written, found = draft.take(column.name), options.unit("station_unit") or column.unit
    if "drop" in draft.columns and written.isna().any():
        # People write a station once, or in a merged cell, for all of its drops.
        drops = to_numbers(pd.Series(draft.columns["drop"]))[0]
        follows = np.diff(drops, prepend=np.inf) > 0
        written = written.groupby(np.cumsum(~follows)).ffill()
    metres, plain = read_stations(written, found)
    if not plain or found is None:
        draft.columns["station"] = written.to_numpy()
    if np.isfinite(metres).any():
        draft.columns["station_m"] = np.round(metres, 6)
    elif found is None:
        draft.notes.append(f"{column.name} has no unit, so it is only a label. See --station-unit.")
    if found and (unplaced := (np.isnan(metres) & written.notna()).sum()):
        draft.notes.append(f"In {unplaced:,} rows the station is no distance, but only a label.")
    if plain and found and found.size > 1 and not options.station_unit:
        step = doubts.typical(np.diff(np.unique(metres))) / found.size
        draft.ask(doubts.question_unit(doubts.STATION_STEP, step, found, options))


def read_stations(written: pd.Series, found: Unit | None) -> tuple[np.ndarray, bool]:
    """Stations in metres, NaN where unknown, and whether all were plain numbers.

    `ZK1+220` is 1220 m. `12+50` is 1250 of whichever unit is `found`, as is usual in feet.
    """
    values, worded = to_numbers(without_unit(written, found))
    metres = values * (found.size if found else np.nan)
    short = found if found and found.size <= 1 else None

    def chainage(text: str) -> float:
        match = _CHAINAGE.fullmatch(text.strip())
        if match is None or (len(match[2]) == 2 and short is None):
            return np.nan
        distance = float(match[1] + match[2] + (match[3] or "").replace(",", "."))
        return distance * (short.size if short else 1)

    metres[worded] = [chainage(str(text)) for text in written[worded]]
    return metres, not worded.any()
