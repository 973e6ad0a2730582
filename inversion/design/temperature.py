"""The temperature inside asphalt, and its modulus at a reference temperature."""

from typing import Any

import numpy as np
import pandas as pd

from ...datasets.model.units import unit
from .survey import Findings, Survey, both

_BELIEVABLE = (-40.0, 75.0)  # °C
_CLOCK = r"(?i)(?<![\d:])(\d{1,2}):(\d\d)(?::\d\d(?:\.\d+)?)?\s*([ap](?=\.?m))?"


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


def moduli_at(survey: Survey, temperatures: dict[int, np.ndarray], reference: float) -> np.ndarray:
    """(layer, row) moduli, with each layer that is in `temperatures` taken to `reference`."""
    moduli = np.array([layer.modulus for layer in survey.layers])
    for place, temperature in temperatures.items():
        moduli[place] *= modulus_factor(temperature, reference, survey.design.temperature_slope)
    return moduli


def add_temperatures(survey: Survey, findings: Findings) -> dict[int, np.ndarray]:
    """Corrected asphalt moduli. Returns the asphalt's temperatures by layer, if there are any."""
    design, temperatures, sources = survey.design, {}, {}
    asphalt = [i for i in survey.having("asphalt") if survey.layers[i].thickness is not None]
    if not asphalt:
        return {}
    surface, hour, air = _weather(survey)
    for place in asphalt:
        name, middle = survey.names[place], survey.layers[place].thickness / 2
        predicted = bells3(surface, air, survey.depth_of(place) + middle, hour)
        findings.add(f"{name}_temp_bells3", predicted, unit("C"), None)
        stated = np.nan if design.asphalt_temperature is None else design.asphalt_temperature
        # surface_temp_c is read on top of the road, even if a layer is named surface.
        own = "asphalt" if name == "surface" else name
        choices = {
            f"the column {own}_temp_c": _believable(survey.numbers(f"{own}_temp_c")),
            "the column asphalt_temp_c": _believable(survey.numbers("asphalt_temp_c")),
            "design.asphalt_temperature": np.full(len(surface), stated),
            "BELLS3 at mid-layer": predicted,
        }
        temperature = np.full(len(surface), np.nan)
        for source, values in choices.items():
            if (taken := np.isnan(temperature) & np.isfinite(values)).any():
                temperature[taken], sources[source] = values[taken], True
        temperatures[place] = temperature
    if not sources:
        findings.notes.append(_why_uncorrected(surface, hour))
        return {}

    reference, slope = design.reference_temperature, design.temperature_slope
    for place, temperature in temperatures.items():
        stem, factor = survey.modulus_stems[place], modulus_factor(temperature, reference, slope)
        findings.add(f"{survey.names[place]}_temp_used", temperature, unit("C"), None)
        findings.add(f"{stem}_corrected", factor * survey.layers[place].modulus, unit("MPa"))
        for end in ("low", "high"):
            bound = 1e6 * survey.numbers(f"{stem}_{end}_mpa")
            findings.add(f"{stem}_corrected_{end}", factor * bound, unit("MPa"), None)

    top = temperatures[asphalt[0]][survey.used]
    findings.notes.append(
        f"Corrected columns have the asphalt at {both(reference, 'C', 'F')}, by a factor of "
        f"10^({slope:g} per °C). Its temperature is from {', or else '.join(sources)}. Their "
        "intervals do not cover an error in it: 5 °C is a factor of "
        f"{10 ** (-5 * slope):.2f}."
        + f" They are blank in {np.isnan(top).sum():,} drops without one."
        * np.isnan(top).any().item()
    )
    if np.isfinite(surface + hour + air).any() and design.previous_day_air_temperature is None:
        findings.notes.append(
            "BELLS3 needs the previous day's mean air temperature, and the mean of those measured "
            "on the day stands in for it. Give previous_day_air_temperature under [design]."
        )
    if frozen := np.count_nonzero(top <= 0):
        findings.notes.append(
            f"The asphalt was at or below freezing in {frozen:,} drops. Frozen ground reads far "
            "stiffer than it is for the rest of the year, and nothing here corrects for that."
        )
    return temperatures


def _believable(temperature: np.ndarray) -> np.ndarray:
    """Machines write 0 throughout, or a number far out of range, for a probe that is not there."""
    present = np.nan_to_num(temperature).any()
    sound = (temperature >= _BELIEVABLE[0]) & (temperature <= _BELIEVABLE[1])
    return np.where(sound & present, temperature, np.nan)


def _weather(survey: Survey) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's surface temperature, hour, and previous day's mean air temperature."""
    surface = _believable(survey.numbers("surface_temp_c"))
    if "time" not in survey.table or np.isnan(surface).all():
        return surface, surface * np.nan, surface * np.nan
    row, stamps = pd.factorize(survey.table["time"], use_na_sentinel=False)
    text = pd.Series([str(stamp) for stamp in stamps])
    clock = text.str.extract(_CLOCK)
    hour, half = clock[0].astype(float), clock[2].fillna("").str.lower()
    hour = hour.where(half == "", hour % 12 + 12 * (half == "p")) + clock[1].astype(float) / 60
    # A date without a time of day is stored as midnight.
    hour = hour.where((hour < 24) & (hour > 0).any()).to_numpy()[row]
    if (stated := survey.design.previous_day_air_temperature) is not None:
        return surface, hour, np.full(len(surface), stated)
    day = pd.factorize(text.str.replace(_CLOCK + ".*", "", regex=True))[0][row]
    air = pd.Series(_believable(survey.numbers("air_temp_c"))).groupby(day).transform("mean")
    return surface, hour, air.to_numpy()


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
