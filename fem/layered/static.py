"""Surface deflection of a layered pavement under a standing load."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax

from ..layers import Layer, check_layers
from ..precision import require_float64
from .elements import StaticElement, speed_ratio, surface_flexibility
from .hankel import hankel_rule

# Panel edges (1/m) and their nodes: from rock 50 m down to a surfacing 10 mm thick.
_WAVENUMBERS = (0, 0.1, 0.6, 4, 40, 1000), (6, 10, 16, 20, 12)


class StaticPlan(NamedTuple):
    """Everything about a static test that does not depend on the pavement."""

    wavenumbers: Any
    hankel: Any


def plan_static(radius: float, offsets: Sequence[float]) -> StaticPlan:
    """The plan for a plate of `radius` (m) and sensors at `offsets` (m) from its centre."""
    return StaticPlan(*hankel_rule(radius, offsets, *_WAVENUMBERS))


def static_deflection(layers: Sequence[Layer], force: Any, plan: StaticPlan) -> jax.Array:
    """Deflection (m, downward positive) at each sensor, under `force` (N) spread on the plate."""
    require_float64()
    check_layers(layers)
    elements = [
        StaticElement(layer.thickness, layer.shear_modulus, speed_ratio(layer.poisson), layer.bond)
        for layer in layers
    ]
    return force * (surface_flexibility(elements, plan.wavenumbers) @ plan.hankel)
