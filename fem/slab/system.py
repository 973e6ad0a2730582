"""The assembled slab: its stiffness, and the linear maps from displacements to readings.

Divided by the concrete's modulus Ec, the stiffness is Kc + (k/Ec) Kf + (Ej/Ec) Kj + (1/Ec) Ks,
for concrete, foundation, joints and steel. The three factors are called the ratios.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from . import bricks
from .dissection import Cholesky, Front, dissect, factorise
from .geometry import Slab, SlabParameters, SlabSensors
from .mesh import Mesh


def stiffness_ratios(parameters: SlabParameters) -> list[Any]:
    """The ratios k/Ec (1/m), Ej/Ec and 1/Ec (1/Pa), for bed, joints and steel."""
    modulus = parameters.concrete_modulus
    return [parameters.reaction / modulus, parameters.joint_modulus / modulus, 1 / modulus]


@dataclass(frozen=True, eq=False)
class System:
    """Node `numbers` on the lattice of half cells, and the upper triangles of Kc, Kf, Kj and Ks."""

    mesh: Mesh
    numbers: np.ndarray
    fronts: list[Front]
    terms: list[scipy.sparse.csr_array]

    @property
    def unknowns(self) -> int:
        """The number of degrees of freedom."""
        return self.fronts[-1].stop

    def factorise(self, ratios: np.ndarray) -> Cholesky:
        """The Cholesky factor of the stiffness at these three `ratios`."""
        concrete, *others = self.terms
        support = sum(ratio * term for ratio, term in zip(ratios, others, strict=True))
        return factorise(concrete + support, self.fronts)

    def motion(self, points: np.ndarray, directions: np.ndarray) -> scipy.sparse.csr_array:
        """The map to the displacement of `points` (n, 3) along `directions`."""
        located = [axis.locate(at) for axis, at in zip(self.mesh.axes, points.T, strict=True)]
        cells, local = (np.column_stack(part) for part in zip(*located, strict=True))
        values = bricks.shapes(local)[:, :, None] * directions[..., None, :]
        rows = np.repeat(np.arange(len(points)), 60)
        entries = values.ravel(), (rows, _unknowns(self.numbers, cells).ravel())
        return scipy.sparse.csr_array(entries, shape=(len(points), self.unknowns))

    def deflection(self, x: np.ndarray, y: np.ndarray) -> scipy.sparse.csr_array:
        """The map to the top face's downward movement at each `x`, `y`."""
        top = np.full(x.size, self.mesh.axes[2].edges[-1])
        return self.motion(np.column_stack([x.ravel(), y.ravel(), top]), np.array([0, 0, -1.0]))

    def surface(self) -> scipy.sparse.csr_array:
        """The map to the deflection at every pair of the axes' `points`, with y running fastest.

        Tyres bridge a joint, so across one the surface is the straight line between its sides.
        """
        x, y, _ = self.mesh.axes
        bridged = scipy.sparse.kron(_bridge(x.gap), _bridge(y.gap), format="csr")
        return bridged @ self.deflection(*np.meshgrid(x.points, y.points, indexing="ij"))

    def readings(self, sensors: SlabSensors, shifts: np.ndarray) -> scipy.sparse.csr_array:
        """The map to each gauge's strain at each of its `shifts` (gauge, n), then deflections."""
        ends = np.reshape([(gauge.start, gauge.end) for gauge in sensors.gauges], (-1, 2, 1, 3))
        ends = ends + shifts[:, None, :, None] * [0, 0, 1]
        start, end = ends[:, 0].reshape(-1, 3), ends[:, 1].reshape(-1, 3)
        direction_per_length = (end - start) / np.sum((end - start) ** 2, axis=1, keepdims=True)
        x, y = np.reshape([(point.x, point.y) for point in sensors.deflections], (-1, 2)).T
        strains = self.motion(end, direction_per_length) - self.motion(start, direction_per_length)
        return scipy.sparse.vstack([strains, self.deflection(x, y)], format="csr")


def assemble(slab: Slab, mesh: Mesh) -> System:
    """The stiffness matrices of the `slab` on this `mesh`."""
    vertical = mesh.axes[2]
    layers = np.ones(len(vertical.gap), bool)
    concrete, fill = (np.argwhere(plan[:, :, None] & layers) for plan in (mesh.concrete, mesh.fill))
    present = np.zeros([len(axis.points) for axis in mesh.axes], bool)
    present[_nodes(np.vstack([concrete, fill]))] = True
    numbers, fronts = dissect(present)
    shape = (fronts[-1].stop,) * 2

    def sizes(cells: np.ndarray) -> np.ndarray:
        return np.column_stack([axis.sizes[n] for axis, n in zip(mesh.axes, cells.T, strict=True)])

    def gather(cells: np.ndarray, matrices: np.ndarray) -> scipy.sparse.csr_array:
        first, second = np.nonzero(np.triu(matrices.any(axis=0)))
        values = matrices.reshape(-1, 3600).take(60 * first + second, axis=1).ravel()
        unknowns = _unknowns(numbers, cells)
        pair = unknowns.take(first, axis=1).ravel(), unknowns.take(second, axis=1).ravel()
        return scipy.sparse.csr_array((values, (np.minimum(*pair), np.maximum(*pair))), shape=shape)

    steel = scipy.sparse.csr_array(shape)
    for rebar in slab.rebar:
        (layer,), (level,) = vertical.locate(np.array([rebar.height]))
        cells = concrete[concrete[:, 2] == layer]
        steel += rebar.stiffness * gather(cells, bricks.bars(sizes(cells), level))

    # Three springs stop sliding and spinning in plan. No load acts that way, so they carry nothing.
    held = 3 * numbers[[0, 0, -1], 0, 0] + [0, 1, 1]
    springs = scipy.sparse.csr_array((np.full(3, slab.panels.thickness), (held, held)), shape=shape)
    lowest = concrete[concrete[:, 2] == 0]
    terms = [
        gather(concrete, bricks.solid(sizes(concrete), slab.panels.poisson)) + springs,
        gather(lowest, bricks.bed(sizes(lowest))),
        gather(fill, bricks.solid(sizes(fill), slab.joints.poisson)),
        steel,
    ]
    return System(mesh, numbers, fronts, terms)


def _nodes(cells: np.ndarray) -> tuple[np.ndarray, ...]:
    """Lattice indices, three of shape (n, 20), of the nodes of `cells` (n, 3)."""
    return tuple(np.moveaxis(2 * cells[:, None] + bricks.NODES, -1, 0))


def _unknowns(numbers: np.ndarray, cells: np.ndarray) -> np.ndarray:
    first = 3 * numbers[_nodes(cells)]
    return (first[:, :, None] + np.arange(3, dtype=first.dtype)).reshape(-1, 60)


def _bridge(gap: np.ndarray) -> scipy.sparse.csr_array:
    """Keeps values at an axis's points, but for the middle of a gap takes the mean of its sides."""
    matrix = scipy.sparse.eye_array(2 * len(gap) + 1, format="lil")
    for middle in 2 * np.flatnonzero(gap) + 1:
        matrix[middle, middle - 1 : middle + 2] = [0.5, 0, 0.5]
    return matrix.tocsr()
