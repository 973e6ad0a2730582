"""The stress-dependent finite elements, beside PyGRT's linear basin."""

from typing import Any

from ... import fem
from ...fem.axisymmetric import StressLaw, plan_basin, plan_pulse, plan_wheels, solve_batch
from ..validation.axisymmetric.pavements import DURATION, OFFSETS, RADIUS, Case, random_cases
from . import peers
from .timing import Timing, cpu_seconds

_CASES = 100


def run() -> list[Timing]:
    """CPU time per case in a batch, at default settings."""
    # PyGRT takes the linear pavement, undamped. Ours has the same layers, with laws.
    linear = [
        fem.Layer(3500e6, 0.35, 0.3, 2350),
        fem.Layer(350e6, 0.40, 0.4, 2100),
        fem.Layer(100e6, 0.45, None, 1900),
    ]
    laws = None, StressLaw(1500, 0.5, -0.1), StressLaw(1000, 0.1, -2.0)
    road = [layer._replace(stress_law=law) for layer, law in zip(linear, laws, strict=True)]
    pygrt, pulse = peers.pygrt_seconds(linear), plan_pulse(RADIUS, OFFSETS, DURATION)
    varied, elastic = random_cases(_CASES, seed=0), random_cases(_CASES, seed=0, elastic=True)
    points = [fem.Point(layer=0, share=1), fem.Point(layer=2)]
    return [
        Timing(
            "Dynamic basin, 3 layers", _per_case([(road, 40e3)] * _CASES, pulse), "PyGRT", pygrt
        ),
        Timing(
            "Dynamic basin, random roads",
            _per_case(varied, pulse),
            "PyGRT",
            pygrt,
            "3 or 4 layers, damped, half of them viscoelastic",
        ),
        Timing("Static basin, random roads", _per_case(elastic, plan_basin(RADIUS, OFFSETS))),
        Timing(
            "Strains under one wheel, random roads",
            _per_case(elastic, plan_wheels([fem.Wheel(RADIUS)], points)),
        ),
    ]


def _per_case(cases: list[Case], plan: Any) -> float:
    # In this process, since its clock does not count a worker's time.
    return cpu_seconds(lambda: list(solve_batch(cases, plan, workers=1))) / len(cases)
