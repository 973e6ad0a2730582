"""What a condition index can be: its range, the way it worsens, and its JTG 5210 grade."""

import re
from dataclasses import dataclass

import numpy as np

from ...datasets.errors import InputError

# JTG 5210-2018 grades these indices, which run from 0 to 100.
GRADED = ("mqi", "pqi", "pci", "rqi", "rdi", "pbi", "pwi", "sri", "pssi")
GRADES = ("failed", "poor", "fair", "good", "excellent")
GOOD = 80.0


@dataclass(frozen=True)
class Scale:
    """An index from `low` to `high`, which `falls` or else rises as a road wears."""

    name: str
    low: float
    high: float
    falls: bool

    @classmethod
    def learn(
        cls, name: str, values: np.ndarray, wear: np.ndarray, limits: tuple[float, float] | None
    ) -> "Scale":
        """The scale of `values`, given their changes without work and perhaps their `limits`.

        By default an index with no negative value stops at zero. If it falls, it tops out at the
        first of 1, 5, 10 and 100 that holds it; a percentage does so at 100.
        """
        least, most = np.nanmin(values), np.nanmax(values)
        falls = bool(_words(name) & set(GRADED) or np.sign(wear).sum() < 0)
        if limits is None:
            percent = _words(name) & {"%", "pct", "percent"}
            if percent:
                tops = (100,)
            elif falls:
                tops = (1, 5, 10, 100)
            else:
                tops = ()
            high = next((top for top in tops if most <= top), np.inf)
            limits = (0 if least >= 0 else -np.inf, high)
        if not limits[0] <= least <= most <= limits[1]:
            raise InputError(
                f"{name} runs from {least:g} to {most:g}, outside the range of {limits[0]:g} to "
                f"{limits[1]:g}. Correct those rows, or widen the range."
            )
        return cls(name, float(limits[0]), float(limits[1]), falls)

    @property
    def graded(self) -> bool:
        """Whether JTG 5210 has grades for it."""
        return bool(_words(self.name) & set(GRADED)) and (self.low, self.high) == (0, 100)

    @property
    def perfect(self) -> float:
        """The end of the range at which a road has no damage."""
        return self.high if self.falls else self.low

    def clip(self, values: np.ndarray) -> np.ndarray:
        """The values, kept inside the range."""
        return np.clip(values, self.low, self.high)

    def grades(self, values: np.ndarray, motorway: bool = False) -> np.ndarray:
        """The grade of each value. A motorway's PCI needs 92 to be excellent."""
        edges = [60, 70, GOOD, 92 if motorway and "pci" in _words(self.name) else 90]
        return np.where(np.isnan(values), "", np.take(GRADES, np.digitize(values, edges)))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+|%", name.lower()))
