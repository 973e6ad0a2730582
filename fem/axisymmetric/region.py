"""The Gauss points of some of a mesh's layers."""

from collections.abc import Sequence

import numpy as np

from .elasticity import lame_constants, nodal_forces, strains, unit_stresses
from .mesh import Mesh


class Region:
    """The points of the layers marked in `included`, each with its `layer` and `volume` (m³)."""

    def __init__(self, mesh: Mesh, included: Sequence[bool]) -> None:
        self.mesh = mesh
        self.chosen = np.array(included)[mesh.layer]
        self._grid = mesh.rings.samples, mesh.levels.select(self.chosen)
        self.layer = self.pick(mesh.layer)
        self.volume = self.pick(mesh.rings.area[:, None] * mesh.height)
        self.lame = lame_constants(self.pick(mesh.by_level("poisson")))

    def pick(self, field: np.ndarray) -> np.ndarray:
        """The region's values of a `field` that broadcasts to the whole mesh's (ring, level)."""
        whole = np.empty((len(self.mesh.rings.area), len(self.chosen)), field.dtype)
        whole[:] = field
        return whole[:, self.chosen].ravel()

    def strains(self, displacement: np.ndarray) -> np.ndarray:
        """Strains as (..., component, point), from displacements as (..., unknown)."""
        return strains(displacement, *self._grid)

    def unit_stresses(self, displacement: np.ndarray) -> np.ndarray:
        """The stresses that go with `strains` where the modulus is 1."""
        return unit_stresses(self.strains(displacement), self.lame)

    def forces(self, stress: np.ndarray) -> np.ndarray:
        """The nodal forces (N) that balance a (component, point) `stress` (Pa)."""
        return nodal_forces(stress * self.volume, *self._grid)

    def stiffness(self, vectors: np.ndarray, moduli: np.ndarray) -> np.ndarray:
        """The region's stiffness between (vector, unknown) displacements, at `moduli` (Pa)."""
        strain = self.strains(vectors)
        stress = unit_stresses(strain, self.lame)
        stress *= moduli * self.volume
        return stress.reshape(len(vectors), -1) @ strain.reshape(len(vectors), -1).T
