"""True time stepping on a fine mesh: a slow check of the solver's treatment of time.

It shares the elements and the law with the solver. It has no Ritz vectors, transforms, frozen
moduli or layered solution.
"""

from collections.abc import Sequence

import numpy as np

from ....fem import Layer, Prony
from ....fem.axisymmetric import PulsePlan
from ....fem.axisymmetric.mesh import build_mesh, radial_mesh
from ....fem.axisymmetric.region import Region
from ....fem.axisymmetric.soil import Soil
from ....fem.axisymmetric.static import equilibrium
from ....fem.axisymmetric.stiffness import Stiffness
from ....fem.layered.dynamic import sine_squared

_SUBSTEPS = 10  # to each of the plan's, which makes under 0.1 ms
_IMPLICIT = 0.8  # this much of Δt²·K joins the mass, which keeps central differences stable
_DISSIPATION = 0.25  # of the last acceleration, which damps only waves a few steps long


def stepped_history(
    layers: Sequence[Layer], force: float, plan: PulsePlan, offsets: Sequence[float]
) -> np.ndarray:
    """Deflections (m) as (sensor, time), for undamped soils under elastic or Prony asphalt."""
    plate = plan.plate._replace(extent=15.0, subgrade_spans=7, refine=2.0)
    mesh, tick = build_mesh(layers, plate), plan.time[1] / _SUBSTEPS
    soil, asphalt = Soil(mesh), Region(mesh, [each is layers[0] for each in layers])
    arms = layers[0].rheology if isinstance(layers[0].rheology, Prony) else Prony([0.0], [1.0])
    arm_moduli, rates = np.array(arms.moduli), tick / np.array(arms.times)[:, None]
    log_modulus = soil.first_guess(0.0)
    load = mesh.surface_load(force * mesh.rings.pressure)
    stiffness = Stiffness(mesh)
    loaded = equilibrium(stiffness, soil, load).log_modulus
    stiffest = soil.among(
        np.full(len(layers), layers[0].modulus + arm_moduli.sum()),
        np.log(1.5) + np.maximum(log_modulus, loaded),
    )
    solve = stiffness.shifted(1 / (tick * np.sqrt(_IMPLICIT))).factorise(stiffest)

    sensors = radial_mesh(plate).axis.at(np.array(offsets))
    position, move, gain = np.zeros((3, len(load)))
    springs, history = np.zeros((len(arm_moduli), len(load))), []
    for time in tick * np.arange(_SUBSTEPS * len(plan.time)):
        history.append(mesh.deflection(position, sensors))
        lagging = position + _DISSIPATION * gain
        unit_stress = soil.unit_stresses(lagging)
        log_modulus = soil.follow(soil.follow(log_modulus, unit_stress), unit_stress)
        stretched = layers[0].modulus * lagging + arm_moduli @ springs
        resisting = soil.forces(np.exp(log_modulus) * unit_stress)
        resisting += asphalt.forces(asphalt.unit_stresses(stretched))
        resisting += stiffness.spring_forces(lagging)
        gain = solve(sine_squared(time, plan.layered.duration) * load - resisting) / _IMPLICIT
        move += gain
        position += move
        springs = np.exp(-rates) * springs - np.expm1(-rates) / rates * move
    return np.transpose(history[::_SUBSTEPS])
