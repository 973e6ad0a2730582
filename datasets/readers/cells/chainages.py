"""Distances along the road, written as numbers or like ZK1+220."""

import re

import numpy as np
import pandas as pd

from ...model.units import Unit
from .frames import to_numbers, without_unit

_CHAINAGE = re.compile(r"[^\d+=-]*(\d+) *\+ *(\d{2,3})([.,]\d+)?")


def to_chainages(written: pd.Series, found: Unit | None) -> tuple[np.ndarray, bool]:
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
