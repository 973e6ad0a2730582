"""The unit of the deflections, where a line above the header gives it."""

import re
import unicodedata
from collections.abc import Iterable

from ...model.units import Unit, lookup_unit

_SPEAKS_OF_UNIT = re.compile(r"unit|unidad|einheit|单位|defle[cx]|弯沉", re.IGNORECASE)
_SPEAKS_OF_ERROR = re.compile(r"resol|accura|precis|toleran|limit|精度", re.IGNORECASE)
_PHRASE_ENDS = re.compile(r"[()\[\]:;=\t]| in | em | en ")
# Nothing else on a road is measured in units as small as this (m), while a plate is in mm.
_LARGEST_UNIT = 1e-4


def deflection_unit_in(title: Iterable[str]) -> Unit | None:
    """The one unit that lines such as "Deflections (0.01 mm)" state, with tabs between cells."""
    found = {
        unit
        for line in title
        if _SPEAKS_OF_UNIT.search(line) and not _SPEAKS_OF_ERROR.search(line)
        for phrase in _PHRASE_ENDS.split(unicodedata.normalize("NFKC", line))
        if (unit := lookup_unit(phrase)) and unit.dimension == "length"
        if unit.size <= _LARGEST_UNIT
    }
    return found.pop() if len(found) == 1 else None
