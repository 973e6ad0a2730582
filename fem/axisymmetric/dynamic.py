"""A stress-dependent pavement under a pulse, by waveform relaxation.

The moduli are frozen near their values at the peak, which makes a linear pavement that is solved
frequency by frequency, with its viscoelasticity and damping. What the true moduli differ by, at
each instant, acts on that pavement as a further load. Sweeps over the whole pulse repeat until the
motion and the moduli agree.
"""

import math
from typing import NamedTuple

import jax
import numpy as np

from .elasticity import unit_stresses
from .iteration import fixed_point
from .mesh import Mesh
from .pulse import Pulse
from .region import Region
from .ritz import RitzBasis
from .soil import Soil, given_moduli, uniform_moduli
from .splines import Samples
from .static import UnsettledError, rough_moduli
from .stiffness import Stiffness

# Over the pulse's duration: the rate about which the Ritz vectors expand the motion, and the one at
# which asphalt has about the modulus that it shows at the peak.
_SHIFT, _LOADING_RATE = 14.0, 4.0
_LOAD_VECTORS, _SOIL_VECTORS = 15, 2
_LOAD_LEVELS = 0.3, 1.3  # shares of the peak, each of which adds its soil vectors
_TOLERANCE, _SWEEPS = 3e-3, 40


class Motion(NamedTuple):
    """Deflections (m) as (sensor, time): the pavement's `own`, and those of the `linear` one that
    has its `effective_moduli` (Pa) and a uniform pressure.
    """

    own: np.ndarray
    linear: np.ndarray
    effective_moduli: np.ndarray


def motion(mesh: Mesh, force: float, pulse: Pulse, sensors: Samples) -> Motion:
    """The motion under a `pulse` whose peak is `force` (N). May raise `UnsettledError`."""
    static, soil = Stiffness(mesh), Soil(mesh)
    stiffness = static.shifted(_SHIFT / pulse.duration)
    load = mesh.surface_load(force * mesh.rings.pressure)
    layer_moduli, relaxation = _viscoelastic_moduli(mesh, pulse)

    frozen = rough_moduli(static, soil, layer_moduli, load)
    basis = _load_basis(stiffness, soil.among(layer_moduli, frozen), load, mesh.plate.rigid)
    shared = len(basis.vectors)
    _add_soil_vectors(basis, soil, frozen, load)
    impedance = basis.impedance(pulse.laplace, relaxation)
    # Both pavements take the load on like vectors, so they agree exactly where k2 = k3 = 0.
    start = np.zeros(impedance.shape[:2], complex)
    start[:, :shared] = _response(
        impedance[:, :shared, :shared], basis.vectors[:shared] @ load, pulse
    )
    spectra, effective = _relax(soil, basis.vectors, np.linalg.inv(impedance), start, frozen, pulse)
    own = spectra @ mesh.deflection(basis.vectors, sensors)

    in_soil = np.isnan(layer_moduli)
    moduli = uniform_moduli(mesh, np.where(in_soil, effective, layer_moduli))
    basis = _load_basis(stiffness, moduli, load, rigid_plate=False)
    spectra = _response(basis.impedance(pulse.laplace, relaxation), basis.vectors @ load, pulse)
    linear = spectra @ mesh.deflection(basis.vectors, sensors)
    return Motion(pulse.history(own), pulse.history(linear), effective)


def _viscoelastic_moduli(mesh: Mesh, pulse: Pulse) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """The layers' moduli (Pa) to factorise, and each viscoelastic one's spectrum over that."""
    moduli, relaxation = given_moduli(mesh.layers), {}
    laplace = np.append(pulse.laplace, _LOADING_RATE / pulse.duration)
    for index, layer in enumerate(mesh.layers):
        if layer.rheology is not None:
            with jax.enable_x64():
                values = np.asarray(layer.rheology.modulus(layer.modulus, laplace))
            moduli[index] = values[-1].real
            relaxation[index] = values[:-1] / moduli[index]
    return moduli, relaxation


