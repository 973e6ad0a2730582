"""Static displacements, strains and stresses anywhere in a layered pavement, under wheels.

x and y lie in the surface, z points down, and tension is positive. At wavenumber k a horizontal
plane moves by U J₁(kr) outward and W J₀(kr) down, and what lies above pushes on it with T J₁(kr)
and P J₀(kr). The other symbols are those of `elements`.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ..layers import Layer, check_layers
from ..precision import require_float64
from ..quadrature import panel_rule
from .elements import RIGID, StaticElement, Stiffness, condense, speed_ratio, through_interface

Pair = tuple[Any, Any]  # (radial, vertical)

# Panel edges (1/m) and their nodes: from rock 50 m down to a point a millimetre under a tyre's rim.
_EDGES, _COUNTS = (0, 0.04, 0.5, 4, 40, 1200, 20_000), (6, 14, 16, 17, 19, 12)
# Radians of the Bessel functions' slowest beat, over which an integral is faded out.
_FADE = 64
_ON_INTERFACE = 1e-9  # m


class Wheel(NamedTuple):
    """A uniformly loaded circle of `radius` (m), whose centre is at `x`, `y` (m) on the surface."""

    radius: float
    x: float = 0.0
    y: float = 0.0


class Point(NamedTuple):
    """A place in the pavement, at a fixed depth or else tied to a layer.

    Attributes
    ----------
    x, y
        Its place (m) in plan, on the same axes as the wheels.
    depth
        Its depth (m) below the surface. One that falls on an interface counts as below it.
    layer
        In place of a depth, the layer that it is tied to, counted from 0. That is how to name a
        side of an interface.
    share
        How far down that layer it lies, whatever the thicknesses: 0 is the top and 1 the bottom. A
        half-space has only a top.
    """

    x: float = 0.0
    y: float = 0.0
    depth: float = 0.0
    layer: int | None = None
    share: float = 0.0


class Response(NamedTuple):
    """The state at each point. z points down, and tension is positive.

    Attributes
    ----------
    displacement
        In m, as (point, 3), in the order x, y, z.
    strain
        As (point, 6), in the order xx, yy, zz, xy, xz, yz. Shear strains are the tensor's, half of
        engineering γ.
    stress
        In Pa, as (point, 6), in the same order.
    """

    displacement: jax.Array
    strain: jax.Array
    stress: jax.Array


class ResponsePlan(NamedTuple):
    """Everything about the wheels and points that does not depend on the pavement.

    Attributes
    ----------
    wavenumbers
        The nodes (1/m) of the Hankel transform, as (wavenumber,).
    weights
        Its weights per newton, as (term, wheel, point, wavenumber), for the nine terms that are
        listed in `static_response`.
    level
        Each point's level, as (point,). Points on one horizontal plane share a level.
    depth, layer, share
        As in `Point`, for each level. The layer is -1 where a depth (m) is given.
    """

    wavenumbers: Any
    weights: Any
    level: Any
    depth: Any
    layer: Any
    share: Any


def plan_response(wheels: Sequence[Wheel], points: Sequence[Point]) -> ResponsePlan:
    """The plan that `static_response` needs. One serves every pavement.

    Parameters
    ----------
    wheels
        The loaded circles, whose effects add up. Their forces are given later.
    points
        Where the response is wanted.
    """
    if not wheels or not points or any(wheel.radius <= 0 for wheel in wheels):
        raise ValueError("A response needs a point, and wheels whose radii are above zero.")
    for point in points:
        tied = point.layer is not None and point.layer >= 0 and not point.depth
        free = point.layer is None and point.depth >= 0 and not point.share
        if not (tied or free) or not 0 <= point.share <= 1:
            raise ValueError(f"{point} needs a depth from 0, or a layer and a share from 0 to 1.")

    weights = np.zeros((9, len(wheels), len(points), sum(_COUNTS)))
    k = np.zeros(0)
    for i, j in np.ndindex(len(wheels), len(points)):
        east, north = points[j].x - wheels[i].x, points[j].y - wheels[i].y
        nodes, (w0, w1, j0, j1, j2) = _bessel_rule(wheels[i].radius, float(np.hypot(east, north)))
        angle = np.arctan2(north, east)
        cos, sin, cos2, sin2 = np.cos(angle), np.sin(angle), np.cos(2 * angle), np.sin(2 * angle)
        terms = w1 * cos, w1 * sin, w0, j0, j2 * cos2, j2 * sin2, j0, j1 * cos, j1 * sin
        weights[:, i, j, : len(nodes)] = terms
        k = max(k, nodes, key=len)
    places = [(p.depth, -1 if p.layer is None else p.layer, p.share) for p in points]
    levels, level = np.unique(np.array(places, float), axis=0, return_inverse=True)
    depth, layer, share = levels.T
    return ResponsePlan(
        wavenumbers=k,
        weights=weights[..., : len(k)],
        level=level.ravel(),
        depth=depth,
        layer=layer.astype(int),
        share=share,
    )


@lru_cache(maxsize=1024)
def _bessel_rule(radius: float, r: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes, and weights per newton for J₀/k, J₁/k, J₀, J₁ and J₂ of kr, times J₁(k·radius).

    At the surface these integrands hardly decay, but far out they only oscillate, at |r - radius|
    or faster. Fading them out smoothly leaves the integral unchanged to 1e-7.
    """
    from scipy.special import erfc, j0, j1

    end = min(_FADE / (abs(r - radius) + 1e-12), _EDGES[-1])

    def bessels(k: np.ndarray) -> np.ndarray:
        load = j1(k * radius) / (np.pi * radius) * erfc(8 * (k / end - 0.5)) / 2
        zeroth, first = j0(k * r), j1(k * r)
        second = 2 * first / (k * r) - zeroth if r else first
        return np.stack([zeroth / k, first / k, zeroth, first, second], axis=1) * load[:, None]

    panels = int(np.searchsorted(_EDGES, end))
    edges, counts = _EDGES[: panels + 1], _COUNTS[:panels]
    k, weights = panel_rule(edges, counts, bessels, radius + r, logarithmic=True)
    return k, weights.T


