"""What a basin says without a back-calculation: its indices, and the surface modulus."""

import numpy as np

from ...datasets.model.units import unit
from .survey import Findings, Survey, both

SURFACE_POISSON = 0.35
_STEPS = (0.0, 0.3, 0.6, 0.9)  # m; sensors at 12-inch steps are near enough to stand for them
_NEAR, _WIDEST_GAP = 0.02, 0.35


def surface_modulus(
    force: np.ndarray, radius: np.ndarray, distance: float, deflection: np.ndarray
) -> np.ndarray:
    """The modulus (Pa) of the half-space that would deflect as much (Boussinesq).

    It is NaN between the centre and two radii from it, where neither formula holds.
    """
    reach = radius / 2 if distance == 0 else np.where(distance >= 2 * radius, distance, np.nan)
    return (1 - SURFACE_POISSON**2) * force / (np.pi * reach * deflection)


def add_indices(survey: Survey, findings: Findings) -> None:
    """The centre deflection, SCI, BDI, BCI and AREA at the reference load, and surface moduli."""
    layouts = survey.layouts()
    for rows, sensors in layouts:
        own, (distances, basins) = Findings(), survey.radial(sensors)
        _add_layout(survey, own, distances, np.where(rows[:, None], basins, np.nan))
        for stem, each in own.quantities.items():
            values = np.where(rows, each.values, findings.quantities.get(stem, each).values)
            findings.add(stem, values, each.unit, each.percentile)
        files = ", ".join(map(str, survey.table["file"][rows].unique())) if layouts[1:] else ""
        findings.notes.extend(f"{files}: {note}" if files else note for note in own.notes)


def _add_layout(
    survey: Survey, findings: Findings, distances: np.ndarray, basins: np.ndarray
) -> None:
    load = survey.design.reference_load
    found = [_deflection_at(step, distances, basins) for step in _STEPS]
    r, d = [each[0] for each in found], [each[1] * load / survey.force for each in found]
    findings.add("d0_normalised", d[0], unit("um"), 85)
    formulas, lacking = [], []
    for inner, name in enumerate(("SCI", "BDI", "BCI")):
        findings.add(name.lower(), d[inner] - d[inner + 1], unit("um"), 85)
        formula = f"{name} = d{1e3 * r[inner]:g} − d{1e3 * r[inner + 1]:g}"
        (formulas if name.lower() in findings.quantities else lacking).append(formula)
    findings.add("area", np.trapezoid(d, r, axis=0) / d[0], unit("mm"))
    if "area" in findings.quantities:
        formulas.append(f"AREA is the area under the basin to {1e3 * r[-1]:g} mm, over d0")
    between = [f"d{1e3 * each[0]:g}" for each in found if each[2]]
    findings.notes.append(
        f"Basin indices are scaled to {both(load, 'kN', 'lbf')}, with no temperature correction."
        + f" With offsets in mm: {'; '.join(formulas)}." * bool(formulas)
        + f" Interpolated between sensors: {', '.join(between)}." * bool(between)
        + f" Left out, for want of a sensor: {'; '.join(lacking)}; AREA." * bool(lacking)
    )

    def modulus(sensor: int) -> np.ndarray:
        return surface_modulus(survey.force, survey.radius, distances[sensor], basins[:, sensor])

    if distances[0] == 0:
        findings.add("surface_modulus_centre", modulus(0), unit("MPa"))
    if distances[-1] > 0:
        findings.add("surface_modulus_outer", modulus(-1), unit("MPa"))
    findings.notes.append(
        f"Surface moduli take a Poisson ratio of {SURFACE_POISSON}. The outer one is at "
        f"{both(distances[-1], 'mm', 'in')}."
    )


def _deflection_at(
    distance: float, distances: np.ndarray, basins: np.ndarray
) -> tuple[float, np.ndarray, bool]:
    """The distance that stands for `distance`, its deflections, and whether it is interpolated."""
    nearest = int(np.abs(distances - distance).argmin())
    if abs(distances[nearest] - distance) <= _NEAR * distance:
        return distances[nearest], basins[:, nearest], False
    outer = int(np.searchsorted(distances, distance))
    if not 0 < outer < len(distances) or distances[outer] - distances[outer - 1] > _WIDEST_GAP:
        return distance, np.full(len(basins), np.nan), False
    share = (distance - distances[outer - 1]) / (distances[outer] - distances[outer - 1])
    return distance, basins[:, outer - 1] ** (1 - share) * basins[:, outer] ** share, True
