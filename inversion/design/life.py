"""Remaining life of an asphalt pavement, by the Asphalt Institute's two criteria (MS-1)."""

from typing import Any

import numpy as np

from ...datasets.model.units import Unit, unit
from .response import Critical
from .survey import Findings, Survey, both

MILLION_AXLES = Unit("msa", "number", 1e6)
YEARS = Unit("years", "number")


def fatigue_life(tension: Any, modulus: Any) -> Any:
    """Load repetitions until asphalt of `modulus` (Pa) cracks, from the strain at its bottom."""
    return 0.0796 * tension**-3.291 * unit("psi").from_si(modulus) ** -0.854


def rutting_life(compression: Any) -> Any:
    """Load repetitions until the subgrade ruts, from the vertical strain on its top."""
    return 1.365e-9 * compression**-4.477


def add_life(
    survey: Survey, findings: Findings, strains: Critical, moduli: np.ndarray, kind: str
) -> None:
    """Critical strains and lives for (layer, row) `moduli`. `kind` ends each name."""
    design, asphalt = survey.design, max(survey.having("asphalt"), default=None)
    rutting = rutting_life(np.where(strains.compression > 0, strains.compression, np.nan))
    fatigue = np.full_like(rutting, np.nan)
    if asphalt is not None:
        tension = np.where(strains.tension > 0, strains.tension, np.nan)
        fatigue = fatigue_life(tension, moduli[asphalt])
        findings.add(f"asphalt_tension{kind}", strains.tension, unit("ue"), 85)
    findings.add(f"subgrade_compression{kind}", strains.compression, unit("ue"), 85)
    findings.add(f"fatigue_life{kind}", fatigue, MILLION_AXLES)
    findings.add(f"rutting_life{kind}", rutting, MILLION_AXLES)
    remaining = np.maximum(np.fmin(fatigue, rutting) - design.past_traffic, 0)
    findings.add(f"remaining_life{kind}", remaining, MILLION_AXLES)
    if design.traffic_per_year:
        findings.add(f"remaining_time{kind}", remaining / design.traffic_per_year, YEARS)


def explain_life(survey: Survey, strains: Critical) -> list[str]:
    """What the strains and lives rest on."""
    design, traffic = survey.design, survey.design.traffic_per_year
    twin = f"two wheels {both(design.wheel_spacing, 'mm', 'in')} apart, each"
    notes = [
        f"Critical strains are static, under {twin if design.wheel_spacing else 'one wheel'} of "
        f"{both(design.wheel_force, 'kN', 'lbf')} on a radius of "
        f"{both(design.wheel_radius, 'mm', 'in')}. The subgrade's is on top of the layer named "
        f"{survey.names[survey.subgrade]}. Unbound layers keep their fitted moduli.",
        "Lives are in millions of passes of that load (msa), by the Asphalt Institute's criteria. "
        "They cover load alone, so one of many decades says only that load will not end it. "
        f"The remaining life is the shorter one, less {design.past_traffic:,.0f} past passes. "
        + (
            f"Years are at {traffic:,.0f} passes a year."
            if traffic
            else "For years, give traffic_per_year under [design]."
        ),
    ]
    if not survey.having("asphalt"):
        notes.append(
            "No layer is known to be asphalt, so there is no temperature correction or fatigue "
            'life. If one is, give it material = "asphalt".'
        )
    elif pressed := np.count_nonzero(survey.used & (strains.tension <= 0)):
        notes.append(
            f"In {pressed:,} drops the bottom of the asphalt is not in tension, so it has no "
            "fatigue life and rutting alone decides."
        )
    if survey.having("cemented"):
        notes.append("The lives do not cover cracking of the cemented layer, which may come first.")
    return notes
