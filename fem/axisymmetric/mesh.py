"""The mesh: a tensor product of splines in radius r and depth z.

A displacement is a flat array over (radial spline, vertical spline, direction), where the
directions are outward and down.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..layers import Layer
from .grading import Plate, radial_edges, vertical_edges
from .splines import DEGREE, Axis, Samples, gauss_rule, spline_axis


class Rings(NamedTuple):
    """The radial half of a mesh, which depends only on the plate.

    `samples` are at the Gauss points, each of which stands for a ring of `area` (m²). `overlap`
    integrates products of two splines over the surface, and `pressure` is each spline's share of
    a uniform load on the plate.
    """

    axis: Axis
    samples: Samples
    area: np.ndarray
    overlap: np.ndarray
    pressure: np.ndarray


class Mesh(NamedTuple):
    """A pavement's mesh. Its Gauss `levels` in depth each have a `height` (m) and a `layer`."""

    plate: Plate
    layers: Sequence[Layer]
    rings: Rings
    axis: Axis
    levels: Samples
    height: np.ndarray
    layer: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.rings.axis.size, self.axis.size, 2

    def by_level(self, name: str) -> np.ndarray:
        """The layers' property `name` at each level."""
        return np.array([getattr(layer, name) for layer in self.layers], float)[self.layer]

    def surface_load(self, radial: np.ndarray) -> np.ndarray:
        """The nodal forces of a downward load that puts `radial` (N) on each radial spline."""
        forces = np.zeros(self.shape)
        forces[:, 0, 1] = radial
        return forces.ravel()

    def deflection(self, displacement: np.ndarray, sensors: Samples) -> np.ndarray:
        """The surface's deflection as (..., sensor), from displacements as (..., unknown)."""
        surface = displacement.reshape(*displacement.shape[:-1], *self.shape)[..., 0, 1]
        return surface @ sensors.value.T


@lru_cache(maxsize=64)
def radial_mesh(plate: Plate) -> Rings:
    """The radial half of every mesh under `plate`."""
    edges = radial_edges(plate)
    # At the rim the surface has a kink under a rigid plate, and otherwise a jump in curvature.
    at_rim = DEGREE if plate.rigid else DEGREE - 1
    axis = spline_axis(edges, np.where(edges[1:-1] == plate.radius, at_rim, 1))
    position, width = gauss_rule(edges)
    samples, area = axis.at(position), 2 * np.pi * position * width
    loaded = area * (position < plate.radius)
    overlap = samples.value.T * area @ samples.value
    return Rings(axis, samples, area, overlap, loaded @ samples.value / loaded.sum())


def build_mesh(layers: Sequence[Layer], plate: Plate) -> Mesh:
    """The mesh of `layers` under `plate`."""
    edges, repeats, owners = [0.0], [], []
    for index, own in enumerate(vertical_edges(layers, plate)):
        edges.extend(own)
        repeats += [1] * (len(own) - 1) + [DEGREE + 1 if slides(layers[index]) else DEGREE]
        owners += [index] * len(own)
    axis = spline_axis(edges, repeats[:-1], fixed_end=not slides(layers[-1]))
    depth, height = gauss_rule(edges)
    layer = np.repeat(owners, len(depth) // len(owners))
    return Mesh(plate, layers, radial_mesh(plate), axis, axis.at(depth), height, layer)


def slides(layer: Layer) -> bool:
    """Whether `layer` can slide on what lies beneath it."""
    return layer.bond is not None and layer.thickness is not None
