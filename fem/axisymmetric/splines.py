"""Cubic B-splines along one axis, which may run to infinity.

They are polynomials in ξ = x/(x + c), which maps [0, ∞] onto [0, 1]. A field that decays as 1/x is
then a straight line in the last span, so the mesh needs no far boundary.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

DEGREE = 3
_FAR_FIELD = 4.0  # m, the c above
_GAUSS_POINTS, _GAUSS_WEIGHTS = leggauss(3)


class Samples(NamedTuple):
    """Every spline's `value` and `slope` (1/m) at each `position` (m), as (position, spline)."""

    position: np.ndarray
    value: np.ndarray
    slope: np.ndarray

    def select(self, chosen: Any) -> "Samples":
        """The samples at the `chosen` positions."""
        return Samples(*(each[chosen] for each in self))


class Axis(NamedTuple):
    """The first `size` splines on `knots`, which are values of ξ."""

    knots: np.ndarray
    size: int

    def at(self, position: np.ndarray) -> Samples:
        """The splines at each `position` (m)."""
        from scipy.interpolate import BSpline

        splines = BSpline.construct_fast(
            self.knots, np.eye(len(self.knots) - DEGREE - 1, self.size), DEGREE
        )
        xi = _mapped(position)
        stretch = (1 - xi) ** 2 / _FAR_FIELD
        return Samples(position, splines(xi), splines(xi, 1) * stretch[:, None])


def spline_axis(edges: Any, repeats: Any, fixed_end: bool = True) -> Axis:
    """Splines on the spans between `edges` (m), which vanish at the last if `fixed_end`.

    `repeats` counts the knots at each inner edge: 1 is smooth, 3 allows a kink and 4 a jump.
    """
    knots = np.repeat(_mapped(np.asarray(edges)), [DEGREE + 1, *repeats, DEGREE + 1])
    return Axis(knots, len(knots) - DEGREE - 1 - fixed_end)


def gauss_rule(edges: Any) -> tuple[np.ndarray, np.ndarray]:
    """Positions (m), and the length (m) that each stands for, in the spans between `edges`."""
    ends = _mapped(np.asarray(edges))
    half = np.diff(ends)[:, None] / 2
    xi = (ends[:-1, None] + half * (1 + _GAUSS_POINTS)).ravel()
    return _unmapped(xi), (half * _GAUSS_WEIGHTS).ravel() * _FAR_FIELD / (1 - xi) ** 2


def subdivided(edges: Any, factor: float) -> np.ndarray:
    """`factor` times as many spans between the same ends (m), graded as `edges` are."""
    spans = len(edges) - 1
    places = np.linspace(0, spans, 1 + math.ceil(factor * spans))[1:-1]
    inner = np.interp(places, np.arange(spans + 1), _mapped(np.asarray(edges)))
    return np.array([edges[0], *_unmapped(inner), edges[-1]])


def neighbour_products(left: np.ndarray, right: np.ndarray, shifts: range) -> np.ndarray:
    """left[..., i] · right[..., i + shift], as (..., position, i·shift). No others overlap."""
    count = left.shape[-1]
    other = np.arange(count)[:, None] + np.array(shifts)
    products = np.repeat(left, len(shifts), axis=-1)
    products *= right.take(other.ravel(), axis=-1, mode="clip")
    return products


def _mapped(position: np.ndarray) -> np.ndarray:
    return 1 - _FAR_FIELD / (position + _FAR_FIELD)


def _unmapped(xi: np.ndarray) -> np.ndarray:
    return _FAR_FIELD * xi / (1 - xi)
