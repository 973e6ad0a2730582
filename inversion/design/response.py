"""The fitted pavements under the design wheels, by the static solvers."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ... import fem
from ...datasets.solvers.batching import batched, on_device
from ...fem.axisymmetric import plan_basin, plan_wheels, solve_batch
from ...fem.layered.elements import RIGID
from .fitted_road import FittedRoad

# Rock this far down (m) is as good as none, so that one kernel serves rows with and without it.
_FAR = 1e5
_ACROSS = 5  # points at each level

Wheels = tuple[fem.Wheel, ...]
Points = tuple[fem.Point, ...]


class Critical(NamedTuple):
    """For each row: the largest horizontal `tension` under the asphalt, the largest vertical
    `compression` on the subgrade, and the `centre` deflection (m) per newton on the test plate.
    """

    tension: np.ndarray
    compression: np.ndarray
    centre: np.ndarray


def respond(road: FittedRoad, moduli: np.ndarray) -> Critical:
    """The critical responses with (layer, row) `moduli`. A row that lacks a value gets NaN.

    A stress-dependent layer keeps its law, scaled by as much as `moduli` scale its effective
    modulus. Such a road's `centre` is at the reference load, and NaN marks a row that does not
    settle.
    """
    design, plate = road.design, round(float(np.nanmedian(road.radius)), 3)
    levels = max(road.having("asphalt"), default=0), road.subgrade
    wheels, points = _layout(design.wheel_radius, design.wheel_spacing, *levels)
    solver = _by_finite_elements if road.stress_dependent else _by_layered_theory
    return Critical(*solver(road, moduli, wheels, points, plate).T)


def _layout(radius: float, spacing: float, asphalt: int, subgrade: int) -> tuple[Wheels, Points]:
    """The wheels, and points from one's centre to midway to its twin, at both levels."""
    wheels = tuple(fem.Wheel(radius, 0, y) for y in sorted({0.0, spacing}))
    across = np.linspace(0, spacing / 2 or radius / 2, _ACROSS).tolist()
    points = [fem.Point(0, y, layer=asphalt, share=1) for y in across]
    return wheels, (*points, *(fem.Point(0, y, layer=subgrade) for y in across))


def _critical_strains(strain: Any) -> tuple[Any, Any]:
    return strain[:_ACROSS, :2].max(), -strain[_ACROSS : 2 * _ACROSS, 2].min()


def _by_layered_theory(
    road: FittedRoad, moduli: np.ndarray, wheels: Wheels, points: Points, plate: float
) -> np.ndarray:
    layers, force = road.layers, road.design.wheel_force
    thickness = [layer.thickness for layer in layers]
    thickness[-1] = np.nan_to_num(thickness[-1], nan=_FAR)
    bonds = [np.full(len(road.force), RIGID if each.bond is None else each.bond) for each in layers]
    cases = np.vstack([moduli, [layer.poisson for layer in layers], thickness, bonds]).T
    answers = np.full((len(cases), 3), np.nan)
    if (rows := np.isfinite(cases).all(axis=1)).any():
        answers[rows] = _kernel()(cases[rows], _plan(wheels, points, plate))
    return answers * [force, force, 1]


@lru_cache(maxsize=8)
def _plan(wheels: Wheels, points: Points, plate: float) -> Any:
    plan = fem.plan_response([*wheels, fem.Wheel(plate)], [*points, fem.Point()])
    # The plate loads only the last point and the wheels only the others, so one solve serves both.
    plan.weights[:, -1, :-1] = plan.weights[:, :-1, -1] = 0
    return on_device(plan)


@cache
def _kernel() -> Callable[[np.ndarray, Any], np.ndarray]:
    def solve(values: Any, plan: Any) -> Any:
        layers = [fem.Layer(*own[:3], bond=own[3]) for own in values.reshape(4, -1).T]
        displacement, strain, _ = fem.static_response(layers, 1.0, plan)
        return jnp.stack([*_critical_strains(strain), displacement[-1, 2]])

    return batched(solve, chunk=64)


def _by_finite_elements(
    road: FittedRoad, moduli: np.ndarray, wheels: Wheels, points: Points, plate: float
) -> np.ndarray:
    design = road.design
    numbers, shape = jax.tree.flatten(_with_moduli(road, moduli))
    cases = np.column_stack(np.broadcast_arrays(*numbers))
    answers = np.full((len(cases), 3), np.nan)
    if not (rows := np.isfinite(cases).all(axis=1)).any():
        return answers
    # Drops that were fitted together have one pavement.
    distinct, copy = np.unique(cases[rows], axis=0, return_inverse=True)

    def solved(force: float, plan: Any) -> Any:
        return solve_batch(((jax.tree.unflatten(shape, row), force) for row in distinct), plan)

    under_wheels = solved(design.wheel_force, plan_wheels(wheels, points))
    strains = [_critical_strains(each.response.strain) for each in under_wheels]
    centre = [each.deflection for each in solved(design.reference_load, plan_basin(plate, [0.0]))]
    answers[rows] = np.hstack([strains, np.divide(centre, design.reference_load)])[copy]
    return answers


def _with_moduli(road: FittedRoad, moduli: np.ndarray) -> list[fem.Layer]:
    """The layers as the finite elements take them, with an array over the rows for each number."""
    layers = []
    for layer, modulus in zip(road.layers, moduli, strict=True):
        if law := layer.stress_law:
            # A layer that a row lacks has no effective modulus, and is not scaled.
            scale = np.where(np.isnan(layer.modulus), 1.0, modulus / layer.modulus)
            layers.append(layer._replace(modulus=None, stress_law=law._replace(k1=scale * law.k1)))
        else:
            layers.append(layer._replace(modulus=modulus))
    if np.isnan(layers[-1].thickness).all():
        layers[-1] = layers[-1]._replace(thickness=None)
    return layers
