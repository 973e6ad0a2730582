"""Axisymmetric finite elements, for layers whose modulus depends on the stress.

Make a plan once, and `solve` any pavement with it. The finite elements find how the pavement
differs from a linear one, and the layered solver supplies that one exactly.

>>> from pavinv.fem import Layer
>>> clay = Layer(None, 0.4, density=1900, stress_law=StressLaw(k1=800, k2=0.1, k3=-2.5))
>>> plan = plan_basin(radius=0.15, offsets=[0, 0.3, 0.9])
>>> light, heavy = (solve([Layer(3e9, 0.35, 0.15), clay], force, plan) for force in (30e3, 60e3))
>>> heavy.settled, bool(heavy.deflection[0] > 2 * light.deflection[0])
(True, True)
"""

from ..layers import StressLaw
from .basins import BasinPlan, PulsePlan, SineSquared, plan_basin, plan_pulse
from .correction import Solution
from .solver import solve, solve_batch
from .wheels import WheelPlan, plan_wheels

__all__ = [
    "BasinPlan",
    "PulsePlan",
    "SineSquared",
    "Solution",
    "StressLaw",
    "WheelPlan",
    "plan_basin",
    "plan_pulse",
    "plan_wheels",
    "solve",
    "solve_batch",
]
