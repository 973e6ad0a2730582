"""Stresses, strains and displacements under wheels, by finite elements."""

from functools import lru_cache

import numpy as np

from ....fem import Point, Wheel
from ....fem.axisymmetric import Solution, WheelPlan, plan_wheels
from ...model.cases import Cases
from ...model.model import Model
from ..batching import by_plan
from ..layered.responses import (
    output_numbers,
    points_of,
    require_above_rock,
    under_rigid_plate,
    wheels_of,
)
from .cases import solve_each


def solve_responses(model: Model, cases: Cases) -> np.ndarray:
    """The readings of the embedded sensors of `model`, and then the effective moduli."""
    pavement, tyres, outputs = model.pavement, model.wheels, list(output_numbers(model))
    assert pavement is not None
    points = tuple(points_of(model).values())

    def forces(values: dict[str, float], _: object) -> list[float]:
        return [values[tyre.force] for tyre in tyres]

    def read(solution: Solution) -> np.ndarray:
        assert solution.response is not None
        return np.hstack(solution.response).ravel()[outputs]

    answers = by_plan(
        lambda rows, plan: solve_each(pavement, cases.take(rows), plan, forces, read),
        np.arange(len(cases)),
        np.array([tyre.radii(cases.by_name()) for tyre in tyres]).T,
        lambda *radii: _plan(wheels_of(tyres, radii), points, under_rigid_plate(model)),
    )
    settled = np.isfinite(answers[:, -1])
    require_above_rock(model, answers[settled, : len(outputs)])
    return answers


@lru_cache(maxsize=16)
def _plan(wheels: tuple[Wheel, ...], points: tuple[Point, ...], rigid_plate: bool) -> WheelPlan:
    return plan_wheels(wheels, points, rigid_plate=rigid_plate)
