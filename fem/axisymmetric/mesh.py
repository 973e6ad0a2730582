"""The mesh: a tensor product of splines in radius r and depth z.

The number of spans depends on the kinds of layer and never on their thicknesses, so readings are
smooth in those. A displacement is a flat array over (radial spline, vertical spline, direction),
where the directions are outward and down.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..layers import Layer
from .splines import DEGREE, Axis, Samples, gauss_rule, spline_axis, subdivided

T = dict(inner=2, first=0.5, grow=0.5, cap=0.4, margin=1.0, far=1.9, end=12, kry=12, rate=10, levels=(0.3,1.3), fol=1, spp=10, span=1.5, cut=3.8, per=1.7, eta=5.5, tol=3e-3, rough=.01, visc=1, wr=1.7, scap=0.4, smargin=0.3, zb=0.3, za=0.4, top=1, lin=2, soil=2, last=6, surf=2, rep=2)


class Plate(NamedTuple):
    """A loaded circle of `radius` (m), and the mesh that it needs.

    Spans stay within `longest_span` (m) out to `reach` (m). `refine` multiplies their number.
    """

    radius: float
    reach: float
    longest_span: float
    rigid: bool = False
    refine: float = 1.0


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
    """A pavement's mesh. Each of the `levels`, its Gauss points in depth, has a `height` (m) and
    a `layer`.
    """

    plate: Plate
    layers: Sequence[Layer]
    rings: Rings
    axis: Axis
    levels: Samples
    height: np.ndarray
    layer: np.ndarray

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.rings.axis.count, self.axis.count, 2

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
        return displacement.reshape(*displacement.shape[:-1], *self.shape)[..., 0, 1] @ sensors.value.T


def standing_plate(radius: float, distances: np.ndarray, rigid: bool, refine: float) -> Plate:
    """The plate for a standing load, with sensors at `distances` (m)."""
    _check_plate(radius, distances, refine)
    # Far from the load a static basin is smooth, and long spans serve.
    reach = min(float(distances.max()), 3.0) + T["smargin"]
    return Plate(radius, reach, T["scap"], rigid, refine)


def pulsed_plate(
    radius: float, distances: np.ndarray, duration: float, rigid: bool, refine: float
) -> Plate:
    """The plate for a pulse of `duration` (s), with sensors at `distances` (m)."""
    _check_plate(radius, distances, refine)
    if not 0 < duration < np.inf:
        raise ValueError(f"A pulse needs a duration above zero, not {duration:g} s.")
    # Long spans reflect waves, so they begin well past the last sensor.
    scale = min(duration / 0.03, 1.5)
    return Plate(radius, float(distances.max()) + T["margin"] * scale, T["cap"] * scale, rigid, refine)


def _check_plate(radius: float, distances: np.ndarray, refine: float) -> None:
    if not 0 < radius < np.inf:
        raise ValueError(f"A plate needs a radius above zero, not {radius:g} m.")
    if distances.ndim != 1 or not distances.size or not np.isfinite(distances).all():
        raise ValueError("A basin needs a list of finite offsets.")
    if not 1 <= refine < np.inf:
        raise ValueError(f"The mesh can be refined by a factor of 1 or more, not {refine:g}.")


@lru_cache(maxsize=64)
def radial_mesh(plate: Plate) -> Rings:
    """Spans that are shortest at the plate's rim, where the pressure jumps."""
    radius = plate.radius
    inside = radius * np.sin(np.linspace(0, np.pi / 2, 1 + math.ceil(T["inner"] * plate.refine)))
    outside, span = [radius], min(T["first"] * radius, plate.longest_span)
    while outside[-1] < T["end"] + plate.reach:
        outside.append(outside[-1] + span)
        near = outside[-1] < plate.reach
        span = min(span * (1 + T["grow"]), plate.longest_span) if near else span * T["far"]
    edges = np.concatenate([inside[:-1], subdivided([*outside, np.inf], plate.refine)])
    edges[len(inside) - 1] = radius
    if plate.rigid:
        edges = np.union1d(edges, radius * (1 + np.outer([-1, 1], _RIM)))
    axis = spline_axis(edges, np.where(edges[1:-1] == radius, DEGREE if plate.rigid else T["rep"], 1))
    position, width = gauss_rule(edges)
    samples, area = axis.at(position), 2 * np.pi * position * width
    loaded = area * (position < radius)
    overlap = samples.value.T * area @ samples.value
    return Rings(axis, samples, area, overlap, loaded @ samples.value / loaded.sum())

_RIM = np.array([0.003, 0.015, 0.07])

def build_mesh(layers: Sequence[Layer], plate: Plate) -> Mesh:
    """The mesh of `layers` under `plate`."""
    faces = layer_faces(layers)
    edges, repeats, owners = [0.0], [], []
    for index, layer in enumerate(layers):
        spans = math.ceil(_spans(layers, index) * plate.refine)
        own = _graded(faces[index], faces[index + 1], spans, T["zb"]*plate.radius/.15, T["za"])[1:]
        if plate.rigid and index == 0:
            own = np.concatenate([min(own[0], plate.radius) * 3 * _RIM, own])
        edges.extend(own)
        repeats += [1] * (len(own) - 1) + [DEGREE if layer.bond is None else DEGREE + 1]
        owners += [index] * len(own)
    axis = spline_axis(edges, repeats[:-1], fixed_end=not slides(layers[-1]))
    depth, height = gauss_rule(edges)
    layer = np.repeat(owners, len(depth) // len(owners))
    return Mesh(plate, layers, radial_mesh(plate), axis, axis.at(depth), height, layer)


def layer_faces(layers: Sequence[Layer]) -> np.ndarray:
    """The depths (m) of the layers' tops, and then of the last one's bottom."""
    return np.cumsum([0, *(np.inf if each.thickness is None else each.thickness for each in layers)])


def slides(layer: Layer) -> bool:
    """Whether `layer` can slide on what lies beneath it."""
    return layer.bond is not None and layer.thickness is not None


def _spans(layers: Sequence[Layer], index: int) -> int:
    soil = layers[index].stress_law is not None
    if index == len(layers) - 1:
        return T["last"] + 3 * (index == 0)
    if index == 0:
        return T["soil"] + T["surf"] if soil else T["top"]
    return T["soil"] if soil else T["lin"]


def _graded(start: Any, end: Any, spans: int, scale: float, power: float) -> np.ndarray:
    """Edges from `start` to `end` (m), evenly spaced in (x + scale)^-power."""
    first, last = (start + scale) ** -power, (end + scale) ** -power
    inner = (first + (last - first) * np.arange(1, spans) / spans) ** (-1 / power) - scale
    return np.array([start, *inner, end])
