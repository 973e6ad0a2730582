"""Subgrade modulus and effective structural number (AASHTO 1993), in SI."""

from typing import Any

import numpy as np

from ...datasets.model.units import NUMBER, unit
from .findings import HIGH, DesignValue, Findings, both
from .fitted_road import FittedRoad

TEMPERATURE = 20.0  # °C, to which the method wants the centre deflection corrected
OVERLAY_COEFFICIENT = 0.44  # of structural number, for an inch of new asphalt
_INCH, _PSI = unit("in").size, unit("psi").size
_BULB_SHARE = 0.7  # of the stress bulb's radius, which the sensor for Mr must clear
_NEWTON_STEPS, _LONGEST_STEP = 8, 3

_TOPIC = "AASHTO 1993"
MR = DesignValue("aashto_mr", unit("MPa"), topic=_TOPIC, label="Mr")
MR_OFFSET = DesignValue("aashto_mr_offset", unit("mm"), None)
DESIGN_MR = DesignValue("aashto_mr_design", unit("MPa"), topic=_TOPIC, label="Design Mr")
EP = DesignValue("aashto_ep", unit("MPa"), None)
SN_EFFECTIVE = DesignValue("aashto_sneff", NUMBER, topic=_TOPIC, label="SNeff", plotted=True)
OVERLAY = DesignValue("aashto_overlay", unit("mm"), HIGH, topic=_TOPIC, label="Overlay")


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
    for _ in range(_NEWTON_STEPS):
        spread = slender * np.exp(2 * x / 3)
        soil, pavement = 1 / np.sqrt(1 + spread), within * np.exp(-x)
        slope = (soil * spread / (3 + 3 * spread) + pavement) / (soil + pavement)
        x = x + np.clip(np.log((soil + pavement) / target) / slope, -_LONGEST_STEP, _LONGEST_STEP)
    return subgrade * np.exp(x)


def structural_number(depth: Any, modulus: Any) -> Any:
    """SNeff of a pavement `depth` (m) thick, of `modulus` Ep (Pa)."""
    return 0.0045 * depth / _INCH * np.cbrt(modulus / _PSI)


def add_aashto(road: FittedRoad, findings: Findings, correction: np.ndarray | None) -> None:
    """Mr, Ep and SNeff. `correction` takes each centre deflection to `TEMPERATURE`."""
    if road.rigid_plate:
        findings.note("AASHTO 1993 is left out: its equations are for a flexible plate.")
        return
    distances, basins = road.radial()
    if distances[0] > 0 or not road.subgrade:
        findings.note(
            "AASHTO 1993 is left out: it needs a sensor at the centre, and a layer on the subgrade."
        )
        return
    force, radius, centre = road.force, road.radius, basins[:, 0]
    depth, design = road.depth_of(road.subgrade), road.design
    subgrade, offset = np.full((2, len(force)), np.nan)
    # The sensor has to clear the stress bulb at both temperatures.
    least = centre if correction is None else centre * np.fmin(correction, 1)
    for distance, deflection in zip(distances[1:], basins.T[1:], strict=True):
        rows = np.flatnonzero(np.isnan(subgrade) & (distance >= 2 * radius))
        trial = resilient_modulus(force[rows], distance, deflection[rows])
        above = pavement_modulus(force[rows], radius[rows], depth[rows], trial, least[rows])
        bulb = np.hypot(radius[rows], depth[rows] * np.cbrt(above / trial))
        clear = distance >= _BULB_SHARE * bulb
        subgrade[rows[clear]], offset[rows[clear]] = trial[clear], distance

    findings.add(MR, subgrade)
    findings.add(MR_OFFSET, offset)
    findings.add(DESIGN_MR, design.subgrade_factor * subgrade)
    centres = {False: centre} if correction is None else {False: centre, True: correction * centre}
    for corrected, deflection in centres.items():
        above = pavement_modulus(force, radius, depth, subgrade, deflection)
        number = structural_number(depth, above)
        findings.add(EP, above, corrected)
        findings.add(SN_EFFECTIVE, number, corrected)
        if design.required_structural_number:
            lacking = np.maximum(design.required_structural_number - number, 0)
            findings.add(OVERLAY, lacking / OVERLAY_COEFFICIENT * _INCH, corrected)
    _explain(road, findings, subgrade, correction is not None)


def _explain(road: FittedRoad, findings: Findings, subgrade: np.ndarray, corrected: bool) -> None:
    said = [
        f"AASHTO 1993 takes Mr from the nearest sensor beyond {_BULB_SHARE} times the radius of "
        f"the stress bulb. The design Mr is {road.design.subgrade_factor:g} times that."
    ]
    wanted = both(TEMPERATURE, "C", "F")
    if corrected:
        said.append(f"The corrected Ep and SNeff have d0 taken to {wanted} by the layered solver.")
    else:
        said.append(f"Ep and SNeff are at the test's temperature, where the Guide wants {wanted}.")
    if short := np.count_nonzero(road.used & np.isnan(subgrade)):
        said.append(
            f"{short:,} drops have no sound sensor at the centre and that far out, and are blank."
        )
    if road.on_rock:
        said.append("The method knows nothing of rock, over which its Mr is too high.")
    findings.note(*said)
