"""An interrogator's log, at its two stages: wavelengths, and then strains."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...model.notices import Code, Notices, Severity
from ...model.survey import PROBLEM, Measurements
from ...model.units import unit

LOST_GRATING = Code("lost grating", Severity.FLAG, "The grating has no reading in this sample.")
FAULTY_SAMPLES = Code("faulty samples", Severity.NOTE)

MICROSTRAIN = unit("ue")
# No interrogator resolves a thousandth of a microstrain, or a nanosecond.
STRAIN_DECIMALS, _TIME_DECIMALS = 3, 9


@dataclass(frozen=True)
class WavelengthLog:
    """Each grating's `wavelengths` (nm) over `time` (s), NaN in a gap.

    `stamps` are the clock times as written, if there are any. `spurious` counts each sample's
    peaks that belong to no grating. `other` has the remaining columns of numbers, by heading.
    """

    source: str
    format: str
    time: np.ndarray
    stamps: list[str] | None
    wavelengths: dict[str, np.ndarray]
    spurious: np.ndarray
    other: dict[str, np.ndarray]


@dataclass(frozen=True)
class StrainLog:
    """The strains of some `gauges` over `time` (s).

    Attributes
    ----------
    stamps
        The clock times as written, if there are any.
    microstrain
        (sample, gauge) in µε, tension positive. NaN marks a gap.
    notices
        What was assumed, and flags whose rows are samples.
    wavelengths
        Each grating's (nm), if the strains came from those.
    """

    source: str
    format: str
    time: np.ndarray
    stamps: list[str] | None
    gauges: tuple[str, ...]
    microstrain: np.ndarray
    notices: Notices
    wavelengths: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def rounded_time(self) -> np.ndarray:
        """The time (s), without the rounding error of spreading it between coarse stamps."""
        return np.round(self.time, _TIME_DECIMALS)

    def samples(self) -> Measurements:
        """A table with a row for each sample."""
        columns: dict[str, object] = {"time_s": self.rounded_time}
        if self.stamps:
            columns["time"] = self.stamps
        columns |= {f"{name}_nm": line for name, line in self.wavelengths.items()}
        for gauge, line in zip(self.gauges, self.microstrain.T, strict=True):
            columns[gauge + MICROSTRAIN.suffix] = line
        if self.notices.of(Severity.FLAG):
            columns[PROBLEM] = self.notices.by_row(len(self.time))
        return Measurements(pd.DataFrame(columns), self.source, self.format, self.notices)


def flag_samples(
    notices: Notices, code: Code, words: str, samples: np.ndarray, subject: str = ""
) -> None:
    """Flag the masked `samples`, with a note that counts them and that outlasts them in events."""
    if samples.any():
        notices.add(code, words, subject=subject, rows=samples)
        note = f"In {samples.sum():,} of {len(samples):,} samples: {words}."
        notices.add(FAULTY_SAMPLES, note, subject=subject)


def flag_gaps(notices: Notices, lines: Mapping[str, np.ndarray]) -> None:
    """Flag the samples in which any of these gratings has no reading."""
    for name, line in lines.items():
        flag_samples(notices, LOST_GRATING, f"{name} lost", np.isnan(line), subject=name)
