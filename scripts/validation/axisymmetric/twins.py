"""Twin wheels in three dimensions: a slow check of the solver's smeared rings.

A quarter of the road is meshed with the same splines in x, y and z. As in the solver, the mesh
gives only the difference from a linear pavement.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import jax
import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import linalg, sparse

from .... import fem
from ....fem.axisymmetric.correction import linear_layers
from ....fem.axisymmetric.elasticity import lame_constants
from ....fem.axisymmetric.grading import layer_faces, standing_plate
from ....fem.axisymmetric.iteration import fixed_point
from ....fem.axisymmetric.law import EARTH_PRESSURE, law_at, principal_invariants
from ....fem.axisymmetric.mesh import build_mesh
from ....fem.axisymmetric.points import locate
from ....fem.axisymmetric.splines import Samples, gauss_rule, spline_axis

_ALONG = (0, 0.055, 0.11, 0.18, 0.3, 0.5, 0.9, 1.7, 3.5, 8, 25, np.inf)  # m
_ACROSS = (0, 0.06, 0.115, 0.17, 0.225, 0.28, 0.36, 0.5, 0.8, 1.5, 3.2, 8, 25, np.inf)
_AXES = range(3)


class _Quarter:
    """The mesh. Displacements are (x, y, z, direction) coefficients."""

    def __init__(self, layers: Sequence[fem.Layer], radius: float) -> None:
        plate = standing_plate(radius, np.zeros(1), rigid=False, refine=1.0)
        column = build_mesh(layers, plate._replace(extent=25.0, subgrade_spans=7))
        flat = [spline_axis(edges, [1] * (len(edges) - 2)) for edges in (_ALONG, _ACROSS)]
        (x, dx), (y, dy) = gauss_rule(_ALONG), gauss_rule(_ACROSS)
        self.axes, self.lengths = [*flat, column.axis], [dx, dy, column.height]
        self.samples = [flat[0].at(x), flat[1].at(y), column.levels]
        self.shape = (*(axis.size for axis in self.axes), 3)
        self.layer, self.lame = column.layer, lame_constants(column.by_level("poisson"))

    def strain(self, displacement: np.ndarray, samples: Sequence[Samples]) -> np.ndarray:
        """The strain tensor as (x, y, z, 3, 3)."""
        slopes = [_apply(_derivative(samples, a), displacement.reshape(self.shape)) for a in _AXES]
        gradient = np.stack(slopes, axis=-1)
        return (gradient + gradient.swapaxes(-1, -2)) / 2

    def unit_stress(self, displacement: np.ndarray) -> np.ndarray:
        strain = self.strain(displacement, self.samples)
        lam, mu = (each[:, None, None] for each in self.lame)
        return 2 * mu * strain + lam * np.einsum("...ii", strain)[..., None, None] * np.eye(3)

    def forces(self, stress: np.ndarray) -> np.ndarray:
        def transposed(a: int) -> list[np.ndarray]:
            return [
                m.T * w for m, w in zip(_derivative(self.samples, a), self.lengths, strict=True)
            ]

        return np.sum([_apply(transposed(a), stress[..., a]) for a in _AXES], axis=0).ravel()

    def load(self, wheel: fem.Wheel, force: float) -> np.ndarray:
        """The half of one wheel that stands on the quarter."""
        nodes, weights = leggauss(16)
        radii, angles = wheel.radius * (1 + nodes) / 2, np.pi * (np.arange(32) + 0.5) / 32
        x = self.axes[0].at(np.outer(radii, np.sin(angles)).ravel()).value
        y = self.axes[1].at(abs(wheel.y + np.outer(radii, np.cos(angles)).ravel())).value
        area, forces = np.repeat(weights * radii, len(angles)), np.zeros(self.shape)
        forces[:, :, 0, 2] = force / 2 * x.T * area @ y / area.sum()
        return forces.ravel()

    def factorise(self, layer_moduli: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        lam, mu = (layer_moduli[self.layer] * each for each in self.lame)
        unit, terms = np.eye(3), []
        for a, b in product(_AXES, _AXES):
            pair = np.outer(unit[a], unit[b])
            for modulus, coupling in (lam, pair), (mu, pair.T + (a == b) * unit):
                weights = [*self.lengths[:2], self.lengths[2] * modulus]
                left, right = _derivative(self.samples, a), _derivative(self.samples, b)
                factors = [p.T * w @ q for p, w, q in zip(left, weights, right, strict=True)]
                terms.append(reduce(_kronecker, [*factors, coupling]))
        lower = sparse.tril(sum(terms)).tocoo()
        band = np.zeros((1 + (lower.row - lower.col).max(), lower.shape[0]), order="F")
        band[lower.row - lower.col, lower.col] = lower.data
        symmetry = np.ones(self.shape)
        symmetry[0, :, :, 0] = symmetry[:, 0, :, 1] = 1e20
        band[0] *= symmetry.ravel()
        factor = linalg.cholesky_banded(band, lower=True, overwrite_ab=True)
        return lambda forces: linalg.cho_solve_banded((factor, True), forces, check_finite=False)


def twin_response(
    layers: Sequence[fem.Layer],
    moduli: np.ndarray,
    wheel: fem.Wheel,
    force: float,
    points: Sequence[fem.Point],
) -> np.ndarray:
    """Deflection (m), εxx and εzz as (point, 3), under `wheel` and its mirror image in y = 0.

    Each carries `force` (N). `moduli` (Pa) are those of the linear pavement to start from.
    """
    mesh = _Quarter(layers, wheel.radius)
    solve = mesh.factorise(moduli)
    law, start = (
        law_at(layers, mesh.layer, mesh.samples[2].position),
        solve(mesh.load(wheel, force)),
    )
    ground = np.multiply.outer(law.overburden, np.diag([EARTH_PRESSURE, EARTH_PRESSURE, 1]))
    frozen = np.broadcast_to(moduli[mesh.layer], [len(each) for each in mesh.lengths])

    def step(state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        displacement, log_modulus = state[: len(start)], state[len(start) :].reshape(frozen.shape)
        unit_stress = mesh.unit_stress(displacement)
        principal = np.linalg.eigvalsh(ground - np.exp(log_modulus)[..., None, None] * unit_stress)
        least, middle, most = np.moveaxis(principal, -1, 0)
        invariants = principal_invariants((most + least) / 2, (most - least) / 2, middle)
        log_modulus = law.newton_step(log_modulus, *invariants)
        excess = mesh.forces((np.exp(log_modulus) - frozen)[..., None, None] * unit_stress)
        move = start - solve(excess) - displacement
        # Half steps, since deep soil may be several times stiffer than the linear pavement's.
        return np.append(displacement + move / 2, log_modulus), move / np.linalg.norm(start)

    state, settled = fixed_point(step, np.append(start, np.log(frozen)), 1e-5, 300)
    change = state[: len(start)] - start if settled else np.nan * start
    with jax.enable_x64():
        plan = fem.plan_response([wheel, wheel._replace(y=-wheel.y)], points)
        linear = jax.jit(fem.static_response)(linear_layers(layers, moduli), force, plan)
    response = np.column_stack([linear.displacement[:, 2], linear.strain[:, :3:2]])
    _, depths = locate(points, layer_faces(layers))
    for row, point, depth in zip(response, points, depths, strict=True):
        place = zip(mesh.axes, (point.x, point.y, depth), strict=True)
        samples = [axis.at(np.array([position])) for axis, position in place]
        moved = _apply([each.value for each in samples], change.reshape(mesh.shape)).ravel()
        strain = mesh.strain(change, samples)[0, 0, 0]
        row += moved[2], strain[0, 0], strain[2, 2]
    return response


def _derivative(samples: Sequence[Samples], axis: int) -> list[np.ndarray]:
    return [each.slope if a == axis else each.value for a, each in enumerate(samples)]


def _apply(matrices: Sequence[np.ndarray], field: np.ndarray) -> np.ndarray:
    return np.einsum("ai,bj,ck,ijkd->abcd", *matrices, field, optimize=True)


def _kronecker(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return sparse.kron(sparse.csr_array(left), sparse.csr_array(right), format="csr")
