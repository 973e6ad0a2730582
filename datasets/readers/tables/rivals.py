"""Columns that claim to hold one thing: the best is read, and equals must agree."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..channels import Role, numbers_of
from .names import Heading

# What a column without a unit is, beside one of the same role that has a unit.
_BESIDE_A_QUANTITY = {Role.STATION: Role.STATION_LABEL, Role.TIME: Role.TIME_OF_DAY}
# Two columns agree to within this share, which allows for rounding in another unit.
_AGREEMENT = 0.01
# Of these, two columns that differ would give different answers.
_DECISIVE = (
    Role.LOAD,
    Role.PRESSURE,
    Role.RADIUS,
    Role.DIAMETER,
    Role.DURATION,
    Role.LOAD_X,
    Role.LOAD_Y,
    Role.THICKNESS,
    Role.ASPHALT_TEMPERATURE,
    Role.DEFLECTION,
    Role.POINT_DEFLECTION,
    Role.STRAIN,
)


@dataclass(frozen=True)
class Settled:
    """`headings` with one column to each claim, and the names of equal claimants that differ."""

    headings: list[Heading]
    disputes: list[tuple[str, str]]


def without_rivals(headings: list[Heading], frame: pd.DataFrame) -> Settled:
    """Of the columns of `frame` that claim to hold one thing, all but the best are the user's."""
    settled, winners, disputes = list(headings), {}, []
    for index in sorted(range(len(headings)), key=lambda index: headings[index].rank):
        heading = headings[index]
        if heading.role in (Role.OTHER, Role.UNUSED):
            continue
        winner = winners.setdefault(_claim(heading), heading)
        if winner is heading:
            continue
        is_label = winner.unit is not None and heading.unit is None
        role = _BESIDE_A_QUANTITY.get(heading.role, Role.OTHER) if is_label else Role.OTHER
        settled[index] = replace(heading, role=role)
        is_equal = heading.rank == winner.rank and heading.role in _DECISIVE
        if is_equal and not _agree(winner, heading, frame):
            disputes.append((winner.name, heading.name))
    return Settled(settled, disputes)


def _claim(heading: Heading) -> Hashable:
    match heading.role:
        case Role.DEFLECTION:
            return heading.role, heading.stem, heading.number
        case Role.STRAIN | Role.POINT_DEFLECTION:
            return heading.role, heading.stem
        case Role.PRESSURE:
            return Role.LOAD, ""
    return heading.role, heading.layer


def _agree(first: Heading, second: Heading, frame: pd.DataFrame) -> bool:
    def in_si(heading: Heading) -> np.ndarray:
        values = numbers_of(frame[heading.name], heading.unit)[0]
        return heading.unit.to_si(values) if heading.unit else values

    kept, other = in_si(first), in_si(second)
    return bool((np.isclose(kept, other, _AGREEMENT, 0) | np.isnan(other)).all())
