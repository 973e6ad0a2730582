"""Equilibrium of a stress-dependent pavement under a standing load."""

from typing import NamedTuple

import numpy as np

from .iteration import fixed_point
from .soil import Soil, given_moduli, uniform_moduli
from .stiffness import Solve, Stiffness

_TOLERANCE = 1e-8
_ATTEMPTS, _STEPS = 6, 80
_RELAXATION = 0.7  # a full step overshoots in clay


class UnsettledError(ArithmeticError):
    """The moduli and the stresses did not come to agree."""


class Equilibrium(NamedTuple):
    """The `displacement` (m), ln E (Pa) in the soil, and each layer's effective modulus (Pa)."""

    displacement: np.ndarray
    log_modulus: np.ndarray
    effective_moduli: np.ndarray


def rough_moduli(
    stiffness: Stiffness, soil: Soil, layer_moduli: np.ndarray, load: np.ndarray
) -> np.ndarray:
    """ln E (Pa) in the soil after one solve: near enough to iterate from."""
    return _resolved(stiffness, soil, layer_moduli, load, soil.first_guess(load.sum()))


def equilibrium(stiffness: Stiffness, soil: Soil, load: np.ndarray) -> Equilibrium:
    """The state under the nodal forces `load` (N). Raises `UnsettledError` if there is none."""
    layer_moduli = given_moduli(soil.mesh.layers)
    start = rough_moduli(stiffness, soil, layer_moduli, load)
    for attempt in range(_ATTEMPTS):
        solve = stiffness.factorise(soil.among(layer_moduli, start), soil.mesh.plate.rigid)
        displacement, log_modulus, settled = _iterate(solve, soil, load, start)
        if settled:
            energy = (soil.strains(displacement) * soil.unit_stresses(displacement)).sum(axis=0)
            return Equilibrium(
                displacement, log_modulus, soil.effective_moduli(log_modulus, energy)
            )
        # One factorisation serves only near the answer, so go nearer by the slow and sure way.
        for _ in range(3 * 2**attempt):
            start = _resolved(stiffness, soil, layer_moduli, load, start)
    raise UnsettledError


def linear_displacement(
    stiffness: Stiffness, layer_moduli: np.ndarray, load: np.ndarray
) -> np.ndarray:
    """The displacement (m) where each layer has one modulus (Pa), and no plate is rigid."""
    return stiffness.factorise(uniform_moduli(stiffness.mesh, layer_moduli))(load)


def _resolved(
    stiffness: Stiffness,
    soil: Soil,
    layer_moduli: np.ndarray,
    load: np.ndarray,
    log_modulus: np.ndarray,
) -> np.ndarray:
    """`log_modulus`, moved towards the law's at the stresses that it gives."""
    solve = stiffness.factorise(soil.among(layer_moduli, log_modulus), soil.mesh.plate.rigid)
    stress = np.exp(log_modulus) * soil.unit_stresses(solve(load))
    change = soil.law.log_modulus(*soil.law.invariants(stress)) - log_modulus
    return log_modulus + _RELAXATION * change


def _iterate(
    solve: Solve, soil: Soil, load: np.ndarray, factorised: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The initial-stress method: what the moduli differ by from `factorised` acts as a load."""
    start, frozen = solve(load), np.exp(factorised)
    unknowns = len(start)
    scale = np.repeat(
        [1 / np.linalg.norm(start), 0.3 / np.sqrt(1 + len(frozen))], [unknowns, len(frozen)]
    )

    def step(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        unit_stress = soil.unit_stresses(state[:unknowns])
        log_modulus = soil.follow(state[unknowns:], unit_stress)
        excess = soil.forces((np.exp(log_modulus) - frozen) * unit_stress)
        after = np.concatenate([start - solve(excess), log_modulus])
        return after, (after - state) * scale

    state, settled = fixed_point(step, np.concatenate([start, factorised]), _TOLERANCE, _STEPS)
    return state[:unknowns], state[unknowns:], settled
