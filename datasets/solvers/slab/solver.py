"""The jointed slab as a forward model, through a reduced model that is built once and kept."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jax.numpy as jnp
import numpy as np

from ....fem import slab as fem
from ...errors import InputError
from ...model.model import SCALE_IS_LOST, Forward, Model, Solver
from ...model.parameters import Parameter
from ...model.units import unit
from ...storage.cache import cache_folder, fingerprint
from ...storage.hdf5 import add_arrays, create_store, open_store, read_arrays
from ..batching import batched, on_device

_MODULI = ("panels.modulus", "foundation.reaction", "joints.modulus")
PRESSURE = Parameter("load.pressure", unit("MPa"), (1e3, 1e8), measured=True)
_SCATTER_REACH = 6.0  # standard deviations


@dataclass(frozen=True)
class SlabSolver(Solver):
    slab: fem.Slab
    patches: tuple[fem.Patch, ...]
    sensors: fem.SlabSensors

    def facts(self) -> dict[str, str]:
        panels, joints = self.slab.panels, self.slab.joints
        fill = joints.connection_length
        bars = [
            f"{1e3 * bar.diameter:g} mm at {1e3 * bar.spacing:g} mm, {1e3 * bar.height:g} mm up, "
            f"{bar.modulus / 1e9:g} GPa"
            for bar in self.slab.rebar
        ]
        return {
            "solver": "slab",
            "panels": f"{panels.count[0]} by {panels.count[1]}, each {panels.length:g} by "
            f"{panels.width:g} by {panels.thickness:g} m, Poisson ratio {panels.poisson:g}",
            "joints": f"{1e3 * joints.width:g} mm wide, Poisson ratio {joints.poisson:g}, "
            + (f"three connections of {1e3 * fill:g} mm a side" if fill else "filled"),
            "rebar": "; ".join(bars) or "none",
            "tyres": "; ".join(
                f"{p.length:g} by {p.width:g} m at ({p.dx:g}, {p.dy:g})" for p in self.patches
            ),
            "mesh refinement": f"{self.slab.refinement:g}",
        }

    def reading_options(self, model: Model) -> dict[str, Any]:
        own = [each for each in model.parameters if not each.measured]
        return {"keep": [each.column for each in (*model.sensors, *own, PRESSURE)]}

    def aliases(self) -> dict[str, tuple[Parameter, float]]:
        return {"load.force": (PRESSURE, sum(patch.area for patch in self.patches))}

    def explain(self, model: Model) -> list[str]:
        scaled = (*_MODULI, "load.force")
        return [SCALE_IS_LOST] if all(model[name].unknown for name in scaled) else []

    def parameters(self, names: tuple[str, ...], values: Any) -> fem.SlabParameters:
        """The solver's own record of one case's `values`, which follow `names`."""
        value = dict(zip(names, values, strict=True))
        shifts = [
            value.get("sensors.shift", 0.0)
            + value.get(f"{gauge.name}.height", gauge.start[2])
            - gauge.start[2]
            for gauge in self.sensors.gauges
        ]
        shift = (np if isinstance(values, np.ndarray) else jnp).asarray(shifts or 0.0)
        concrete, bed, joint = (value[name] for name in _MODULI)
        return fem.SlabParameters(
            concrete, bed, joint, value["load.force"], value["load.x"], value["load.y"], shift
        )

    def forward(self, model: Model, cases: np.ndarray | None) -> Forward:
        names = tuple(parameter.name for parameter in model.parameters)
        ends = (self.parameters(names, end) for end in _ranges(model, cases))
        # The readings are proportional to the force, and the gauges share one range of shifts.
        low, high = (
            (*map(float, end[:3]), 1.0, float(end.x), float(end.y), float(extreme(end.gauge_shift)))
            for end, extreme in zip(ends, (np.min, np.max), strict=True)
        )
        try:
            reduced = _reduced(self, low, high)
        except ValueError as error:
            raise InputError(f"{model.source}: {error}") from None
        every = [f"{g.name}_ue" for g in self.sensors.gauges]
        every += [f"{point.name}_um" for point in self.sensors.deflections]
        kept, solve = [every.index(sensor.column) for sensor in model.sensors], _kernel(self, names)
        return lambda values: solve(values, reduced)[:, kept]

    def deflected_shape(self, model: Model, values: np.ndarray) -> fem.SlabSolution:
        """A full solve for one case, with the whole top face."""
        parameters = self.parameters(tuple(p.name for p in model.parameters), values)
        return fem.solve_slab(self.slab, self.patches, self.sensors, parameters)


def _ranges(model: Model, cases: np.ndarray | None) -> np.ndarray:
    """The least and the greatest value that each parameter can take, as (2, parameter)."""
    ends = []
    for place, parameter in enumerate(model.parameters):
        values = np.array(parameter.bounds or [model.nominal[place]])
        if cases is not None and not np.isnan(given := cases[:, place]).all():
            least, most = np.nanmin(given), np.nanmax(given)
            if parameter.log and not values.min() <= least <= most <= values.max():
                # Round numbers, so that a loop over nearby values shares one reduced model.
                least, most = 4 ** np.floor(np.log2(least) / 2), 4 ** np.ceil(np.log2(most) / 2)
            values = np.r_[values, least, most]
        low, high = np.nanmin(values), np.nanmax(values)
        if parameter.uncertain:
            spread = _SCATTER_REACH * parameter.scatter(np.array([low, high]))
            stretch = np.exp(spread[1] / high) if parameter.distribution == "lognormal" else 0.0
            low, high = low - spread[0], max(high + spread[1], high * stretch)
        ends.append(np.clip([low, high], *parameter.limits))
    return np.transpose(ends)


@lru_cache(maxsize=8)
def _reduced(solver: SlabSolver, low: tuple[float, ...], high: tuple[float, ...]) -> Any:
    path = cache_folder() / "slabs" / f"{fingerprint(solver, low, high)}.h5"
    try:
        with open_store(path, "reduced slab") as store:
            return on_device(fem.ReducedSlab(*read_arrays(store["arrays"])))
    except InputError:  # not made yet, or damaged
        ends = fem.SlabParameters(*low), fem.SlabParameters(*high)
        reduced = fem.reduce_slab(solver.slab, solver.patches, solver.sensors, *ends)
    with create_store(path, "reduced slab") as store:
        add_arrays(store.create_group("arrays"), reduced)
    return on_device(reduced)


@lru_cache(maxsize=8)
def _kernel(solver: SlabSolver, names: tuple[str, ...]) -> Any:
    def solve(values: Any, reduced: fem.ReducedSlab) -> Any:
        return fem.slab_readings(reduced, solver.parameters(names, values))

    return batched(solve, chunk=128)
