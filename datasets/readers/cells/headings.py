"""The unit at the end of a column's heading."""

import re

from ...model.units import Unit, lookup_unit

BRACKETS = re.compile(r"[(\[]([^)\]]*)[)\]]")


def split_unit(name: str) -> tuple[str, Unit | None]:
    """A name without its unit, and the unit: from `Load (kN)`, `load_kn` or `Load, kN`."""
    for bracket in BRACKETS.finditer(name):
        if unit := lookup_unit(bracket[1]):
            stem = name.replace(bracket[0], "").strip(" _")
            return re.sub(f"(?i){unit.suffix}$", "", stem), unit
    for gap in re.finditer(r"[ _,/]+", name):
        if unit := lookup_unit(name[gap.end() :]):
            return name[: gap.start()].removesuffix(" in"), unit
    return name, None
