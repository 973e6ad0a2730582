"""The fitted pavements under the design wheels, by the static solver."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from ... import fem
from ...datasets.solvers.batching import batched, on_device
from .fitted_road import FittedRoad

# Rock this far down (m) is as good as none, so that one kernel serves rows with and without it.
_FAR = 1e5
_ACROSS = 5  # points at each level


class Critical(NamedTuple):
    """For each row: the largest horizontal `tension` under the asphalt, the largest vertical
    `compression` on the subgrade, and the `centre` deflection (m) per newton on the test plate.
    """

    tension: np.ndarray
    compression: np.ndarray
    centre: np.ndarray


def respond(road: FittedRoad, moduli: np.ndarray) -> Critical:
    """The critical responses with (layer, row) `moduli`. A row that lacks a value gets NaN."""
    layers, design = road.layers, road.design
    thickness = [layer.thickness for layer in layers]
    thickness[-1] = np.nan_to_num(thickness[-1], nan=_FAR)
    cases = np.vstack([moduli, [layer.poisson for layer in layers], thickness]).T
    answers = np.full((len(cases), 3), np.nan)
    if (rows := np.isfinite(cases).all(axis=1)).any():
        plate = round(float(np.nanmedian(road.radius)), 3)
        levels = max(road.having("asphalt"), default=0), road.subgrade
        plan = _plan(design.wheel_radius, design.wheel_spacing, plate, *levels)
        answers[rows] = _kernel(tuple(layer.bond for layer in layers))(cases[rows], plan)
    return Critical(*(answers * [design.wheel_force, design.wheel_force, 1]).T)


@lru_cache(maxsize=8)
def _plan(radius: float, spacing: float, plate: float, asphalt: int, subgrade: int) -> Any:
    """Points from a wheel's centre to midway to its twin, at both levels; then the plate's."""
    wheels = [fem.Wheel(radius, 0, y) for y in sorted({0.0, spacing})]
    across = np.linspace(0, spacing / 2 or radius / 2, _ACROSS).tolist()
    points = [fem.Point(0, y, layer=asphalt, share=1) for y in across]
    points += [fem.Point(0, y, layer=subgrade) for y in across]
    plan = fem.plan_response([*wheels, fem.Wheel(plate)], [*points, fem.Point()])
    # The plate loads only the last point and the wheels only the others, so one solve serves both.
    plan.weights[:, -1, :-1] = plan.weights[:, :-1, -1] = 0
    return on_device(plan)


@lru_cache(maxsize=8)
def _kernel(bonds: tuple[float | None, ...]) -> Callable[[np.ndarray, Any], np.ndarray]:
    def solve(values: Any, plan: Any) -> Any:
        numbers = values.reshape(3, -1).T
        layers = [fem.Layer(*own, bond=bond) for own, bond in zip(numbers, bonds, strict=True)]
        displacement, strain, _ = fem.static_response(layers, 1.0, plan)
        tension, compression = strain[:_ACROSS, :2].max(), -strain[_ACROSS:-1, 2].min()
        return jnp.stack([tension, compression, displacement[-1, 2]])

    return batched(solve, chunk=64)
