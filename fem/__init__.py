"""Physics only: materials, loads, and the layered and slab solvers, as plain JAX functions.

Each solver is written for one pavement, in SI. Use `vmap`, `grad` and `jit` on it, all inside
`with jax.enable_x64():`.
"""

from .layered.dynamic import DynamicPlan, deflection_history, peak_deflection, plan_dynamic
from .layered.static import StaticPlan, plan_static, static_deflection
from .layered.stresses import Point, Response, ResponsePlan, Wheel, plan_response, static_response
from .layers import Layer
from .viscoelastic import MasterCurve, Prony

__all__ = [
    "DynamicPlan",
    "Layer",
    "MasterCurve",
    "Point",
    "Prony",
    "Response",
    "ResponsePlan",
    "StaticPlan",
    "Wheel",
    "deflection_history",
    "peak_deflection",
    "plan_dynamic",
    "plan_response",
    "plan_static",
    "static_deflection",
    "static_response",
]
