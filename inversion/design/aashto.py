"""Subgrade modulus and effective structural number (AASHTO 1993), in SI."""

from typing import Any

import numpy as np

from ...datasets.model.units import NUMBER, unit
from .survey import Findings, Survey, both

TEMPERATURE = 20.0  # °C, to which the method wants the centre deflection corrected
OVERLAY_COEFFICIENT = 0.44  # of structural number, for an inch of new asphalt
_INCH, _PSI = unit("in").size, unit("psi").size


def resilient_modulus(force: Any, distance: Any, deflection: Any) -> Any:
    """Mr (Pa), from a `deflection` far enough from the load to be the subgrade's alone."""
    return 0.24 * force / (deflection * distance)


def pavement_modulus(force: Any, radius: Any, depth: Any, subgrade: Any, centre: Any) -> Any:
    """Ep (Pa), the one modulus of everything above the subgrade that gives the `centre` deflection.

    The Guide's equation is solved for x = ln(Ep/Mr), by Newton's method on its logarithm.
    """
    target = centre * subgrade * np.pi * radius / (1.5 * force)
    slender = (depth / radius) ** 2
    within = 1 - 1 / np.sqrt(1 + slender)
    x = np.zeros_like(target)
    for _ in range(8):
        spread = slender * np.exp(2 * x / 3)
        soil, pavement = 1 / np.sqrt(1 + spread), within * np.exp(-x)
        slope = (soil * spread / (3 + 3 * spread) + pavement) / (soil + pavement)
        x = x + np.clip(np.log((soil + pavement) / target) / slope, -3, 3)
    return subgrade * np.exp(x)


def structural_number(depth: Any, modulus: Any) -> Any:
    """SNeff of a pavement `depth` (m) thick, of `modulus` Ep (Pa)."""
    return 0.0045 * depth / _INCH * np.cbrt(modulus / _PSI)


def add_aashto(survey: Survey, findings: Findings, correction: np.ndarray | None) -> None:
    """Mr, Ep and SNeff. `correction` takes each centre deflection to `TEMPERATURE`."""
    distances, basins = survey.radial()
    if distances[0] > 0 or not survey.subgrade:
        findings.notes.append(
            "AASHTO 1993 is left out: it needs a sensor at the centre, and a layer on the subgrade."
        )
        return
    force, radius, centre = survey.force, survey.radius, basins[:, 0]
    depth, design = survey.depth_of(survey.subgrade), survey.design
    subgrade, offset = np.full((2, len(force)), np.nan)
    # The sensor has to clear the stress bulb at both temperatures.
    least = centre if correction is None else centre * np.fmin(correction, 1)
    for distance, deflection in zip(distances[1:], basins.T[1:], strict=True):
        rows = np.flatnonzero(np.isnan(subgrade) & (distance >= 2 * radius))
        trial = resilient_modulus(force[rows], distance, deflection[rows])
        above = pavement_modulus(force[rows], radius[rows], depth[rows], trial, least[rows])
        clear = distance >= 0.7 * np.hypot(radius[rows], depth[rows] * np.cbrt(above / trial))
        subgrade[rows[clear]], offset[rows[clear]] = trial[clear], distance

    findings.add("aashto_mr", subgrade, unit("MPa"))
    findings.add("aashto_mr_offset", offset, unit("mm"), None)
    findings.add("aashto_mr_design", design.subgrade_factor * subgrade, unit("MPa"))
    for kind, factor in (("", 1.0), ("_corrected", correction)):
        if factor is not None:
            above = pavement_modulus(force, radius, depth, subgrade, factor * centre)
            number = structural_number(depth, above)
            findings.add(f"aashto_ep{kind}", above, unit("MPa"), None)
            findings.add(f"aashto_sneff{kind}", number, NUMBER)
            if design.required_structural_number:
                lacking = np.maximum(design.required_structural_number - number, 0)
                overlay = lacking / OVERLAY_COEFFICIENT * _INCH
                findings.add(f"aashto_overlay{kind}", overlay, unit("mm"), 85)

    short = np.count_nonzero(survey.used & np.isnan(subgrade))
    on_rock = survey.layers[-1].thickness is not None or survey.roles[-1] == "rock"
    on_rock |= bool(np.isfinite(survey.numbers("rock_depth_m")).any())
    findings.notes.append(
        "AASHTO 1993 takes Mr from the nearest sensor beyond 0.7 times the radius of the stress "
        f"bulb. The design Mr is {design.subgrade_factor:g} times that."
        + " Ep and SNeff are at the test's temperature, where the Guide wants 20 °C (68 °F)."
        * (correction is None)
        + f" The corrected Ep and SNeff have d0 taken to {both(TEMPERATURE, 'C', 'F')} by the "
        "layered solver."
        * (correction is not None)
        + f" {short:,} drops have no sound sensor at the centre and that far out, and are blank."
        * bool(short)
        + " The method knows nothing of rock, over which its Mr is too high." * on_rock
    )
