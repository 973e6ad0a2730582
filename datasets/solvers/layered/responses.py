"""Stresses, strains and displacements under wheels, as a forward model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import jax.numpy as jnp
import numpy as np

from .... import fem
from ...errors import InputError
from ...model.design import DesignSolver
from ...model.model import Forward, Model
from ...model.survey import Measurements
from ..batching import batched, by_plan, on_device
from .solver import Stratum


@dataclass(frozen=True)
class Tyre:
    """A wheel, loaded by the parameter named `force`. Without a size it has the plate's radius."""

    x: float
    y: float
    force: str
    radius: float | None
    pressure: float | None

    def radii(self, column: dict[str, np.ndarray]) -> np.ndarray:
        """Its radius in each case."""
        force = column[self.force]
        if self.pressure:
            return np.sqrt(force / (math.pi * self.pressure))
        return np.full(len(force), self.radius) if self.radius else column["load.radius"]


@dataclass(frozen=True, kw_only=True)
class ResponseSolver(DesignSolver):
    """Sensors read the basin under the load plate, and then points the response to the wheels.

    `picks` are the readings among every output of every point. `plate` is the model without either.
    """

    tyres: tuple[Tyre, ...]
    points: tuple[fem.Point, ...]
    picks: tuple[int, ...]
    plate: Model

    def facts(self) -> dict[str, str]:
        wheels, points = ("; ".join(map(repr, each)) for each in (self.tyres, self.points))
        return super().facts() | {"wheels": wheels, "points": points}

    def adapt(self, model: Model, measurements: Measurements) -> Model:
        """A basin has nothing to do with the wheels and points, so they are left behind."""
        own = {parameter.name: parameter for parameter in model.parameters}
        parameters = tuple(own.get(each.name, each) for each in self.plate.parameters)
        kept = {"text": model.text, "source": model.source, "defaults": model.defaults}
        plate = replace(self.plate, parameters=parameters, **kept)
        return plate.solver.adapt(plate, measurements)

    def forward(self, model: Model, cases: np.ndarray | None) -> Forward:
        names = tuple(parameter.name for parameter in model.parameters)
        solve = _kernel(self.strata, names, self.tyres, self.picks)
        basin = None
        if self.plate.sensors:
            basin = super().forward(replace(model, sensors=self.plate.sensors), cases)

        def plan(*radii: float) -> Any:
            wheels = (fem.Wheel(r, t.x, t.y) for r, t in zip(radii, self.tyres, strict=True))
            return _plan(tuple(wheels), self.points)

        def run(values: np.ndarray) -> np.ndarray:
            column = dict(zip(names, values.T, strict=True))
            radii = np.array([tyre.radii(column) for tyre in self.tyres]).T
            readings = by_plan(solve, values, radii, plan)
            if self.bottom == "rigid" and (lost := np.isnan(readings).any(axis=0)).any():
                raise InputError(
                    f"{model.source}: {model.sensors[lost.argmax() - lost.size].column} is inside "
                    "the rigid bottom. Give its point less depth, or tie it to a layer."
                )
            return np.hstack([basin(values), readings]) if basin else readings

        return run


@lru_cache(maxsize=16)
def _plan(wheels: tuple[fem.Wheel, ...], points: tuple[fem.Point, ...]) -> Any:
    return on_device(fem.plan_response(wheels, points))


@lru_cache(maxsize=16)
def _kernel(
    strata: tuple[Stratum, ...],
    names: tuple[str, ...],
    tyres: tuple[Tyre, ...],
    picks: tuple[int, ...],
) -> Callable[[np.ndarray, Any], np.ndarray]:
    def solve(values: Any, plan: Any) -> Any:
        value = {name: values[place] for place, name in enumerate(names)}
        layers = [stratum.layer(value) for stratum in strata]
        response = fem.static_response(layers, [value[tyre.force] for tyre in tyres], plan)
        return jnp.hstack(response).ravel()[np.array(picks)]

    return batched(solve, chunk=128)
