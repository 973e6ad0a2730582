"""The stress-dependent part of a mesh: the only Gauss points that an iteration visits."""

from collections.abc import Sequence

import numpy as np

from ..layers import Layer
from .law import law_at
from .mesh import Mesh
from .region import Region

_SPREAD = 0.35  # m of soil that a surfacing is worth, in the first guess of the stress


class Soil(Region):
    """The Gauss points of a mesh's stress-dependent layers, and the `law` at each."""

    def __init__(self, mesh: Mesh) -> None:
        super().__init__(mesh, [each.stress_law is not None for each in mesh.layers])
        self._depth = self.pick(mesh.levels.position)
        self.law = law_at(mesh.layers, self.layer, self._depth)

    def first_guess(self, force: float) -> np.ndarray:
        """ln E (Pa) under Boussinesq's vertical stress from a `force` (N) above the surface."""
        depth = self._depth + _SPREAD
        radius = self.pick(self.mesh.rings.samples.position[:, None])
        stress = np.zeros((4, len(depth)))
        stress[2] = -1.5 / np.pi * force * depth**3 / np.hypot(depth, radius) ** 5
        return self.law.log_modulus(*self.law.invariants(stress))

    def follow(self, log_modulus: np.ndarray, unit_stress: np.ndarray) -> np.ndarray:
        """`log_modulus`, moved towards the one that obeys the law at this strain."""
        stress = np.exp(log_modulus)[..., None, :] * unit_stress
        return self.law.newton_step(log_modulus, *self.law.invariants(stress))

    def among(self, layer_moduli: np.ndarray, log_modulus: np.ndarray) -> np.ndarray:
        """The whole mesh's moduli (Pa): `layer_moduli`, with the soil's own in their place."""
        moduli = uniform_moduli(self.mesh, layer_moduli)
        moduli[:, self.chosen] = np.exp(log_modulus).reshape(len(moduli), -1)
        return moduli

    def effective_moduli(self, log_modulus: np.ndarray, unit_energy: np.ndarray) -> np.ndarray:
        """For each layer, the uniform modulus (Pa) that stores the same energy at the same strain.

        `unit_energy` is σ:ε for a modulus of 1. Both it and `log_modulus` are (..., point), and
        leading axes are summed over. A linear layer keeps its own modulus.
        """
        moduli, weight = given_moduli(self.mesh.layers), unit_energy * self.volume
        energy = weight * np.exp(log_modulus)
        for index in np.unique(self.layer):
            own = self.layer == index
            moduli[index] = (energy @ own).sum() / (weight @ own).sum()
        return moduli


def given_moduli(layers: Sequence[Layer]) -> np.ndarray:
    """Each linear layer's modulus (Pa), and NaN for the others."""
    return np.array([np.nan if each.stress_law else each.modulus for each in layers], float)


def uniform_moduli(mesh: Mesh, layer_moduli: np.ndarray) -> np.ndarray:
    """One modulus for each layer, spread over the mesh as (ring, level)."""
    return np.tile(layer_moduli[mesh.layer], (len(mesh.rings.area), 1))
