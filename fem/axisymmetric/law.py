"""The stress-dependent modulus, E = k1·pa·(θ/pa)^k2·(1 + τ/pa)^k3.

E is the secant between the load's stress and the load's strain. θ and τ belong to the sum of the
load's stress and the ground's own. Tension counts as zero in θ: otherwise strain localises at the
bottom of a base, and no iteration settles.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..layers import ATMOSPHERE, Layer, StressLaw
from .grading import layer_faces

GRAVITY = 9.81  # m/s²
EARTH_PRESSURE = 0.6  # the ground's horizontal stress over its vertical
LEAST_BULK_STRESS = 10e3  # Pa
# m. Below it the overburden grows no more. Otherwise its own shear would soften a deep clay without
# end, and the static deflection would be infinite.
DEEPEST = 20.0


class Law(NamedTuple):
    """The law at each of some points, with the vertical `overburden` (Pa) there."""

    log_k1: np.ndarray
    k2: np.ndarray
    k3: np.ndarray
    overburden: np.ndarray

    def log_modulus(self, bulk: np.ndarray, shear: np.ndarray) -> np.ndarray:
        """ln E (Pa) at a `bulk` stress θ and an octahedral `shear` stress τ (Pa)."""
        stiffening = self.k2 * np.log(bulk * (1 / ATMOSPHERE))
        softening = self.k3 * np.log(1 + shear * (1 / ATMOSPHERE))
        return self.log_k1 + np.log(ATMOSPHERE) + stiffening + softening

    def invariants(self, stress: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """θ and τ (Pa) under the load's axisymmetric `stress`, as (..., component, point)."""
        radial, hoop, vertical, shear = (stress[..., component, :] for component in range(4))
        # Mohr's circle in the r-z plane, with compression positive.
        centre = (1 + EARTH_PRESSURE) / 2 * self.overburden - 0.5 * (radial + vertical)
        deviator = (1 - EARTH_PRESSURE) / 2 * self.overburden + 0.5 * (radial - vertical)
        radius = np.sqrt(deviator**2 + shear**2)
        return principal_invariants(centre, radius, EARTH_PRESSURE * self.overburden - hoop)

    def newton_step(
        self, log_modulus: np.ndarray, bulk: np.ndarray, shear: np.ndarray
    ) -> np.ndarray:
        """A better ln E at the same strain, given the invariants that `log_modulus` led to.

        The slope takes the invariants to grow in proportion to E from their values at rest. That
        affects how fast the steps converge, and not where.
        """
        bulk_at_rest = np.maximum((1 + 2 * EARTH_PRESSURE) * self.overburden, LEAST_BULK_STRESS)
        shear_at_rest = np.sqrt(2) / 3 * (1 - EARTH_PRESSURE) * self.overburden
        slope = self.k2 * (1 - bulk_at_rest / bulk)
        slope += self.k3 * (shear - shear_at_rest) / (ATMOSPHERE + shear)
        return log_modulus + (self.log_modulus(bulk, shear) - log_modulus) / (
            1 - np.minimum(slope, 0.7)
        )


def principal_invariants(
    centre: np.ndarray, radius: np.ndarray, third: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """θ and τ of the principal stresses `centre` ± `radius` and `third`, compression positive."""
    bulk = np.maximum(centre + radius, 0) + np.maximum(centre - radius, 0) + np.maximum(third, 0)
    shear = np.sqrt(2 / 3 * radius**2 + 2 / 9 * (centre - third) ** 2)
    return np.maximum(bulk, LEAST_BULK_STRESS), shear


def law_at(layers: Sequence[Layer], layer: np.ndarray, depth: np.ndarray) -> Law:
    """The law at points in the given `layer` and `depth` (m). A linear layer's has k2 = k3 = 0."""
    laws = [each.stress_law or StressLaw(each.modulus / ATMOSPHERE) for each in layers]
    k1, k2, k3 = np.array(laws, float).T
    faces = layer_faces(layers)
    weight = GRAVITY * np.array([each.density for each in layers], float)
    overburden = (np.minimum(depth, DEEPEST)[:, None] - faces[:-1]).clip(0, np.diff(faces)) @ weight
    return Law(np.log(k1)[layer], k2[layer], k3[layer], overburden)
