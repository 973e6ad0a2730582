"""Each check gives named errors in percent, one for each case. NaN marks a case with no answer."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from .... import fem
from ....fem import axisymmetric
from ....fem.axisymmetric import StressLaw, plan_basin, plan_pulse, plan_wheels, solve, solve_batch
from ....fem.axisymmetric.correction import linear_layers
from ....fem.axisymmetric.law import ATMOSPHERE
from ....fem.axisymmetric.static import UnsettledError
from .pavements import DURATION, OFFSETS, RADIUS, Case, random_cases
from .stepping import stepped_history
from .twins import twin_response

Errors = dict[str, Any]

REFERENCE = Path(__file__).parents[2] / "tests" / "reference" / "stress_dependent.json"
# Under the asphalt, and under the base.
_POINTS = fem.Point(layer=0, share=1), fem.Point(layer=2)


def reference_layers(case: dict[str, Any]) -> list[fem.Layer]:
    """The layers of one case of the reference file."""
    layers = []
    for each in case["layers"]:
        law = StressLaw(each["k1"], each["k2"], each["k3"]) if "k1" in each else None
        layers.append(fem.Layer(each.get("E"), each["nu"], each["h"], each["rho"], stress_law=law))
    return layers


def reference() -> Errors:
    """Against an independent program's answers. It needs the source tree's tests."""
    errors: Errors = {"static deflection": [], "strain": [], "peak deflection": []}
    for case in json.loads(REFERENCE.read_text())["cases"]:
        layers, force, radius = reference_layers(case), case["force"], case["radius"]
        basin = solve(layers, force, plan_basin(radius, case["offsets"])).deflection
        errors["static deflection"].append(_worst(basin, case["static"]))
        points = [_POINTS[0], fem.Point(layer=len(layers) - 1)]
        strains = _critical(solve(layers, force, plan_wheels([fem.Wheel(radius)], points)))[:2]
        errors["strain"].append(_worst(strains, [case["tension"], -case["compression"]]))
        if "peak" in case:
            plan = plan_pulse(radius, case["offsets"], case["duration"])
            peaks = solve(layers, force, plan).deflection
            errors["peak deflection"].append(_worst(peaks, case["peak"]))
    return errors


def linear(count: int = 100) -> Errors:
    """With k2 = k3 = 0, against the layered solvers."""
    static, pulse = plan_basin(RADIUS, OFFSETS), plan_pulse(RADIUS, OFFSETS, DURATION)
    pairs = {
        "static deflection": (static, jax.jit(fem.static_deflection)),
        "peak deflection": (pulse, jax.jit(fem.peak_deflection)),
    }
    errors: Errors = {name: [] for name in pairs}
    for layers, force in random_cases(count, seed=11):
        laws = [each.stress_law and StressLaw(each.stress_law.k1) for each in layers]
        flat = [each._replace(stress_law=law) for each, law in zip(layers, laws, strict=True)]
        moduli = [
            each.stress_law.k1 * ATMOSPHERE if each.stress_law else each.modulus for each in flat
        ]
        for name, (plan, layered) in pairs.items():
            with jax.enable_x64():
                exact = layered(linear_layers(layers, np.array(moduli)), force, plan.layered)
            errors[name].append(_worst(solve(flat, force, plan).deflection, exact))
    return errors


def settling(count: int = 2000) -> Errors:
    """Which random pavements have an answer at all."""
    cases = random_cases(count, seed=12)
    return {
        name: [0.0 if each.settled else np.nan for each in solve_batch(cases, plan)]
        for name, plan in _plans().items()
    }


def refinement(count: int = 100) -> Errors:
    """Against the same solver with twice the spans, Ritz vectors and instants."""
    return _refined(lambda elastic: random_cases(count, seed=13, elastic=elastic))


def seals(count: int = 40) -> Errors:
    """The same under half the load, with only a seal of 5 to 25 mm on the gravel."""

    def sealed(elastic: bool) -> list[Case]:
        pairs = zip(random_cases(count, 17, elastic), np.linspace(0.005, 0.025, count), strict=True)
        return [
            ([top._replace(thickness=h), *rest], force / 2) for ((top, *rest), force), h in pairs
        ]

    return _refined(sealed)


def _refined(draw: Callable[[bool], list[Case]]) -> Errors:
    plans, errors = (_plans(), _plans(refine=2)), {}
    for name in plans[0]:
        # Standing loads are for elastic asphalt: a viscoelastic one would have relaxed.
        cases = draw(name != "pulse")
        pairs = list(zip(*(solve_batch(cases, each[name]) for each in plans), strict=True))
        if name == "wheel":
            errors["strain"] = [_worst(_critical(a)[:2], _critical(b)[:2]) for a, b in pairs]
            errors["stress"] = [_worst(_critical(a)[2:], _critical(b)[2:]) for a, b in pairs]
        else:
            errors[name] = [_worst(a.deflection, b.deflection) for a, b in pairs]
    return errors


def stepping(count: int = 60) -> Errors:
    """Against true time stepping. Soils are undamped, which is the hardest case."""
    plan = plan_pulse(RADIUS, OFFSETS, DURATION)
    errors: Errors = {"peak deflection": [], "history during the pulse": [], "whole history": []}
    for layers, force in random_cases(count, seed=14):
        asphalt, *soils = (each._replace(damping=0.0) for each in layers)
        if isinstance(asphalt.rheology, fem.MasterCurve):
            asphalt = asphalt._replace(modulus=4e9, rheology=None)
        try:
            with np.errstate(all="ignore"):
                stepped = stepped_history([asphalt, *soils], force, plan, OFFSETS)
        except UnsettledError:
            stepped = np.full((len(OFFSETS), len(plan.time)), np.nan)
        solution, peaks = solve([asphalt, *soils], force, plan), stepped.max(axis=1)
        gap = 100 * abs(solution.history - stepped) / peaks[:, None]
        errors["peak deflection"].append(_worst(solution.deflection, peaks))
        errors["history during the pulse"].append(gap[:, plan.time <= DURATION].max())
        errors["whole history"].append(gap.max())
    return errors


def twins(count: int = 16) -> Errors:
    """Two wheels of 25 kN, 0.34 m apart, against three dimensions: under one and between them."""
    wheel, force = fem.Wheel(0.11, y=0.17), 25e3
    levels = fem.Point(), *_POINTS
    points = [level._replace(y=y) for level in levels for y in (wheel.y, 0.0)]
    plan = plan_wheels([wheel, wheel._replace(y=-wheel.y)], points)
    errors: Errors = {"deflection": [], "asphalt tension": [], "compression under the base": []}
    for layers, _ in random_cases(count, seed=15, elastic=True):
        solution: Any = solve(layers, force, plan)
        ours = np.column_stack([solution.deflection, solution.response.strain[:, :3:2]])
        exact = twin_response(layers, solution.effective_moduli, wheel, force, points)
        for index, each in enumerate(errors.values()):
            pair = slice(2 * index, 2 * index + 2)
            each.append(_worst(ours[pair, index], exact[pair, index]))
    return errors


def smoothness(count: int = 40) -> Errors:
    """How ∂ln(deflection)/∂ln(parameter) differs, times 100, between steps of 1e-5 and 1e-3."""
    errors: Errors = {}
    for name in ("basin", "pulse"):
        plan, errors[name] = _plans()[name], []
        for case in random_cases(count, seed=16, elastic=name != "pulse"):
            small, large = (_sensitivities(case, plan, step) for step in (1e-5, 1e-3))
            errors[name].append(100 * abs(small - large).max())
    return errors


def _sensitivities(case: Case, plan: Any, step: float) -> np.ndarray:
    """To the thicknesses of the asphalt and the base, and to the base's k1 and k2."""
    (asphalt, base, *rest), force = case
    law: Any = base.stress_law
    pavements = [
        [asphalt, base],
        [asphalt._replace(thickness=asphalt.thickness * (1 + step)), base],
        [asphalt, base._replace(thickness=base.thickness * (1 + step))],
        [asphalt, base._replace(stress_law=law._replace(k1=law.k1 * (1 + step)))],
        [asphalt, base._replace(stress_law=law._replace(k2=law.k2 * (1 + step)))],
    ]
    start, *moved = (solve([*each, *rest], force, plan).deflection for each in pavements)
    return (np.array(moved) - start) / _scale(start) / step


def _plans(refine: float = 1.0) -> dict[str, Any]:
    return {
        "basin": plan_basin(RADIUS, OFFSETS, refine=refine),
        "pulse": plan_pulse(RADIUS, OFFSETS, DURATION, refine=refine),
        "wheel": plan_wheels([fem.Wheel(RADIUS)], _POINTS, refine=refine),
    }


def _critical(solution: axisymmetric.Solution) -> np.ndarray:
    """Strain along x at the first point and along z at the second, then those stresses."""
    response: Any = solution.response
    return np.concatenate([each[[0, 1], [0, 2]] for each in (response.strain, response.stress)])


def _scale(readings: Any) -> np.ndarray:
    """Their sizes, but at least 2% of the largest: over rock a basin passes through zero."""
    return np.maximum(np.abs(readings), 0.02 * np.abs(readings).max())


def _worst(ours: Any, exact: Any) -> float:
    exact = np.asarray(exact)
    return 100 * float((abs(ours - exact) / _scale(exact)).max())
