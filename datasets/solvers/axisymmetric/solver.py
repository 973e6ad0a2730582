"""The axisymmetric finite elements as a forward model."""

from dataclasses import dataclass, replace

import numpy as np

from ...model.cases import Cases
from ...model.model import Forward, Model
from ...model.parameters import Parameter
from ...model.quantities import DURATION, FORCE
from ..layered.solver import LayeredSolver, sensor_order
from .basins import solve_basins
from .responses import solve_responses


@dataclass(frozen=True)
class AxisymmetricSolver(LayeredSolver):
    """The layered solvers' loads and sensors, on layers that may be stress-dependent.

    Its derived values are those layers' effective moduli: under the plate if there are geophones,
    and otherwise under the wheels.
    """

    failure: str = "the stress-dependent moduli did not settle"
    task_size = 128  # about a second's work

    def proportional_to(self, model: Model) -> str | None:
        assert model.pavement is not None
        return None if model.pavement.stress_dependent else super().proportional_to(model)

    def forward(self, model: Model, cases: Cases | None) -> Forward:
        return lambda cases: self.solve(model, cases)[0]

    def solve(self, model: Model, cases: Cases) -> tuple[np.ndarray, dict[Parameter, np.ndarray]]:
        model.require_sensors()
        assert model.pavement is not None
        strata = model.pavement.strata
        answers = np.full((len(cases), len(model.sensors) * model.samples + len(strata)), np.nan)
        # A search that has met an unsettled case may ask for one that has no numbers.
        if (posed := _has_numbers(cases)).any():
            answers[posed] = _solve_distinct(model, cases.take(posed), len(strata))
        readings, moduli = np.hsplit(answers, [-len(strata)])
        pairs = zip(strata, moduli.T, strict=True)
        return readings, {
            each.effective_modulus: own for each, own in pairs if each.stress_dependent
        }


def effective_moduli(model: Model, cases: Cases) -> dict[Parameter, np.ndarray]:
    """Each stress-dependent layer's effective modulus (Pa) in `cases`, or NaN if unsettled.

    They follow from the structure of `model`, whatever stands in for its solver.
    """
    solver = AxisymmetricSolver(model.solver.name, dynamic=DURATION.name in model)
    return solver.solve(replace(model, solver=solver), cases)[1]


def _has_numbers(cases: Cases) -> np.ndarray:
    whole = np.isfinite(cases.values).all(axis=1)
    if cases.pulses is not None:
        whole &= (cases[FORCE.name][:, None] * cases.pulses).max(axis=1) > 0
    return np.asarray(whole)


def _solve_distinct(model: Model, cases: Cases, layers: int) -> np.ndarray:
    """Readings and then moduli. Fits of several drops repeat cases, which are solved once."""
    rows = cases.values if cases.pulses is None else np.hstack([cases.values, cases.pulses])
    _, first, copy = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    cases, basin = cases.take(first), model.basin
    if basin.all():
        return solve_basins(model, cases)[copy]
    inside = solve_responses(model, cases)
    if not basin.any():
        return inside[copy]
    surface, moduli = np.hsplit(solve_basins(model, cases), [-layers])
    readings = np.hstack([surface, inside[:, :-layers]])[:, sensor_order(basin)]
    answers = np.hstack([readings, moduli])
    answers[np.isnan(answers).any(axis=1)] = np.nan
    return answers[copy]
