"""Plausibility checks on a survey's typical values. Each gives a question for the user, or None."""

from dataclasses import dataclass

import numpy as np

from ...errors import option
from ...model.units import Unit, unit
from ..channels import Channel
from ..options import ReadOptions

USUAL_RADIUS = 0.15  # m
# The radii (m) that are believed of a file, and of the user.
_FILE_RADII, _GIVEN_RADII = (0.04, 0.5), (0.005, 2.0)
# A unit that the user gives is questioned only if the result is this much further out.
_GIVEN_UNIT_SLACK = 5
# No pavement deflects less at the centre than this (m/N), which is 0.25 µm per kN.
_LEAST_COMPLIANCE = 0.25e-9


@dataclass(frozen=True)
class Expectation:
    """The range (SI) of a survey's median value, and the `option` that sets its unit.

    Outside `believable` the unit is questioned. Those `units` that give a `usual` value are named.
    """

    what: str
    option: str
    believable: tuple[float, float]
    usual: tuple[float, float]
    units: str


LOAD = Expectation("load", "load_unit", (500, 400e3), (20e3, 250e3), "kN kPa lbf kip N psi kgf MPa")
DEFLECTION = Expectation(
    "largest deflection", "deflection_unit", (3e-6, 6e-3), (40e-6, 3e-3), "um mil 0.01mm mm in m"
)
STATION_STEP = Expectation("step between stations", "station_unit", (0, 5e3), (0, 1e3), "m ft")

# A column of loads is a trace if it is this long, and this share of it is at rest.
_TRACE_SAMPLES, _TRACE_AT_REST = 30, 0.2
# As shares of its peak: what counts as rest, its largest step, and its last value.
_REST_LEVEL, _LARGEST_STEP, _LAST_LEVEL = 0.02, 0.25, 0.1


def si_factor(found: Unit, radius: float | np.ndarray) -> float | np.ndarray:
    """What turns numbers in a unit into SI, with a pressure acting on the whole plate."""
    return found.size * (np.pi * radius**2 if found.dimension == "pressure" else 1)


def give_unit(channel: Channel, example: str) -> str:
    """How to give a channel its unit, for those that have no option of their own."""
    renaming = option("columns", {channel.name: f"{channel.stem} ({example})"})
    return f"Give its unit in its name, or as in {renaming}."


def check_unit(
    expected: Expectation,
    written: float,
    found: Unit | None,
    options: ReadOptions,
    radius: float = USUAL_RADIUS,
) -> str | None:
    """Question a typical `written` value that has no unit, or an unbelievable one."""

    def value(candidate: Unit) -> float:
        return float(written * si_factor(candidate, radius if radius > 0 else USUAL_RADIUS))

    least, most = expected.believable
    slack = _GIVEN_UNIT_SLACK if getattr(options, expected.option) else 1
    if found is not None and not outside(value(found), least / slack, most * slack):
        return None
    least, most = expected.usual
    fitting = [symbol for symbol in expected.units.split() if least <= value(unit(symbol)) <= most]
    mend = f"Give {option(expected.option)}"
    if fitting:
        mend += f" ({' or '.join(fitting)} would fit)"
    if found is None:
        return f"The {expected.what}, typically {written:.4g}, has no unit. {mend}."
    return f"A typical {expected.what} of {written:.4g} {found.label} is not believable. {mend}."


def check_stiffness(deflection: float, load: float, options: ReadOptions) -> str | None:
    """Mils read as microns pass for a `deflection` (m), but not under its `load` (N)."""
    too_stiff = deflection / load < _LEAST_COMPLIANCE
    if options.deflection_unit or not too_stiff:
        return None
    return (
        f"A centre deflection of {deflection * 1e6:.3g} µm under {load / 1e3:.3g} kN is too small "
        f"for a pavement. Give {option('deflection_unit')} (mil or 0.01mm would fit), "
        "or um to confirm it."
    )


def check_not_a_trace(loads: np.ndarray) -> str | None:
    """Loads that swell smoothly from nothing and die away are a trace, not a series of drops."""
    loads = np.abs(loads[np.isfinite(loads)])
    if len(loads) < _TRACE_SAMPLES or not loads.any():
        return None
    shares = loads / loads.max()
    rests = np.mean(shares < _REST_LEVEL) >= _TRACE_AT_REST
    smooth = np.abs(np.diff(shares)).max() <= _LARGEST_STEP
    dies_away = shares[-1] <= _LAST_LEVEL
    if not (rests and smooth and dies_away):
        return None
    return (
        "The rows look like the samples of a time history, but no column gives their times as "
        f"plain numbers. Name it time_ms, or map it with {option('columns', {'NAME': 'time_ms'})}."
    )


def check_radius(radius: float, options: ReadOptions) -> str | None:
    """Question a plate `radius` (m) that no deflectometer has."""
    if not outside(radius, *(_GIVEN_RADII if options.radius else _FILE_RADII)):
        return None
    return (
        f"A plate radius of {1e3 * radius:.4g} mm is not believable. "
        f"Give the real one, as in {option('radius', USUAL_RADIUS)}."
    )


def outside(value: float, least: float, most: float) -> bool:
    """Whether `value` is out of this range. NaN is not, since there is nothing to question."""
    return value < least or value > most
