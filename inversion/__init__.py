"""From measurements to moduli: checks, fits, design values and the report."""

from .backcalculation import backcalculate
from .planning import Identifiability, identifiability
from .result import Result
from .thresholds import (
    FitLimits,
    OffsetTest,
    RockTest,
    Screening,
    Sectioning,
    Thresholds,
    TraceScreening,
)

__all__ = [
    "FitLimits",
    "Identifiability",
    "OffsetTest",
    "Result",
    "RockTest",
    "Screening",
    "Sectioning",
    "Thresholds",
    "TraceScreening",
    "backcalculate",
    "identifiability",
]
