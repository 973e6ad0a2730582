"""Settling offsets and units. What a file leaves open, or states unbelievably, is asked about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.units import Unit, lookup_unit, unit
from .names import Sensor
from .options import ReadOptions, flag
from .records import Record

_PLATE_RADIUS = 0.15
# A unit that the user gives is questioned only if the result is this much further out.
_BENEFIT_OF_DOUBT = 5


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
    "largest deflection", "deflection_unit", (3e-6, 6e-3), (40e-6, 3e-3), "um mil mm in m"
)
STATION_STEP = Expectation("step between stations", "station_unit", (0, 5e3), (0, 1e3), "m ft")


def typical(values: np.ndarray) -> float:
    """The median size of the values that are neither missing nor zero."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return float(np.median(sizes)) if len(sizes) else np.nan


def si_factor(found: Unit, radius: float | np.ndarray) -> float | np.ndarray:
    """What turns numbers in a unit into SI, with a pressure acting on the whole plate."""
    return found.size * (np.pi * radius**2 if found.dimension == "pressure" else 1)


def question_unit(
    expected: Expectation,
    written: float,
    found: Unit | None,
    options: ReadOptions,
    radius: float = _PLATE_RADIUS,
) -> str | None:
    """What to ask the user, if a typical `written` value has no unit or an unbelievable one."""

    def value(candidate: Unit) -> float:
        return float(written * si_factor(candidate, radius if radius > 0 else _PLATE_RADIUS))

    least, most = expected.believable
    slack = _BENEFIT_OF_DOUBT if getattr(options, expected.option) else 1
    if found is not None and not (value(found) < least / slack or value(found) > most * slack):
        return None
    least, most = expected.usual
    fitting = [symbol for symbol in expected.units.split() if least <= value(unit(symbol)) <= most]
    mend = f"Give {flag(expected.option)}" + f" ({' or '.join(fitting)} would fit)" * bool(fitting)
    if found is None:
        return f"The {expected.what}, typically {written:.4g}, has no unit. {mend}."
    return f"A typical {expected.what} of {written:.4g} {found.label} is not believable. {mend}."


def question_stiffness(deflection: float, load: float, options: ReadOptions) -> str | None:
    """Mils read as microns pass for a deflection, but not under the load that caused them."""
    if options.deflection_unit or not deflection / load < 0.25e-9:
        return None
    return (
        f"A centre deflection of {deflection * 1e6:.3g} µm under {load / 1e3:.3g} kN is too small "
        "for a pavement. Give --deflection-unit (mil would fit), or um to confirm it."
    )


def question_pulse(loads: np.ndarray) -> str | None:
    """Loads that swell smoothly from nothing and die away are a trace, not a series of drops."""
    loads = np.abs(loads[np.isfinite(loads)])
    if len(loads) < 30 or not loads.any():
        return None
    shares = loads / loads.max()
    if np.mean(shares < 0.02) < 0.2 or np.abs(np.diff(shares)).max() > 0.25 or shares[-1] > 0.1:
        return None
    return (
        "The rows look like the samples of a time history, but no column gives their times as "
        'plain numbers. Name it time_ms, or map it with --column "NAME=time_ms".'
    )


def question_radius(radius: float, options: ReadOptions) -> str | None:
    """What to ask about a plate that no deflectometer has."""
    least, most = (0.005, 2.0) if options.radius else (0.04, 0.5)
    if not (radius < least or radius > most):
        return None
    return (
        f"A plate radius of {1e3 * radius:.4g} mm is not believable. "
        'Give the real one, as in --radius "150 mm".'
    )


def settle_offsets(
    record: Record, sensors: Sequence[Sensor], options: ReadOptions
) -> tuple[np.ndarray, str] | str:
    """The sensors' offsets (m) and where they came from, or else what to ask the user."""
    if options.offsets is not None:
        return _counted(np.array(options.offsets, float), len(sensors), "--offsets")
    written, stated = _written_offsets(record, sensors)
    fallback = None if options.default_offsets is None else np.array(options.default_offsets, float)
    if written is None:
        if fallback is not None and len(fallback):
            return _counted(fallback, len(sensors), "the model")
        return (
            f"The file does not say where its {len(sensors)} sensors are. "
            'Give their offsets in order, as in --offsets "0,200,300,450 mm".'
        )
    if given := options.unit("offset_unit"):
        return _counted(written * given.size, len(sensors), "the file")
    offsets = written * (stated or unit("mm")).size
    distances = np.abs(offsets[np.isfinite(offsets) & (offsets != 0)])
    under_plate = (distances < _PLATE_RADIUS - 1e-9).sum() > 1
    if not under_plate and not (distances > 10).any():
        return _counted(offsets, len(sensors), "the file")
    if fallback is not None and len(fallback) == len(written):
        for symbol in [stated.symbol] if stated else ["mm", "cm", "in", "m"]:
            if np.allclose(np.sort(written) * unit(symbol).size, np.sort(fallback), atol=1e-3):
                return written * unit(symbol).size, f"the file, in {symbol} as the model confirms"
    listed = ", ".join(f"{value:g}" for value in written)
    return (
        f"Offsets of {listed} {(stated or unit('mm')).label} would put sensors "
        f"{'under the plate' if under_plate else 'over 10 m away'}. "
        "Give their real unit with --offset-unit (such as cm or in), or give --offsets."
    )


def _written_offsets(
    record: Record, sensors: Sequence[Sensor]
) -> tuple[np.ndarray | None, Unit | None]:
    if record.offsets is not None:
        return np.array(record.offsets, float), lookup_unit(record.offset_unit)
    numbers = np.array([float(sensor.number) for sensor in sensors])
    if all(sensor.number.startswith("-") for sensor in sensors) and np.abs(numbers).min() <= 1:
        numbers = np.abs(numbers)  # the hyphens of D-0, D-300 are not minus signs
    counting = (numbers == np.round(numbers)).all() and numbers.min() >= 0 and numbers.any()
    if counting and numbers.max() <= len(numbers) + 2 and np.abs(numbers[numbers > 0]).min() <= 2:
        return None, None
    stated = [sensor.offset_unit for sensor in sensors if sensor.offset_unit]
    if not stated:
        return numbers, None
    sizes = np.array([(sensor.offset_unit or stated[0]).size for sensor in sensors])
    return numbers * sizes / stated[0].size, stated[0]


def _counted(offsets: np.ndarray, sensors: int, origin: str) -> tuple[np.ndarray, str] | str:
    if offsets.shape != (sensors,):
        return (
            f"There are {sensors} sensors, but {origin} gives {offsets.size} offsets. "
            "Give --offsets with one for each sensor, and x for any to leave out."
        )
    if not np.isfinite(offsets).any() or (np.abs(offsets) > 50).any():
        return f"The offsets from {origin} are not distances from a load plate. Give --offsets."
    return offsets, origin
