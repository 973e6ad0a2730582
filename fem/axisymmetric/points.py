"""Where points lie in a pavement, and the stress that the law gives for a strain there."""

from collections.abc import Sequence

import numpy as np

from ..layered.stresses import Point
from ..layers import Layer
from .elasticity import lame_constants
from .grading import layer_faces
from .iteration import fixed_point
from .law import EARTH_PRESSURE, law_at, principal_invariants

_INSIDE = 1e-9  # m, which puts a point on the right side of an interface
_TENSOR = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])  # the components of a `Response`
_TOLERANCE, _STEPS = 1e-10, 200


def locate(points: Sequence[Point], faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's layer and depth (m), given the depths of the layers' `faces`."""
    layers, depths = [], []
    for point in points:
        below = int(np.searchsorted(faces, point.depth + _INSIDE)) - 1
        index = min(below if point.layer is None else point.layer, len(faces) - 2)
        top, bottom = faces[index : index + 2]
        tied = top + point.share * (bottom - top) if bottom < np.inf else top
        layers.append(index)
        depths.append(
            np.clip(point.depth if point.layer is None else tied, top + _INSIDE, bottom - _INSIDE)
        )
    return np.array(layers), np.array(depths)


def point_stresses(
    layers: Sequence[Layer], points: Sequence[Point], strain: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The load's stress (Pa) for a (point, 6) `strain`, and whether it obeys the law."""
    layer, depth = locate(points, layer_faces(layers))
    law = law_at(layers, layer, depth)
    lam, mu = lame_constants(np.array([each.poisson for each in layers], float)[layer, None])
    unit_stress = 2 * mu * strain
    unit_stress[:, :3] += lam * strain[:, :3].sum(axis=1, keepdims=True)
    # A point inside rock has no strain, and must not stop the others from settling.
    tensor = np.nan_to_num(unit_stress)[:, _TENSOR]
    ground = np.multiply.outer(law.overburden, np.diag([EARTH_PRESSURE, EARTH_PRESSURE, 1]))

    def step(log_modulus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        compression = ground - np.exp(log_modulus)[:, None, None] * tensor
        least, middle, most = np.linalg.eigvalsh(np.nan_to_num(compression)).T
        invariants = principal_invariants((most + least) / 2, (most - least) / 2, middle)
        after = law.newton_step(log_modulus, *invariants)
        return after, after - log_modulus

    at_rest = law.log_modulus(*law.invariants(np.zeros((4, len(points)))))
    log_modulus, settled = fixed_point(step, at_rest, _TOLERANCE, _STEPS)
    return np.exp(log_modulus)[:, None] * unit_stress, settled
