"""Fibre Bragg grating logs: from wavelengths to strains, and from strains to load events."""

from .events import load_events
from .logs import StrainLog
from .strain_tables import holds_strains, read_strains
from .strains import strains_from_wavelengths
from .wavelengths import holds_wavelengths, read_wavelengths, refuse_spectrum

__all__ = [
    "StrainLog",
    "holds_strains",
    "holds_wavelengths",
    "load_events",
    "read_strains",
    "read_wavelengths",
    "refuse_spectrum",
    "strains_from_wavelengths",
]
