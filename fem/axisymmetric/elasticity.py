"""Strains from displacements, stresses from strains, and nodal forces from stresses.

Strains and stresses are (..., component, point). The components are rr, θθ, zz and rz, with
tension positive and engineering shear strain. Points run over (radius, depth).
"""

from typing import Any

import numpy as np

from .splines import Samples


def lame_constants(poisson: Any) -> tuple[Any, Any]:
    """λ and μ for a Young's modulus of 1."""
    mu = 0.5 / (1 + poisson)
    return 2 * mu * poisson / (1 - 2 * poisson), mu


def directions(displacement: np.ndarray, r: Samples, z: Samples) -> np.ndarray:
    """The outward and the downward coefficients, each as (..., radial spline, vertical spline)."""
    grid = displacement.reshape(*displacement.shape[:-1], r.value.shape[1], z.value.shape[1], 2)
    return np.array([grid[..., 0], grid[..., 1]])


def strains(displacement: np.ndarray, r: Samples, z: Samples) -> np.ndarray:
    """The strains of (..., unknown) displacements, at every pair of positions in `r` and `z`."""
    u, w = directions(displacement, r, z)
    strain = np.empty((*u.shape[:-2], 4, len(r.position), len(z.position)))
    radial, hoop, vertical, shear = (strain[..., component, :, :] for component in range(4))
    # Contiguous factors keep NumPy on its fast path.
    value, slope = z.value.T.copy(), z.slope.T.copy()
    outward = u @ value
    np.matmul(r.slope, outward, out=radial)
    np.matmul(r.value / r.position[:, None], outward, out=hoop)
    np.matmul(r.value, w @ slope, out=vertical)
    np.matmul(r.value, u @ slope, out=shear)
    shear += r.slope @ (w @ value)
    return strain.reshape(*strain.shape[:-2], len(r.position) * len(z.position))


def unit_stresses(strain: np.ndarray, lame: tuple[Any, Any]) -> np.ndarray:
    """Hooke's law for a Young's modulus of 1."""
    lam, mu = lame
    stress = np.multiply.outer([2, 2, 2, 1], mu) * strain
    stress[..., :3, :] += lam * strain[..., :3, :].sum(axis=-2, keepdims=True)
    return stress


def nodal_forces(stress: np.ndarray, r: Samples, z: Samples) -> np.ndarray:
    """The transpose of `strains`, for (component, point) stresses times their points' volumes."""
    radial, hoop, vertical, shear = stress.reshape(4, len(r.position), len(z.position))
    forces = np.empty((r.value.shape[1], z.value.shape[1], 2))
    stretching = r.slope.T @ radial + r.value.T / r.position @ hoop
    forces[..., 0] = stretching @ z.value + r.value.T @ shear @ z.slope
    forces[..., 1] = r.value.T @ vertical @ z.slope + r.slope.T @ shear @ z.value
    return forces.ravel()
