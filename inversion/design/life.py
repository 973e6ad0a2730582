"""Remaining life of an asphalt pavement, by the Asphalt Institute's two criteria (MS-1)."""

from typing import Any

import numpy as np

from ...datasets.model.notices import Code, Severity
from ...datasets.model.units import Unit, unit
from .findings import HIGH, DesignValue, Findings, both
from .fitted_road import FittedRoad
from .response import Critical

MILLION_AXLES = Unit("msa", "number", 1e6)
YEARS = Unit("years", "number")
NO_STRAINS = Code(
    "no design strains",
    Severity.FLAG,
    "The stress-dependent moduli did not settle under the design wheels, so lives are blank.",
)

TENSION, COMPRESSION = (
    DesignValue(stem, unit("ue"), HIGH, topic="Critical strains", label=label, from_fit=True)
    for stem, label in [
        ("asphalt_tension", "Asphalt tension"),
        ("subgrade_compression", "Subgrade compression"),
    ]
)
FATIGUE_LIFE = DesignValue("fatigue_life", MILLION_AXLES, from_fit=True)
RUTTING_LIFE = DesignValue("rutting_life", MILLION_AXLES, from_fit=True)
REMAINING_LIFE = DesignValue(
    "remaining_life",
    MILLION_AXLES,
    topic="Remaining life",
    label="Remaining life",
    plotted=True,
    logarithmic=True,
    from_fit=True,
)
REMAINING_TIME = DesignValue(
    "remaining_time", YEARS, topic="Remaining life", label="Remaining time", from_fit=True
)


def fatigue_life(tension: Any, modulus: Any) -> Any:
    """Load repetitions until asphalt of `modulus` (Pa) cracks, from the strain at its bottom."""
    return 0.0796 * tension**-3.291 * unit("psi").from_si(modulus) ** -0.854


def rutting_life(compression: Any) -> Any:
    """Load repetitions until the subgrade ruts, from the vertical strain on its top."""
    return 1.365e-9 * compression**-4.477


def add_life(
    road: FittedRoad, findings: Findings, strains: Critical, moduli: np.ndarray, corrected: bool
) -> None:
    """Critical strains and lives for (layer, row) `moduli`, as tested or `corrected`."""
    design = road.design
    rutting = rutting_life(np.where(strains.compression > 0, strains.compression, np.nan))
    lowest = np.full_like(rutting, np.nan)  # the modulus of the lowest asphalt that a row has
    for place in road.having("asphalt"):
        lowest = np.where(road.present[place], moduli[place], lowest)
    fatigue = fatigue_life(np.where(strains.tension > 0, strains.tension, np.nan), lowest)
    remaining = np.maximum(np.fmin(fatigue, rutting) - design.past_traffic, 0)
    findings.add(TENSION, np.where(np.isnan(lowest), np.nan, strains.tension), corrected)
    if road.stress_dependent:
        # A corrected row is also blank for want of a temperature, which is explained elsewhere.
        linear = [place for place, each in enumerate(road.strata) if not each.stress_dependent]
        posed = road.used & np.isfinite(moduli[linear]).all(axis=0)
        subject = "corrected" if corrected else ""
        findings.notices.add(
            NO_STRAINS, subject=subject, rows=posed & np.isnan(strains.compression)
        )
    findings.add(COMPRESSION, strains.compression, corrected)
    findings.add(FATIGUE_LIFE, fatigue, corrected)
    findings.add(RUTTING_LIFE, rutting, corrected)
    findings.add(REMAINING_LIFE, remaining, corrected)
    if design.traffic_per_year:
        findings.add(REMAINING_TIME, remaining / design.traffic_per_year, corrected)


def explain_life(road: FittedRoad, findings: Findings, strains: Critical) -> None:
    """Note what the strains and lives rest on."""
    design, traffic = road.design, road.design.traffic_per_year
    unbound = "Unbound layers keep their fitted moduli."
    if road.stress_dependent:
        unbound = "They are by finite elements, with the fitted stress laws under that load."
        if design.wheel_spacing:
            unbound += " Each wheel has the moduli that arise with its twin smeared into a ring."
    twin = f"two wheels {both(design.wheel_spacing, 'mm', 'in')} apart, each"
    findings.note(
        f"Critical strains are static, under {twin if design.wheel_spacing else 'one wheel'} of "
        f"{both(design.wheel_force, 'kN', 'lbf')} on a radius of "
        f"{both(design.wheel_radius, 'mm', 'in')}. The subgrade's is on top of the layer named "
        f"{road.strata[road.subgrade].name}. {unbound}"
    )
    years = "For years, give traffic_per_year under [design]."
    findings.note(
        "Lives are in millions of passes of that load (msa), by the Asphalt Institute's criteria. "
        "They cover load alone, so one of many decades says only that load will not end it. "
        f"The remaining life is the shorter one, less {design.past_traffic:,.0f} past passes.",
        f"Years are at {traffic:,.0f} passes a year." if traffic else years,
    )
    paved = road.used & road.present[road.having("asphalt")].any(axis=0)
    if not road.having("asphalt"):
        findings.note(
            "No layer is known to be asphalt, so there is no temperature correction or fatigue "
            'life. If one is, give it material = "asphalt".'
        )
    elif pressed := np.count_nonzero(paved & (strains.tension <= 0)):
        findings.note(
            f"In {pressed:,} drops the bottom of the asphalt is not in tension, so it has no "
            "fatigue life and rutting alone decides."
        )
    if road.having("cemented"):
        findings.note(
            "The lives do not cover cracking of the cemented layer, which may come first."
        )
