"""From moduli and basins to what a pavement engineer designs with."""

from ..road.sections import uniform_sections
from .assessment import Assessment, assess

__all__ = ["Assessment", "assess", "uniform_sections"]
