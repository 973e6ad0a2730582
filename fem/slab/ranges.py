"""The ranges that a reduced model covers, and the grids that are laid over them."""

import math
from dataclasses import dataclass

import numpy as np

from .geometry import SAME_PLACE, SlabParameters
from .mesh import Axis
from .system import stiffness_ratios

# The share of a range that is added at each end, so that differences can be taken at a bound.
_MARGIN = 0.005
_ROUND_OFF = 1e-9
# A million-fold range of a stiffness ratio is far beyond any pavement.
_WIDEST = 1e6


@dataclass(frozen=True, eq=False)
class Ranges:
    """`limits` (low or high, parameter), in the order of `SlabParameters`, margins included."""

    limits: np.ndarray

    @classmethod
    def between(cls, low: SlabParameters, high: SlabParameters) -> "Ranges":
        """The ranges from `low` to `high`, checked and widened by a margin."""
        for name, least, most in zip(SlabParameters._fields, low, high, strict=True):
            if not least <= most:
                raise ValueError(
                    f"The range of {name.replace('_', ' ')} runs from {least:g} down to {most:g}. "
                    "Give the lower limit first."
                )
        limits = np.array([low, high], dtype=float)
        moduli, places = limits[:, :3], limits[:, 4:]
        outward = np.array([[-_MARGIN], [_MARGIN]])
        spans = moduli[1] / moduli[0]
        ratio_spans = spans * moduli[1, 0] / moduli[0, 0]  # each ratio is to the concrete's modulus
        if np.any(ratio_spans > _WIDEST):
            raise ValueError(
                "The ranges of the slab's moduli are too wide: the reaction or the joint modulus "
                "varies over a million-fold against the concrete's. Narrow them."
            )
        moduli *= spans**outward
        places += (places[1] - places[0]) * outward
        return cls(limits)

    @property
    def ends(self) -> SlabParameters:
        """Each parameter's two limits."""
        return SlabParameters(*self.limits.T)

    @property
    def held(self) -> np.ndarray:
        """Which parameters are collapsed to a point. Readings scale with any force."""
        collapsed = SlabParameters(*(self.limits[0] == self.limits[1]))
        return np.array(collapsed._replace(force=False))

    @property
    def bounds(self) -> np.ndarray:
        """The limits that an evaluation is tested against."""
        slack = _ROUND_OFF * np.maximum(np.abs(self.limits), 1) * [[-1], [1]]
        widened = SlabParameters(*(self.limits + slack).T)
        return np.array(widened._replace(force=[-np.inf, np.inf])).T

    def log_ratios(self, active: list[bool]) -> np.ndarray:
        """The limits (2, 3) of the stiffness ratios' logarithms; collapsed where not `active`."""
        ends = self.ends
        # A ratio is least where the concrete is stiffest.
        ends = ends._replace(concrete_modulus=ends.concrete_modulus[::-1])
        logs = np.log(stiffness_ratios(ends))
        return np.where(active, logs.T, logs.mean(axis=1))

    def positions(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Gear positions along x and y: `count` of them, or one where the range is collapsed."""
        x, y = (np.unique(np.linspace(a, b, count)) for a, b in (self.ends.x, self.ends.y))
        return x, y

    def shift_edges(self, vertical: Axis, heights: np.ndarray) -> np.ndarray:
        """The limits of the gauges' shift, and where one of `heights` enters another layer."""
        low, high = self.ends.gauge_shift
        if high - low < SAME_PLACE or not heights.size:
            return np.array([low])
        crossings = np.unique(np.subtract.outer(vertical.edges[1:-1], heights).round(9))
        return np.array(
            [
                low,
                *crossings[(low + SAME_PLACE < crossings) & (crossings < high - SAME_PLACE)],
                high,
            ]
        )


def chebyshev_nodes(low: float, high: float, tolerance: float) -> np.ndarray:
    """Enough nodes to interpolate a response in the logarithm of a stiffness ratio.

    Its poles are at negative ratios, a distance π from the real axis of the logarithm. That fixes
    the rate of convergence (the Bernstein ellipse).
    """
    half = (high - low) / 2
    if not half:
        return np.array([low])
    count = max(math.ceil(-math.log(tolerance) / math.asinh(math.pi / half)), 2)
    return low + half * (1 + np.polynomial.chebyshev.chebpts1(count))
