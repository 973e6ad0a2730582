"""The temperature inside asphalt, and its modulus at a reference temperature."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...datasets.model.notices import Code, Severity
from ...datasets.model.parameters import Parameter
from ...datasets.model.quantities import (
    AIR_TEMPERATURE,
    ASPHALT_TEMPERATURE,
    SURFACE_TEMPERATURE,
    temperature_of,
)
from ...datasets.model.units import unit
from ...datasets.readers.matching import find_values
from ...fem.viscoelastic import DESIGN_FREQUENCY
from .findings import MODULI, DesignValue, Findings, both
from .fitted_road import FittedRoad

_EXAMPLE_ERROR = 5  # °C

IMPOSSIBLE_TEMPERATURE = Code(
    "impossible temperature",
    Severity.FLAG,
    "No pavement or air is so hot or cold, so it is not used.",
)


class _Weather(NamedTuple):
    """Each row's `surface` temperature, `hour` of the day, and previous day's mean `air` (°C)."""

    surface: np.ndarray
    hour: np.ndarray
    air: np.ndarray


def bells3(surface: Any, previous_air: Any, depth: Any, hour: Any) -> Any:
    """The temperature (°C) `depth` (m) inside asphalt, by BELLS3 (Lukanen et al. 2000).

    It takes the `surface` temperature, the previous day's mean air temperature and the local hour.
    """

    def cycle(start: float, rise: float) -> Any:
        """An 18-hour sine from `rise`, and -1 for the six hours that begin at `start`."""
        clock = np.where(hour < start, hour + 24, hour)
        return np.where(clock <= start + 6, -1.0, np.sin(2 * np.pi * (clock - rise) / 18))

    inward = -0.448 * surface + 0.621 * previous_air + 1.83 * cycle(5, 15.5)
    at_depth = (np.log10(1000 * depth) - 1.25) * inward
    return 0.95 + 0.892 * surface + at_depth + 0.042 * surface * cycle(3, 13.5)


def modulus_factor(temperature: Any, reference: float, slope: float) -> Any:
    """What takes an asphalt modulus from `temperature` to `reference` (Lukanen et al. 2000)."""
    return 10 ** (slope * (reference - temperature))


def factors_to(
    road: FittedRoad, temperatures: dict[int, np.ndarray], reference: float
) -> np.ndarray:
    """(layer, row) factors on the moduli, which take those in `temperatures` to `reference`."""
    factors = np.ones(road.present.shape)
    for place, temperature in temperatures.items():
        factor = modulus_factor(temperature, reference, road.design.temperature_slope)
        factors[place] = np.where(road.present[place], factor, 1.0)
    return factors


def modulus_value(road: FittedRoad, place: int) -> DesignValue:
    """The modulus of the layer at `place`, as a design value."""
    stratum = road.strata[place]
    stem, label = f"{stratum.name}_modulus", f"{stratum.name} modulus"
    if stratum.viscoelastic:
        stem, label = f"{stem}_{DESIGN_FREQUENCY}hz", f"{label} at {DESIGN_FREQUENCY} Hz"
    return DesignValue(stem, unit("MPa"), topic=MODULI, label=label, from_fit=True)


def add_temperatures(road: FittedRoad, findings: Findings) -> dict[int, np.ndarray]:
    """Corrected asphalt moduli. Returns the asphalt's temperatures by layer, if there are any."""
    design, temperatures, sources = road.design, {}, {}
    asphalt = [i for i in road.having("asphalt") if np.isfinite(road.layers[i].thickness).any()]
    if not asphalt:
        return {}
    weather, probe = _weather(road, findings), _believable(road, ASPHALT_TEMPERATURE, findings)
    stated = np.nan if design.asphalt_temperature is None else design.asphalt_temperature
    for place in asphalt:
        name, absent = road.strata[place].name, ~road.present[place]
        middle = np.where(absent, np.nan, road.depth_of(place) + road.layers[place].thickness / 2)
        predicted = bells3(weather.surface, weather.air, middle, weather.hour)
        findings.add(DesignValue(f"{name}_temp_bells3", unit("C"), None), predicted)
        choices, own = {}, temperature_of(name)
        if own.name != ASPHALT_TEMPERATURE.name:
            choices[f"the column {own.column}"] = _believable(road, own, findings)
        choices |= {
            f"the column {ASPHALT_TEMPERATURE.column}": probe,
            "design.asphalt_temperature": np.full(len(probe), stated),
            "BELLS3 at mid-layer": predicted,
        }
        temperature = np.full(len(probe), np.nan)
        for source, values in choices.items():
            if (taken := np.isnan(temperature) & np.isfinite(values) & ~absent).any():
                temperature[taken], sources[source] = values[taken], True
        temperatures[place] = temperature
    if not sources:
        findings.note(_why_uncorrected(weather.surface, weather.hour))
        return {}
    for place, temperature in temperatures.items():
        _add_corrected_modulus(road, findings, place, temperature)
    top = temperatures[asphalt[0]][road.used & road.present[asphalt[0]]]
    _explain(road, findings, list(sources), top, weather)
    return temperatures


