"""Which columns could be the load, by their unit first and their name second."""

import re
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum, auto

import pandas as pd

from ..cells.headings import all_words, split_unit, words_of
from ..channels import Role, typical_of
from .layers import STATISTICS
from .names import Heading


class _Claim(IntEnum):
    """How good a column's claim is, the best first."""

    RENAMED = auto()
    MEASURED_FORCE = auto()
    NAMED_FORCE = auto()
    ANY_FORCE = auto()
    NAMED_WITHOUT_UNIT = auto()
    NAMED_PRESSURE = auto()
    ANY_PRESSURE = auto()
    LIKELY_WITHOUT_UNIT = auto()
    TARGET_FORCE = auto()
    TARGET_PRESSURE = auto()
    TARGET_WITHOUT_UNIT = auto()
    EMPTY = auto()


_MEASURED = re.compile(
    r"\b(actual|measured|real|medid[ao]|gemessen\w*|ist\w*|mesuree?)\b|实测|实际"
)
_TARGET = re.compile(
    r"\b(target|nominal\w*|planned|intended|desired|set|setpoint|soll\w*|nenn\w*|ziel\w*|alvo|"
    r"objetivo|cible|consigne)\b|目标|标准|设定|名义"
)
# Forces and pressures that are not what was applied.
_OTHER_FORCE = re.compile(
    r"\b(weight|mass|axle|vehicle|truck|gvw|design|standard|reference|ref|normali[sz]ed|capacity|"
    r"limit|wheel\d+)\b"
)
_OTHER_PRESSURE = re.compile(
    r"modul|stiff|strength|resist|festig|模量|强度|"
    r"\b(e\d*|mr|ucs|air|atm\w*|baro\w*|pore|soil|earth|cell|oil|hydraulic|cohesion|slab|edge|"
    r"tensile|flexural|bending|shear|subgrade|s[xyz]{2})\b"
)
_TYRE = re.compile(r"\b(tyre|tire|inflation)\b")
_LOAD_WORDS = {"load", "force"}
_QUALIFIER = re.compile(
    r"load|force|test|gear|wheel|plate|peak|max|fwd|hwd|applied|target|nominal|actual|measured|"
    r"mean|avg|average|total|drop|impact|value|kg|t|tons?|tonnes?"
)
# Pressures (Pa) under plates and tyres. The atmosphere's is lower, and any modulus higher.
_PLATE_PRESSURES = (120e3, 4e6)
# These units also end names by chance, as in `blows_n`, so the size (N) must bear them out.
_DOUBTFUL_UNITS, _USUAL_FORCES = ("N", "MN", "daN", "tf"), (2e3, 500e3)


def with_load_claims(
    headings: list[Heading], frame: pd.DataFrame, keep: Iterable[str], unit_given: bool = False
) -> list[Heading]:
    """The `headings` of `frame`, with the role and rank of a load for each that could be it.

    Those named in `keep`, in any unit, never are. `unit_given` says that the user has given the
    unit, which speaks for a load that has none of its own.
    """
    kept = {tuple(words_of(split_unit(name)[0])) for name in keep}
    on_plate = any(heading.role is Role.DEFLECTION for heading in headings)
    # In a log of strains, a force that is not called the load is one more channel.
    is_log = not on_plate and any(each.role is Role.TIME and each.unit for each in headings)

    def claimed(heading: Heading) -> Heading:
        is_free = heading.role is Role.OTHER and not heading.renamed and not is_log
        if heading.role in (Role.LOAD, Role.PRESSURE):
            claim = _claim_by_name(heading, frame[heading.name], unit_given)
        elif is_free and tuple(words_of(heading.stem)) not in kept:
            claim = _claim_by_unit(heading, frame[heading.name], on_plate)
        else:
            return heading
        if claim is None:
            return replace(heading, role=Role.OTHER)
        is_pressure = _dimension(heading) == "pressure"
        role = Role.PRESSURE if is_pressure and not heading.renamed else heading.role
        # Of two equals, the one with a unit needs no question.
        rank = (claim, heading.unit is None)
        return replace(heading, role=Role.LOAD if role is Role.OTHER else role, rank=rank)

    return [claimed(heading) for heading in headings]


def could_be_force(heading: Heading, size: float) -> bool:
    """Whether a column whose numbers are typically `size` holds a force."""
    if heading.unit is None or heading.unit.dimension != "force" or not size > 0:
        return False
    least, most = _USUAL_FORCES
    return heading.unit.symbol not in _DOUBTFUL_UNITS or least <= heading.unit.to_si(size) <= most


def _claim_by_name(heading: Heading, cells: pd.Series, unit_given: bool) -> _Claim | None:
    if heading.renamed:
        return _Claim.RENAMED
    words = " ".join(all_words(heading.name))
    if cells.isna().all():
        return _Claim.EMPTY
    if _TARGET.search(words):
        return _target(heading)
    if _dimension(heading) == "pressure" or heading.role is Role.PRESSURE:
        return _Claim.NAMED_PRESSURE
    if heading.unit is None and not unit_given:
        return _Claim.NAMED_WITHOUT_UNIT
    return _Claim.MEASURED_FORCE if _MEASURED.search(words) else _Claim.NAMED_FORCE


def _claim_by_unit(heading: Heading, cells: pd.Series, on_plate: bool) -> _Claim | None:
    words = all_words(heading.name)
    text, dimension = " ".join(words), _dimension(heading)
    if _OTHER_FORCE.search(text) or (STATISTICS - {"max"}).intersection(words):
        return None
    if heading.unit is None:
        named = set(words_of(heading.stem))
        says_load = named & _LOAD_WORDS and all(map(_QUALIFIER.fullmatch, named))
        claim = _Claim.LIKELY_WITHOUT_UNIT if says_load and typical_of(cells, None) > 0 else None
    elif dimension == "force" and could_be_force(heading, typical_of(cells, heading.unit)):
        claim = _Claim.MEASURED_FORCE if _MEASURED.search(text) else _Claim.ANY_FORCE
    elif dimension == "pressure":
        if _OTHER_PRESSURE.search(text) or (on_plate and _TYRE.search(text)):
            return None
        least, most = _PLATE_PRESSURES
        size = heading.unit.to_si(typical_of(cells, heading.unit))
        claim = _Claim.ANY_PRESSURE if least <= size <= most else None
    else:
        return None
    return _target(heading) if claim and _TARGET.search(text) else claim


def _target(heading: Heading) -> _Claim:
    by_dimension = {"force": _Claim.TARGET_FORCE, "pressure": _Claim.TARGET_PRESSURE}
    return by_dimension.get(_dimension(heading), _Claim.TARGET_WITHOUT_UNIT)


def _dimension(heading: Heading) -> str:
    return heading.unit.dimension if heading.unit else ""
