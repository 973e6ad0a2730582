"""A linear pavement's dynamics on load-dependent Ritz vectors (Wilson, Yuan and Dickens, 1982)."""

import numpy as np

from .region import Region
from .stiffness import Stiffness

_NEGLIGIBLE = 1e-200  # J, which spares a load of zero from being divided by zero


class RitzBasis:
    """Up to `capacity` vectors, orthonormal in K + rate²·M at the given (ring, level) `moduli`."""

    def __init__(
        self, stiffness: Stiffness, moduli: np.ndarray, rigid_plate: bool, capacity: int
    ) -> None:
        self._stiffness, self._moduli, self._count = stiffness, moduli, 0
        self._solve = stiffness.factorise(moduli, rigid_plate)
        unknowns = np.prod(stiffness.mesh.shape)
        self._vectors, self._forces, self._inertia = np.empty((3, capacity, unknowns))

    @property
    def vectors(self) -> np.ndarray:
        """The vectors so far, as (vector, unknown)."""
        return self._vectors[: self._count]

    def extend(self, forces: np.ndarray, count: int) -> None:
        """Add `count` vectors: the response to `forces`, then each to the last one's inertia."""
        for at in range(self._count, self._count + count):
            forces = forces - (self._vectors[:at] @ forces) @ self._forces[:at]
            vector = self._solve(forces)
            scale = (abs(vector @ forces) + _NEGLIGIBLE) ** -0.5
            self._vectors[at], self._forces[at] = scale * vector, scale * forces
            forces = self._inertia[at] = self._stiffness.inertia(self._vectors[at])
        self._count += count

    def impedance(self, laplace: np.ndarray, relaxation: dict[int, np.ndarray]) -> np.ndarray:
        """K(s) + s²M on the vectors, as (s, vector, vector).

        `relaxation` holds, for each viscoelastic layer, its modulus at each s over the one that
        was factorised.
        """
        mesh, vectors = self._stiffness.mesh, self.vectors
        inertia = vectors @ self._inertia[: self._count].T
        elastic = (
            np.eye(len(vectors)) - inertia - vectors @ self._stiffness.spring_forces(vectors).T
        )
        # The subgrade's damping goes on every layer, and those that differ are then put right.
        common = 2j * mesh.layers[-1].damping
        growth = (laplace / self._stiffness.rate) ** 2 - 1
        matrix = np.eye(len(vectors)) + common * elastic + np.multiply.outer(growth, inertia)
        for index, layer in enumerate(mesh.layers):
            excess = relaxation.get(index, 1) * (1 + 2j * layer.damping) - (1 + common)
            if np.any(excess):
                region = Region(mesh, [each == index for each in range(len(mesh.layers))])
                matrix += np.multiply.outer(
                    excess, region.stiffness(vectors, region.pick(self._moduli))
                )
        return matrix