def static_response(layers: Sequence[Layer], forces: Any, plan: ResponsePlan) -> Response:
    """Displacements, strains and stresses in linear elastic layers under standing wheels.

    Call it inside `jax.enable_x64()`.

    Parameters
    ----------
    layers
        The pavement, from the surface down.
    forces
        The loads (N): one for each wheel, or one for all.
    plan
        The wheels and points, from `plan_response`.

    Returns
    -------
    Response
        A row for each point. It is NaN inside rigid rock, or in a layer that is not there.
    """
    require_float64()
    check_layers(layers)
    k, on_rock = plan.wavenumbers, layers[-1].thickness is not None
    stack = _stacked(layers)
    downgoing, upgoing = _fields(stack, k, on_rock)

    bottoms = jnp.cumsum(stack.h)
    passed = (plan.depth[:, None] > bottoms[:-1] - _ON_INTERFACE).sum(axis=1)
    index = jnp.where(plan.layer < 0, passed, plan.layer)
    element = StaticElement(*(values[index, None] for values in stack[:3]))
    h, mu, c = (values[:, 0] for values in element[:3])
    share = jnp.where(on_rock | (index < len(layers) - 1), plan.share, 0)
    z = jnp.where(plan.layer < 0, plan.depth - bottoms[index] + h, share * h)

    def field(at_face: Pair, distance: Any) -> tuple[Pair, Pair]:
        moved = _decayed((at_face[0][index], at_face[1][index]), k * distance[:, None], element.c)
        return moved, _times(element.half_space(k), moved)

    (u1, w1), (t1, p1) = field(downgoing, z)
    (u2, w2), (t2, p2) = field(upgoing, jnp.where(h >= z, h - z, 0))
    u, w, t, p = k * (u1 + u2), k * (w1 - w2), t1 - t2, p1 + p2

    forces = jnp.broadcast_to(jnp.asarray(forces), plan.weights.shape[1:2])
    weights = (forces[:, None, None] * plan.weights).sum(axis=1)
    # The nine terms, in order: ux, uy, uz, εxx + εyy, εyy - εxx, -2εxy, σzz, σxz and σyz.
    smooth = jnp.stack([u, u, w, u, u, u, -p, -t, -t])
    terms = jnp.einsum("tlk,tpk->tlp", smooth, weights)[:, plan.level, np.arange(len(plan.level))]
    mu, c = mu[plan.level], c[plan.level]
    in_rock = on_rock & (z > h + _ON_INTERFACE)
    absent = (index >= len(layers)) | in_rock
    ux, uy, uz, areal, difference, shear_xy, szz, sxz, syz = jnp.where(
        absent[plan.level], jnp.nan, terms
    )

    # Hooke's law, in a form that holds for an incompressible layer too.
    ezz = c * szz / mu - (1 - 2 * c) * areal
    shears = -shear_xy / 2, sxz / (2 * mu), syz / (2 * mu)
    strain = jnp.stack([(areal - difference) / 2, (areal + difference) / 2, ezz, *shears], axis=1)
    pressure = (szz - 2 * mu * ezz)[:, None] * np.array([1, 1, 1, 0, 0, 0])
    return Response(jnp.stack([ux, uy, uz], axis=1), strain, 2 * mu[:, None] * strain + pressure)


