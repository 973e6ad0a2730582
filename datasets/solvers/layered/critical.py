"""Where the critical strains of a flexible pavement are sought, under one design wheel or two."""

from typing import Any

import numpy as np

from .... import fem

_ACROSS = 5  # points at each level

Wheels = tuple[fem.Wheel, ...]
Points = tuple[fem.Point, ...]


def layout(radius: float, spacing: float, asphalt: int, subgrade: int) -> tuple[Wheels, Points]:
    """The wheels, and points from one's centre to midway to its twin, at two levels.

    Those are the bottom of the layer at place `asphalt`, and the top of that at `subgrade`. The
    wheels' `radius` and `spacing` are in m, and a spacing of zero leaves one wheel.
    """
    wheels = tuple(fem.Wheel(radius, 0, y) for y in sorted({0.0, spacing}))
    across = np.linspace(0, spacing / 2 or radius / 2, _ACROSS).tolist()
    points = [fem.Point(0, y, layer=asphalt, share=1) for y in across]
    return wheels, (*points, *(fem.Point(0, y, layer=subgrade) for y in across))


def critical_strains(strain: Any) -> tuple[Any, Any]:
    """The largest tension and compression, from the (point, component) `strain` of a `layout`."""
    return strain[:_ACROSS, :2].max(), -strain[_ACROSS : 2 * _ACROSS, 2].min()