def _add_corrected_modulus(
    road: FittedRoad, findings: Findings, place: int, temperature: np.ndarray
) -> None:
    design, kind = road.design, modulus_value(road, place)
    factor = modulus_factor(temperature, design.reference_temperature, design.temperature_slope)
    findings.add(DesignValue(f"{road.strata[place].name}_temp_used", unit("C"), None), temperature)
    findings.add(kind, factor * road.layers[place].modulus, corrected=True)
    if estimate := road.estimates[place]:
        for end, values in (("low", estimate.low), ("high", estimate.high)):
            findings.add(replace(kind, end=end, percentile=None), factor * values, corrected=True)


def _explain(
    road: FittedRoad, findings: Findings, sources: list[str], top: np.ndarray, weather: _Weather
) -> None:
    """Note where the temperatures are from. `top` has the top asphalt's, in the used drops."""
    design, slope = road.design, road.design.temperature_slope
    said = [
        f"Corrected columns have the asphalt at {both(design.reference_temperature, 'C', 'F')}, by "
        f"a factor of 10^({slope:g} per °C). Its temperature is from {', or else '.join(sources)}. "
        f"Their intervals do not cover an error in it: {_EXAMPLE_ERROR} °C is a factor of "
        f"{10 ** (-_EXAMPLE_ERROR * slope):.2f}."
    ]
    if blank := np.isnan(top).sum():
        said.append(f"They are blank in {blank:,} drops without one.")
    findings.note(*said)
    if np.isfinite(sum(weather)).any() and design.previous_day_air_temperature is None:
        findings.note(
            "BELLS3 needs the previous day's mean air temperature, and the mean of those measured "
            "on the day stands in for it. Give previous_day_air_temperature under [design]."
        )
    if frozen := np.count_nonzero(top <= 0):
        findings.note(
            f"The asphalt was at or below freezing in {frozen:,} drops. Frozen ground reads far "
            "stiffer than it is for the rest of the year, and nothing here corrects for that."
        )


def _believable(road: FittedRoad, probe: Parameter, findings: Findings) -> np.ndarray:
    """A probe's temperatures (°C), NaN where it has none. One that cannot be true is flagged."""
    found, files = find_values(road.survey, probe), road.survey.places.files()
    values = found.values if found else np.full(len(files), np.nan)
    # A machine writes zero throughout for a probe that is not there.
    fitted = pd.Series(np.nan_to_num(values) != 0).groupby(files).transform("any").to_numpy()
    impossible = np.isfinite(values) & ~probe.possible(values)
    findings.notices.add(IMPOSSIBLE_TEMPERATURE, subject=probe.column, rows=impossible)
    return np.where(fitted & ~impossible, values, np.nan)


def _weather(road: FittedRoad, findings: Findings) -> _Weather:
    surface, times = _believable(road, SURFACE_TEMPERATURE, findings), road.survey.times
    air = _believable(road, AIR_TEMPERATURE, findings)
    if times is None:
        return _Weather(surface, surface * np.nan, surface * np.nan)
    if (stated := road.design.previous_day_air_temperature) is not None:
        return _Weather(surface, times.hour, np.full(len(surface), stated))
    that_day = pd.Series(air).groupby([road.survey.places.files(), times.day]).transform("mean")
    return _Weather(surface, times.hour, that_day.to_numpy())


def _why_uncorrected(surface: np.ndarray, hour: np.ndarray) -> str:
    inside = "an asphalt_temp_c column, or asphalt_temperature under [design]"
    if np.isnan(surface).all():
        return f"The asphalt has no temperature, so nothing is corrected. Give {inside}."
    if np.isnan(hour).all():
        return (
            "Nothing is corrected for temperature: BELLS3 needs the time of day to go with "
            f"surface_temp_c. Give a time column, {inside}."
        )
    return (
        "Nothing is corrected for temperature: BELLS3 needs the air's. Give "
        f"previous_day_air_temperature under [design], {inside}."
    )
