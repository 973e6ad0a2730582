"""Joint samples of a stretch.

Each starts as a draw from the Gaussian posterior about a mode. The solver then says how far that
draw's readings bend away from the straight line, and the draw is moved to make up for it. So
samples follow the curved valleys along which layers trade off.
"""

from collections.abc import Sequence

import numpy as np

from .equations import Equations, Physics
from .levels import Basins
from .search import Mode

_MOST_CORRECTION = 2.0  # standard deviations


def draw(
    physics: Physics, basins: Basins, modes: Sequence[Mode], count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`count` samples: (sample, station, coordinate), and the shared errors as (sample, error).

    Those are each sensor's gain, each one's trend with the load, and the load cell's.
    """
    weights = np.cumsum([0, *(mode.weight for mode in modes)])
    counts = np.diff(np.round(count * weights / weights[-1])).astype(int)
    parts = [
        _about(physics, basins, mode.equations(physics, basins), own, random)
        for mode, own in zip(modes, counts, strict=True)
        if own
    ]
    order = random.permutation(count)
    coordinates, errors = (np.concatenate(each)[order] for each in zip(*parts, strict=True))
    return coordinates, errors


def _about(
    physics: Physics, basins: Basins, equations: Equations, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    (at,), (jacobian,), (variance,) = equations.at, equations.jacobian, equations.local_variance
    size = at.shape[-1]
    shared = _normal(random, count, equations.shared_covariance[0])
    seen = (jacobian * variance[:, None]).mT
    own_covariance = variance[..., None] * np.eye(size) - seen @ equations.precision[0] @ seen.mT
    # A station follows a change in the shared values only as far as its own readings allow.
    follows = np.eye(size, shared.shape[1]) - seen @ equations.weighted[0]
    moves = (follows @ shared.T).transpose(2, 0, 1) + _normal(random, count, own_covariance)

    straight = equations.residuals[0] - (jacobian @ moves.transpose(1, 2, 0)).transpose(2, 0, 1)
    bend = physics.residuals(basins, at + moves) - straight
    correction = equations.response(bend[:, None])
    shared_part = (follows @ equations.shared_covariance[0] * follows).sum(axis=-1)
    sd = np.sqrt(np.einsum("sii->si", own_covariance).clip(min=0) + shared_part)
    shift = correction.coordinates[:, 0]
    shift /= (abs(shift) / (_MOST_CORRECTION * sd)).max(axis=-1, keepdims=True).clip(min=1)
    errors = (equations.answer.shared + shared + correction.shared[:, 0])[:, size:]
    return at + moves + shift, errors


def _normal(random: np.random.Generator, count: int, covariance: np.ndarray) -> np.ndarray:
    """`count` draws for each (..., n, n) `covariance`, in opposite pairs that steady the median."""
    scale = np.sqrt(np.einsum("...ii->...i", covariance).clip(min=1e-30))
    correlation = covariance / scale[..., None] / scale[..., None, :]
    root = scale[..., None] * np.linalg.cholesky(correlation + 1e-7 * np.eye(scale.shape[-1]))
    half = np.moveaxis(root @ random.standard_normal((*scale.shape, (count + 1) // 2)), -1, 0)
    return np.concatenate([half, -half])[:count]