def _load_basis(
    stiffness: Stiffness, moduli: np.ndarray, load: np.ndarray, rigid_plate: bool
) -> RitzBasis:
    """The vectors that the load excites, with more for each layer whose modulus depends on rate."""
    mesh = stiffness.mesh
    count = math.ceil(_LOAD_VECTORS * mesh.plate.refine)
    basis = RitzBasis(stiffness, moduli, rigid_plate, capacity=2 * count)
    basis.extend(load, count)
    viscous = [layer.rheology is not None for layer in mesh.layers]
    if any(viscous):
        asphalt = Region(mesh, viscous)
        stress = asphalt.pick(moduli) * asphalt.unit_stresses(basis.vectors[0])
        basis.extend(asphalt.forces(stress), math.ceil(mesh.plate.refine))
    return basis


def _add_soil_vectors(basis: RitzBasis, soil: Soil, frozen: np.ndarray, load: np.ndarray) -> None:
    """Add the responses to the change in the soil's moduli under a lighter and a heavier load."""
    unit_stress = soil.unit_stresses(basis.vectors[0])
    peak = basis.vectors[0] @ load
    for level in _LOAD_LEVELS:
        change = np.exp(soil.follow(frozen, level * peak * unit_stress)) - np.exp(frozen)
        basis.extend(
            soil.forces(change * unit_stress), math.ceil(_SOIL_VECTORS * soil.mesh.plate.refine)
        )


def _response(impedance: np.ndarray, load: np.ndarray, pulse: Pulse) -> np.ndarray:
    """The vectors' amplitudes as (s, vector)."""
    return np.linalg.solve(impedance, load) * pulse.spectrum[:, None]


def _relax(
    soil: Soil,
    vectors: np.ndarray,
    flexibility: np.ndarray,
    start: np.ndarray,
    frozen: np.ndarray,
    pulse: Pulse,
) -> tuple[np.ndarray, np.ndarray]:
    """The amplitudes (s, vector) at which the moduli obey the law, and the effective moduli."""
    count, instants = len(vectors), len(pulse.to_instants)
    strain = soil.strains(vectors)
    unit_stress = unit_stresses(strain, soil.lame).reshape(count, -1)
    strain = strain.reshape(count, -1)
    damping = soil.pick(soil.mesh.by_level("damping"))
    common = soil.mesh.layers[-1].damping
    frozen_modulus = np.exp(frozen)
    scale = 1 / np.linalg.norm(pulse.at_instants(start))

    def unpacked(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spectra, log_modulus = state[: 2 * start.size], state[2 * start.size :]
        return spectra.view(complex).reshape(start.shape), log_modulus.reshape(instants, -1)

    def packed(spectra: np.ndarray, log_modulus: np.ndarray) -> np.ndarray:
        return np.concatenate([spectra.ravel().view(float), log_modulus.ravel()])

    def sweep(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spectra, log_modulus = unpacked(state)
        amplitudes = pulse.at_instants(spectra)
        stress = (amplitudes @ unit_stress).reshape(instants, 4, -1)
        log_modulus = soil.follow(log_modulus, stress)
        stress *= ((np.exp(log_modulus) - frozen_modulus) * soil.volume)[:, None]
        excess = (1 + 2j * common) * (stress.reshape(instants, -1) @ strain.T)
        if (damping != common).any():
            stress *= damping - common
            excess += 2j * (stress.reshape(instants, -1) @ strain.T)
        spectra = start - (flexibility @ (pulse.from_instants @ excess)[..., None])[..., 0]
        change = pulse.at_instants(spectra) - amplitudes
        return packed(spectra, log_modulus), scale * change.ravel()

    first = packed(start, np.tile(frozen, instants))
    state, settled = fixed_point(sweep, first, _TOLERANCE / soil.mesh.plate.refine**2, _SWEEPS)
    if not settled:
        raise UnsettledError
    spectra, log_modulus = unpacked(state)
    amplitudes = pulse.at_instants(spectra)
    energy = (amplitudes @ unit_stress) * (amplitudes @ strain)
    return spectra, soil.effective_moduli(log_modulus, energy.reshape(instants, 4, -1).sum(axis=1))
