"""What a basin says without a back-calculation: its indices, and the surface modulus."""

from typing import NamedTuple

import numpy as np

from ...datasets.model.units import unit
from .findings import HIGH, DesignValue, Findings, both
from .fitted_road import FittedRoad

SURFACE_POISSON = 0.35
_STEPS = (0.0, 0.3, 0.6, 0.9)  # m; sensors at 12-inch steps are near enough to stand for them
_NEAR = 0.02  # the share of a step by which a sensor may miss it
_WIDEST_GAP = 0.35  # m, between sensors that are interpolated

TOPIC = "Basin indices"
CENTRE = DesignValue("d0_normalised", unit("um"), HIGH, topic=TOPIC, label="d0", plotted=True)
# The differences between neighbouring steps, from the centre outward.
DIFFERENCES = [
    DesignValue(name.lower(), unit("um"), HIGH, topic=TOPIC, label=name)
    for name in ("SCI", "BDI", "BCI")
]
AREA = DesignValue("area", unit("mm"), topic=TOPIC, label="AREA")
CENTRE_MODULUS, OUTER_MODULUS = (
    DesignValue(f"surface_modulus_{at}", unit("MPa"), topic=TOPIC, label=f"Surface modulus, {at}")
    for at in ("centre", "outer")
)


class _Step(NamedTuple):
    """The `distance` (m) that stands for one of the steps, and its `deflection` in each row."""

    distance: float
    deflection: np.ndarray
    interpolated: bool = False


def surface_modulus(
    force: np.ndarray,
    radius: np.ndarray,
    distance: float,
    deflection: np.ndarray,
    rigid_plate: bool = False,
) -> np.ndarray:
    """The modulus (Pa) of the half-space that would deflect as much (Boussinesq).

    It is NaN between the centre and two radii from it, where neither formula holds.
    """
    centre = radius * (2 / np.pi if rigid_plate else 1 / 2)
    reach = centre if distance == 0 else np.where(distance >= 2 * radius, distance, np.nan)
    return (1 - SURFACE_POISSON**2) * force / (np.pi * reach * deflection)


def add_indices(road: FittedRoad, findings: Findings) -> None:
    """The centre deflection, SCI, BDI, BCI and AREA at the reference load, and surface moduli."""
    layouts = road.layouts()
    for rows, sensors in layouts:
        own, (distances, basins) = Findings(), road.radial(sensors)
        _add_layout(road, own, distances, np.where(rows[:, None], basins, np.nan))
        for kind, values in own.values.items():
            findings.add(kind, np.where(rows, values, findings.values.get(kind, values)))
        preface = []
        if len(layouts) > 1:
            preface = [", ".join(map(str, road.survey.carried["file"][rows].unique())) + ":"]
        for notice in own.notices:
            findings.note(*preface, notice.words)


def _add_layout(
    road: FittedRoad, findings: Findings, distances: np.ndarray, basins: np.ndarray
) -> None:
    load = road.design.reference_load
    steps = [_deflection_at(step, distances, basins) for step in _STEPS]
    names = [f"d{1e3 * step.distance:g}" for step in steps]
    scaled = [step.deflection * load / road.force for step in steps]
    findings.add(CENTRE, scaled[0])
    formulas, lacking = [], []
    for inner, kind in enumerate(DIFFERENCES):
        findings.add(kind, scaled[inner] - scaled[inner + 1])
        formula = f"{kind.label} = {names[inner]} − {names[inner + 1]}"
        (formulas if kind in findings.values else lacking).append(formula)
    reach = [step.distance for step in steps]
    findings.add(AREA, np.trapezoid(scaled, reach, axis=0) / scaled[0])
    if AREA in findings.values:
        formulas.append(f"AREA is the area under the basin to {1e3 * reach[-1]:g} mm, over d0")

    said = [
        f"Basin indices are scaled to {both(load, 'kN', 'lbf')}, with no temperature correction."
    ]
    if formulas:
        said.append(f"With offsets in mm: {'; '.join(formulas)}.")
    if between := [name for name, step in zip(names, steps, strict=True) if step.interpolated]:
        said.append(f"Interpolated between sensors: {', '.join(between)}.")
    if lacking:
        said.append(f"Left out, for want of a sensor: {'; '.join(lacking)}; AREA.")
    findings.note(*said)

    def modulus(sensor: int) -> np.ndarray:
        return surface_modulus(
            road.force, road.radius, distances[sensor], basins[:, sensor], road.rigid_plate
        )

    if distances[0] == 0:
        findings.add(CENTRE_MODULUS, modulus(0))
    if distances[-1] > 0:
        findings.add(OUTER_MODULUS, modulus(-1))
    plate = " and a rigid plate" if road.rigid_plate else ""
    said = [f"Surface moduli take a Poisson ratio of {SURFACE_POISSON}{plate}."]
    if distances[-1] > 0:
        said.append(f"The outer one is at {both(distances[-1], 'mm', 'in')}.")
    findings.note(*said)


def _deflection_at(distance: float, distances: np.ndarray, basins: np.ndarray) -> _Step:
    nearest = int(np.abs(distances - distance).argmin())
    if abs(distances[nearest] - distance) <= _NEAR * distance:
        return _Step(distances[nearest], basins[:, nearest])
    outer = int(np.searchsorted(distances, distance))
    if not 0 < outer < len(distances) or distances[outer] - distances[outer - 1] > _WIDEST_GAP:
        return _Step(distance, np.full(len(basins), np.nan))
    share = (distance - distances[outer - 1]) / (distances[outer] - distances[outer - 1])
    return _Step(distance, basins[:, outer - 1] ** (1 - share) * basins[:, outer] ** share, True)