def _stacked(layers: Sequence[Layer]) -> StaticElement:
    """The layers as one element of arrays. A half-space is a metre of itself, upon itself."""
    rows = [
        (
            1.0 if layer.thickness is None else layer.thickness,
            layer.shear_modulus,
            speed_ratio(layer.poisson),
            RIGID if layer.bond is None or layer.thickness is None else layer.bond,
        )
        for layer in layers
    ]
    return StaticElement(*(jnp.array(values, float) for values in zip(*rows, strict=True)))


def _fields(stack: StaticElement, k: Any, on_rock: bool) -> tuple[Pair, Pair]:
    """Each layer's motion under a unit pressure, as two half-space fields, (layer, wavenumber).

    One decays downward and is given at the top face. The other decays upward, and is given at the
    bottom face as seen upside down. Neither grows, so no depth is ill-conditioned.
    """

    def upward(below: Stiffness, element: StaticElement) -> tuple[Stiffness, Any]:
        top = condense(element, k, below)
        if on_rock:  # whose huge stiffness would swamp the layer's own in that sum
            fixed = condense(element, k, None)
            top = jax.tree.map(partial(jnp.where, below[2] < RIGID), top, fixed)
        return top, (top, through_interface(below, element.bond))

    def downward(traction: Pair, layer: Any) -> tuple[Pair, tuple[Pair, Pair]]:
        element, (top, below) = layer
        motion = _solve(top, traction)
        pairs = list(zip(*element.layer(k), strict=True))
        # The bottom face is in balance: (K_bb + Z) u_b = -K_tbᵀ u_t.
        coupling = _times(tuple(s - a for s, a in pairs), (-motion[0], motion[1]))
        under = _solve(tuple(s + a + z for (s, a), z in zip(pairs, below, strict=True)), coupling)
        passed = _times(below, under)
        downgoing = _leaving(element, k, motion, traction)
        upgoing = _leaving(element, k, (under[0], -under[1]), (-passed[0], passed[1]))
        return passed, (downgoing, upgoing)

    zero, one = jnp.zeros_like(k), jnp.ones_like(k)
    last = StaticElement(*(values[-1] for values in stack))
    base = (RIGID * one, zero, RIGID * one) if on_rock else last.half_space(k)
    _, stiffnesses = jax.lax.scan(upward, base, stack, reverse=True)
    return jax.lax.scan(downward, (zero, one), (stack, stiffnesses))[1]


def _leaving(element: StaticElement, k: Any, motion: Pair, traction: Pair) -> Pair:
    """The part of a top face's `motion` that belongs to the field that decays downward."""
    z11, z12, z22 = element.half_space(k)
    mirrored = _times((z11, -z12, z22), motion)
    return (traction[0] + mirrored[0]) / (2 * z11), (traction[1] + mirrored[1]) / (2 * z22)


def _decayed(motion: Pair, kz: Any, c: Any) -> Pair:
    """A half-space's motion at depth z, from that at its surface."""
    u, w = motion
    drift, decay = kz * (1 - c) / (1 + c) * (w - u), jnp.exp(-kz)
    return (u + drift) * decay, (w + drift) * decay


def _times(matrix: Any, pair: Pair) -> Pair:
    z11, z12, z22 = matrix
    return z11 * pair[0] + z12 * pair[1], z12 * pair[0] + z22 * pair[1]


def _solve(matrix: Any, pair: Pair) -> Pair:
    z11, z12, z22 = matrix
    first, second = _times((z22, -z12, z11), pair)
    inverse = 1 / (z11 * z22 - z12 * z12)
    return first * inverse, second * inverse
