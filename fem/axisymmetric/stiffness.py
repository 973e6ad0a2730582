"""The stiffness matrix, assembled straight into a band and factorised.

On a tensor mesh each term of the matrix is (radial products)ᵀ · moduli · (vertical products), so
assembly is a few matrix products, with no loop over elements.
"""

import copy
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from .elasticity import lame_constants
from .grading import Plate
from .mesh import Mesh, radial_mesh, slides
from .splines import DEGREE, neighbour_products

Solve = Callable[[np.ndarray], np.ndarray]

# Pa/m. As stiff as 0.1 mm of asphalt; a stiffer tie would only add round-off.
_TIE = 1e14
_OUTWARD, _EITHER_WAY = range(DEGREE + 1), range(-DEGREE, DEGREE + 1)
# The terms that couple (u, u), (u, w), (w, u) and (w, w), for outward u and downward w.
_BLOCKS = slice(0, 3), slice(3, 5), slice(5, 7), slice(7, 9)


class Stiffness:
    """K + rate²·M on one `mesh`, for any moduli. `rate` (1/s) is 0 until it is `shifted`."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh, self.rate = mesh, 0.0
        lam, mu = lame_constants(mesh.by_level("poisson"))
        _, value, slope = mesh.levels
        factors = np.array([lam, 2 * mu, mu, lam, mu, lam, mu, lam + 2 * mu, mu]) * mesh.height
        left = np.array([value, value, slope, value, slope, slope, value, slope, value])
        right = np.array([value, value, slope, slope, value, value, slope, slope, value])
        self._vertical = neighbour_products(left * factors[..., None], right, _EITHER_WAY)
        mass = mesh.height * mesh.by_level("density")
        self._column_mass = value.T * mass @ value
        self._springs = _interface_springs(mesh)

    def shifted(self, rate: float) -> "Stiffness":
        """The same with the inertia of a motion that grows as exp(rate·t)."""
        other = copy.copy(self)
        other.rate = rate
        return other

    def inertia(self, displacement: np.ndarray) -> np.ndarray:
        """rate²·M times a `displacement`."""
        rings = self.mesh.rings
        spread = rings.overlap @ displacement.reshape(rings.axis.size, -1)
        return self.rate**2 * (self._column_mass @ spread.reshape(self.mesh.shape)).ravel()

    def spring_forces(self, displacement: np.ndarray) -> np.ndarray:
        """The nodal forces that stretch the interfaces' springs by (..., unknown) displacements."""
        if not self._springs.any():
            return np.zeros_like(displacement)
        by_direction = np.moveaxis(displacement.reshape(-1, *self.mesh.shape), -1, 1)
        forces = self.mesh.rings.overlap @ by_direction @ self._springs
        return np.moveaxis(forces, 1, -1).reshape(displacement.shape)

    def factorise(self, moduli: np.ndarray, rigid_plate: bool = False) -> Solve:
        """The map from nodal forces to displacements, for `moduli` (Pa) as (ring, level).

        Raises `LinAlgError` if the moduli are too far apart for Cholesky's method.
        """
        from scipy.linalg.lapack import dpbtrf, dpbtrs

        mesh = self.mesh
        radial, overlap = _radial_products(mesh.plate)
        weighted = moduli.T @ radial
        size = radial.shape[-1], self._vertical.shape[-1]
        blocks = np.empty((4, *size))
        for block, terms in zip(blocks, _BLOCKS, strict=True):
            vertical = self._vertical[terms].reshape(-1, size[1])
            np.matmul(weighted[terms].reshape(-1, size[0]).T, vertical, out=block)
        # Inertia and the interfaces' springs act alike at every radius, on (u, u) and (w, w).
        columns = _diagonals(self._springs + self.rate**2 * self._column_mass)
        blocks[::3] += overlap[:, None] * columns[:, None]

        source, target, width = _band_layout(*mesh.shape[:2])
        band = np.zeros((*mesh.shape, width))
        band.ravel()[target] = blocks.ravel().take(source)
        band[0, :, 0, 0] *= 1e20  # the axis cannot move outward
        if rigid_plate:
            _tie_plate(band, mesh)
        factor, failed = dpbtrf(band.reshape(-1, width).T, lower=1, overwrite_ab=1)
        if failed:
            raise np.linalg.LinAlgError("The stiffness matrix is not positive definite.")
        return lambda forces: dpbtrs(factor, forces, lower=1)[0]


@lru_cache(maxsize=64)
def _radial_products(plate: Plate) -> tuple[np.ndarray, np.ndarray]:
    """The radial factor of each term as (term, ring, pair of splines), and that of inertia."""
    rings = radial_mesh(plate)
    position, value, slope = rings.samples
    hoop = value / position[:, None]
    spread = slope + hoop

    def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return neighbour_products(left * rings.area[:, None], right, _OUTWARD)

    plain, sloping = product(value, value), product(slope, slope)
    terms = [
        *(product(spread, spread), sloping + product(hoop, hoop), plain),
        *(product(spread, value), product(value, slope)),
        *(product(value, spread), product(slope, value)),
        *(plain, sloping),
    ]
    return np.array(terms), plain.sum(axis=0)


def _diagonals(matrices: np.ndarray) -> np.ndarray:
    """Entries (j, j + shift) of each matrix, in the order of `neighbour_products`."""
    count = matrices.shape[-1]
    row = np.arange(count)[:, None]
    return matrices[:, row, (row + _EITHER_WAY) % count].reshape(len(matrices), -1)


def _interface_springs(mesh: Mesh) -> np.ndarray:
    """Stiffness (Pa/m) between the vertical splines across each sliding face, by direction."""
    count = mesh.axis.size
    springs = np.zeros((2, count + 1, count + 1))  # the last is the rock's
    for index, layer in enumerate(mesh.layers):
        if slides(layer):
            above = np.flatnonzero(mesh.levels.value[mesh.layer == index].any(axis=0))[-1]
            pair = slice(above, above + 2)
            ties = [min(layer.bond, _TIE), _TIE]
            springs[:, pair, pair] += np.multiply.outer(ties, [[1, -1], [-1, 1]])
    return springs[:, :count, :count]


def _tie_plate(band: np.ndarray, mesh: Mesh) -> None:
    """Make the surface under the plate settle as one. It is still free to slide."""
    last = np.flatnonzero(mesh.rings.pressure)[-1]
    surface, next_ring = band[:, 0, 1], 2 * mesh.axis.size
    tie = 1e4 * surface[: last + 1, 0].max()
    surface[:last, 0] += tie
    surface[1 : last + 1, 0] += tie
    surface[:last, next_ring] -= tie


@lru_cache(maxsize=16)
def _band_layout(rings: int, levels: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Where each entry of the blocks goes in LAPACK's lower band, and the band's width."""
    first, second, i, outward, j, down = np.meshgrid(
        range(2), range(2), range(rings), _OUTWARD, range(levels), _EITHER_WAY, indexing="ij"
    )
    below_diagonal = 2 * (outward * levels + down) + second - first
    inside = (i + outward < rings) & (j + down >= 0) & (j + down < levels) & (below_diagonal >= 0)
    width = int(below_diagonal[inside].max()) + 1
    target = (2 * (i * levels + j) + first) * width + below_diagonal
    return np.flatnonzero(inside), target[inside], width
