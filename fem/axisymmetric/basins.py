"""Deflection basins under a plate: the layered solver's, plus the finite elements' correction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from ..layered.dynamic import (
    SLOW_WAVE,
    DynamicPlan,
    deflection_history,
    plan_dynamic,
    sine_squared,
    smooth_maximum,
)
from ..layered.static import StaticPlan, plan_static, static_deflection
from ..layers import Layer
from .correction import Correction, Solution, linear_layers
from .dynamic import motion
from .grading import Plate, pulsed_plate, standing_plate
from .mesh import build_mesh, radial_mesh
from .pulse import Pulse, transform_pulse
from .soil import Soil
from .splines import Samples
from .static import equilibrium, linear_displacement
from .stiffness import Stiffness

_static_deflection = jax.jit(static_deflection)


class SineSquared(NamedTuple):
    """A sin² pulse that peaks at `force` (N), and has a `duration` (s) other than its plan's.

    It stretches the plan's clock, and with it the times of the history. Keep it within a quarter.
    """

    force: float
    duration: float


class BasinPlan(NamedTuple):
    """A standing load on a plate. Its load is a force (N)."""

    plate: Plate
    sensors: Samples
    layered: StaticPlan

    def correction(self, layers: Sequence[Layer], load: Any) -> Correction:
        """The finite elements' part of the answer."""
        if np.ndim(load) or not 0 < load < np.inf:
            raise ValueError(f"A standing load is one force above zero, not {load}.")
        mesh = build_mesh(layers, self.plate)
        stiffness, forces = Stiffness(mesh), mesh.surface_load(load * mesh.rings.pressure)
        own, _, moduli = equilibrium(stiffness, Soil(mesh), forces)
        change = own - linear_displacement(stiffness, moduli, forces)
        return Correction(moduli, mesh.deflection(change, self.sensors))

    def corrected(self, layers: Sequence[Layer], load: Any, correction: Correction) -> Solution:
        """The layered solver's part, with the `correction` added."""
        moduli, change = correction
        linear = _static_deflection(linear_layers(layers, moduli), np.float64(load), self.layered)
        deflection = np.asarray(linear) + change
        return Solution(deflection, moduli, bool(np.isfinite(deflection).all()))


class PulsePlan(NamedTuple):
    """A pulse on a plate.

    Its load is the peak (N) of its sin² pulse, a `SineSquared`, or a force (N) at each `time`.
    """

    plate: Plate
    sensors: Samples
    layered: DynamicPlan
    pulse: Pulse

    @property
    def time(self) -> np.ndarray:
        """When (s) histories and recorded loads are sampled."""
        return self.layered.time

    def correction(self, layers: Sequence[Layer], load: Any) -> Correction:
        """The finite elements' part of the answer."""
        force, stretch = self._force_and_stretch(load)
        peak, pulse = float(force.max()), self.pulse
        if force.ndim:
            pulse = transform_pulse(self.time, force / peak, self.plate.refine)
        mesh = build_mesh(layers, self.plate)
        own, linear, moduli = motion(mesh, peak, pulse.stretched(stretch), self.sensors)
        return Correction(moduli, own - linear)

    def corrected(self, layers: Sequence[Layer], load: Any, correction: Correction) -> Solution:
        """The layered solver's part, with the `correction` added."""
        moduli, change = correction
        force, stretch = self._force_and_stretch(load)
        layered = self.layered._replace(laplace=self.layered.laplace / stretch)
        both = _peaks_and_history(linear_layers(layers, moduli), force, layered, change)
        peaks, history = (np.array(each) for each in both)
        return Solution(peaks, moduli, bool(np.isfinite(history).all()), history)

    def _force_and_stretch(self, load: Any) -> tuple[np.ndarray, float]:
        force, duration = load if isinstance(load, SineSquared) else (load, self.layered.duration)
        force, stretch = np.asarray(force, float), duration / self.layered.duration
        if force.shape not in ((), self.time.shape):
            raise ValueError(f"A recorded load needs a force at the plan's {len(self.time)} times.")
        if not np.isfinite(force).all() or force.max() <= 0:
            raise ValueError("A pulse's force must be finite, and peak above zero.")
        if not 0.7 <= stretch <= 1.4:
            raise ValueError(f"A pulse of {duration:g} s is far from this plan's. Plan for it.")
        return force, float(stretch)


@jax.jit
def _peaks_and_history(
    layers: Sequence[Layer], force: Any, plan: DynamicPlan, change: Any
) -> tuple[jax.Array, jax.Array]:
    history = deflection_history(layers, force, plan) + change
    return smooth_maximum(history), history


def plan_basin(
    radius: float, offsets: Sequence[float], *, rigid_plate: bool = False, refine: float = 1.0
) -> BasinPlan:
    """The plan for a standing load on a plate of `radius` (m), and sensors at `offsets` (m).

    The pressure is uniform, unless a smooth `rigid_plate` settles as one. `refine` is a factor on
    the number of spans along each axis, for checking convergence.
    """
    distances = np.abs(np.asarray(offsets, float))
    plate = standing_plate(radius, distances, rigid_plate, refine)
    return BasinPlan(plate, radial_mesh(plate).axis.at(distances), plan_static(radius, offsets))


def plan_pulse(
    radius: float,
    offsets: Sequence[float],
    duration: float,
    *,
    rigid_plate: bool = False,
    window: float | None = None,
    step: float | None = None,
    slowest_wave: float = SLOW_WAVE,
    refine: float = 1.0,
) -> PulsePlan:
    """The plan for a plate of `radius` (m), sensors at `offsets` (m) and a pulse of `duration` (s).

    Parameters
    ----------
    rigid_plate
        Whether a smooth plate settles as one. Otherwise the pressure is uniform.
    window, step, slowest_wave
        As in `fem.plan_dynamic`.
    refine
        A factor on the spans, Ritz vectors and instants, for checking convergence.
    """
    distances = np.abs(np.asarray(offsets, float))
    plate = pulsed_plate(radius, distances, duration, rigid_plate, refine)
    layered = plan_dynamic(
        radius, offsets, duration, window=window, step=step, slowest_wave=slowest_wave
    )
    pulse = transform_pulse(layered.time, sine_squared(layered.time, duration), refine)
    return PulsePlan(plate, radial_mesh(plate).axis.at(distances), layered, pulse)
