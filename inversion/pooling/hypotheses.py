"""The kinds of ground that a stretch may have. Each is fitted, and weighted by its evidence."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...datasets.model.model import Model
from ...datasets.model.quantities import DURATION, thickness_of
from ..thresholds import Ground
from .priors import Coordinates, Prior

# m of soil: the least that is tried over rock, and so much that no solver feels the rock.
THINNEST_SOIL, BOTTOMLESS = 0.4, 1e4
_EXACT = 1e-3  # of a prior's standard deviation: what is left of it for a value that is pinned
_NEARLY_LINEAR = 0.03  # likewise, for the exponents of linear soil


@dataclass(frozen=True)
class Hypothesis:
    """A `prior`, and the `chance` that it is the right one."""

    prior: Prior
    chance: float


def leaves_bottom_open(model: Model) -> bool:
    """Whether the pavement of `model` may or may not have rock under it."""
    pavement = model.pavement
    return bool(pavement and not pavement.bottom and pavement.strata[-1].material != "rock")


def on_rock(model: Model, most_soil: float = BOTTOMLESS) -> Model:
    """`model` over rigid rock. Its last unknown is the soil's thickness, up to `most_soil` (m)."""
    assert model.pavement is not None
    soil = replace(
        thickness_of(model.pavement.strata[-1].name),
        bounds=(THINNEST_SOIL, most_soil),
        measured=False,
        cov=0.0,
    )
    pavement = replace(model.pavement, bottom="rigid")
    return replace(model, pavement=pavement, parameters=(*model.parameters, soil))


def with_unknown_pulse(model: Model, ground: Ground) -> Model:
    """`model`, with the length of its pulse drawn towards the default and no longer fixed at it."""
    return model.changed(DURATION.name, bounds=ground.pulses, cov=ground.pulse_cov, log=True)


def hypotheses_for(
    model: Model, coordinates: Coordinates, soil: str | None, ground: Ground
) -> list[Hypothesis]:
    """Deep soil or rock, each under stress-dependent or linear soils, as far as `model` allows.

    `soil` names the thickness over rock, if the bottom is open.
    """
    base = coordinates.prior
    bottoms, laws = [({}, 1.0)], [({}, 1.0)]
    if soil:
        place, local = coordinates.place(soil), base.local[coordinates.place(soil)]
        bottoms = [({place: (math.log(BOTTOMLESS), _EXACT, _EXACT)}, 1 - ground.rock_chance)]
        # Peaks do not change steadily with the depth, so one search cannot cover all depths.
        bottoms += [
            ({place: (math.log(depth), ground.spread, local)}, share)
            for depth, share in ((each, ground.rock_chance / 2) for each in ground.usual_soil)
        ]
    if exponents := _exponents(model, coordinates):
        pinned = {at: (0.0, *_NEARLY_LINEAR * np.array(base)[1:, at]) for at in exponents}
        laws = [({}, 1 - ground.linear_chance), (pinned, ground.linear_chance)]
    found = []
    for (bottom, bottom_chance), (law, law_chance) in product(bottoms, laws):
        prior = np.array(base)
        for place, values in (bottom | law).items():
            prior[:, place] = values
        found.append(Hypothesis(Prior(*prior), bottom_chance * law_chance))
    return [each for each in found if each.chance > 0]


def _exponents(model: Model, coordinates: Coordinates) -> list[int]:
    """The places of k2 and k3 in the layers whose stress law is ours, and not the user's."""
    strata = model.pavement.strata if model.pavement else ()
    ours = [each for each in strata if each.typical_stress]
    return [coordinates.place(each.parameter(key)) for each in ours for key in ("k2", "k3")]
