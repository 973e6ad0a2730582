"""From wavelengths to strains."""

import numpy as np

from ...errors import InputError, option, suggest
from ...model.notices import Code, Notices, Severity
from ..cells.headings import split_unit
from ..options import ReadOptions
from .gauges import Rest, find_gauge, find_rest, gauge_names
from .logs import STRAIN_DECIMALS, StrainLog, WavelengthLog, flag_gaps, flag_samples

SPURIOUS_PEAKS = Code(
    "spurious peaks", Severity.FLAG, "The sample has peaks that belong to no grating."
)
CALIBRATION = Code("calibration", Severity.NOTE)


def strains_from_wavelengths(log: WavelengthLog, options: ReadOptions) -> StrainLog:
    """Every sample's strains, ε = (Δλ/λ0 − thermal shift) / gauge factor."""
    names = gauge_names(list(log.wavelengths), options, log.source)
    wavelengths = {names[name]: line for name, line in log.wavelengths.items()}
    rest = find_rest(log.time, options, log.source)
    zeros = {name: rest.level(line) for name, line in wavelengths.items()}
    shifts = {name: line / zeros[name] - 1 for name, line in wavelengths.items()}

    thermal, compensation = 0.0, f"not compensated; see {option('temperature_gauge')}"
    if wanted := options.temperature_gauge:
        grating = find_gauge(wanted, names)
        thermal = shifts.pop(grating) if grating else _thermal_shift(log, wanted, rest, options)
        compensation = f"compensated with {wanted}"
    mechanical = np.reshape(list(shifts.values()), (len(shifts), len(log.time))) - thermal
    microstrain = np.round(1e6 * mechanical / options.gauge_factor, STRAIN_DECIMALS).T

    notices = Notices()
    listed = ", ".join(f"{name} {zero:.3f}" for name, zero in zeros.items())
    notices.add(CALIBRATION, f"Strain is zero at these wavelengths (nm): {listed}.")
    note = f"The gauge factor is {options.gauge_factor:g}. Temperature is {compensation}."
    notices.add(CALIBRATION, note)
    flag_gaps(notices, wavelengths)
    flag_samples(notices, SPURIOUS_PEAKS, "spurious peaks ignored", log.spurious > 0)
    return StrainLog(
        source=log.source,
        format=log.format,
        time=log.time,
        stamps=log.stamps,
        gauges=tuple(shifts),
        microstrain=microstrain,
        notices=notices,
        wavelengths=wavelengths,
    )


def _thermal_shift(log: WavelengthLog, wanted: str, rest: Rest, options: ReadOptions) -> np.ndarray:
    """The relative wavelength shift that the `wanted` column of temperatures accounts for."""
    for name, values in log.other.items():
        stem, unit = split_unit(name)
        if wanted in (name, stem):
            if unit is None or unit.dimension != "temperature":
                raise InputError(f'{log.source}: column {name} needs a unit. Name it "{stem} (C)".')
            degrees = unit.to_si(values)
            return options.thermal_sensitivity * (degrees - rest.level(degrees))
    raise InputError(
        f"{log.source}: {option('temperature_gauge', wanted)} is no grating or column. "
        + suggest(wanted, [*log.wavelengths, *log.other])
    )
