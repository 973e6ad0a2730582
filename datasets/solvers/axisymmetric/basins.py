"""Deflections under the load plate by finite elements, static or dynamic."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from ....fem.axisymmetric import BasinPlan, PulsePlan, SineSquared, Solution, plan_basin, plan_pulse
from ....fem.layered.dynamic import SLOW_WAVE
from ...model.cases import Cases
from ...model.model import Model
from ...model.quantities import DURATION, FORCE, RADIUS
from ..batching import by_plan
from ..layered.pulses import at_times, clock_for, load_history, pulse_settings
from .cases import solve_each


def solve_basins(model: Model, cases: Cases) -> np.ndarray:
    """The readings of the geophones of `model`, and then the effective moduli, for each case."""
    pavement, times = model.pavement, model.times
    assert pavement is not None
    offsets = tuple(sensor.offset for sensor in model.sensors if sensor.in_basin)
    planned = partial(_plan, offsets, times, pavement.rigid_plate)

    def read(solution: Solution) -> np.ndarray:
        return at_times(solution.history, times) if times else solution.deflection

    def solve(rows: np.ndarray, plan: BasinPlan | PulsePlan) -> np.ndarray:
        return solve_each(pavement, cases.take(rows), plan, partial(_load, plan, times), read)

    rows = np.arange(len(cases))
    if not model.solver.dynamic:
        return by_plan(solve, rows, cases[RADIUS.name][:, None], planned)
    settings = pulse_settings(pavement, cases)
    answers = by_plan(solve, rows, settings, planned)
    # Only the answer shows that a soil is soft enough to need a plan for slower waves.
    needed = pulse_settings(pavement, cases, answers[:, -len(pavement.strata) :])
    if (soft := (needed != settings).any(axis=1)).any():
        answers[soft] = by_plan(solve, rows[soft], needed[soft], planned)
    return answers


def _load(
    plan: BasinPlan | PulsePlan,
    times: tuple[float, ...],
    values: dict[str, float],
    recorded: np.ndarray | None,
) -> Any:
    if isinstance(plan, BasinPlan):
        return values[FORCE.name]
    if times:
        return load_history(plan.time, times, values, recorded)
    return SineSquared(values[FORCE.name], values[DURATION.name])


@lru_cache(maxsize=32)
def _plan(
    offsets: tuple[float, ...],
    times: tuple[float, ...],
    rigid_plate: bool,
    radius: float,
    duration: float | None = None,
    slowest_wave: float = SLOW_WAVE,
) -> BasinPlan | PulsePlan:
    if duration is None:
        return plan_basin(radius, offsets, rigid_plate=rigid_plate)
    clock = clock_for(times, duration)
    return plan_pulse(
        radius, offsets, duration, rigid_plate=rigid_plate, slowest_wave=slowest_wave, **clock
    )
