"""Turns a Galerkin basis into the small tables of a reduced model."""

from itertools import product

import numpy as np

from .footprint import coefficients
from .full import axis_weights
from .galerkin import MAX_BYTES, TOO_LARGE, Basis
from .gear_grid import GearGrid
from .mesh import Axis


def axis_modes(axis: Axis, limits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The few shapes along an axis that tyres between `limits` (2, ...) can tell apart.

    Returns their values (point, mode), the edges of the cells in reach, and their polynomials.
    """
    weights = axis_weights(axis, limits).reshape(-1, len(axis.points))
    _, singular_values, shapes = np.linalg.svd(weights, full_matrices=False)
    modes = shapes[singular_values > 1e-7 * singular_values[0]].T
    reached = np.flatnonzero((axis.edges[1:] >= limits.min()) & (axis.edges[:-1] <= limits.max()))
    polynomials = coefficients(len(axis.gap))[:, reached] @ modes
    return modes, axis.edges[reached[0] : reached[-1] + 2], polynomials


def tabulate(
    basis: Basis,
    gear_grid: GearGrid,
    surfaces: np.ndarray,
    nodes: list[np.ndarray],
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """A model's amplitudes and influences, for `surfaces` (mode, field of the basis).

    A channel's readings, by node and by gear position, make a table of low rank.
    """
    grid = np.exp(list(product(*nodes)))
    loads, tyres = basis.project(gear_grid.channels), basis.project(gear_grid.tyres)
    floors = np.array([gear_grid.floor(ratios) for ratios in grid]).T[:, :, None]
    if 8 * loads.size * len(grid) > MAX_BYTES:
        raise ValueError(TOO_LARGE)
    solutions = np.empty((loads.shape[1], len(grid), len(basis)))
    for node, ratios in enumerate(grid):
        solutions[:, node] = basis.solve(ratios, loads).T / floors[:, node]

    factors, rank = [], 1
    for solution in solutions:
        left, singular_values, right = np.linalg.svd(solution @ tyres, full_matrices=False)
        largest = abs(left).max(axis=0) * singular_values * abs(right).max(axis=1)
        rank = max(rank, np.sum(largest > tolerance))
        factors.append(left)
    amplitudes = np.array([left[:, :rank] for left in factors])
    influences = surfaces @ (solutions.mT @ amplitudes)
    return (amplitudes * floors).swapaxes(0, 1).copy(), influences.swapaxes(0, 1).copy()
