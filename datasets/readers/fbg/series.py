"""A log as a table of `time_s` and each gauge's strain, tension positive."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ...errors import InputError, suggest
from ...model.survey import Measurements
from ..cells.frames import to_numbers
from ..cells.grids import Grid
from ..names import Layout, split_unit
from ..options import ReadOptions
from ..records import Record
from .clock import elapsed_seconds
from .wavelengths import Log, read_log

_ZERO_SAMPLES = 10
_FEWEST_SAMPLES = 50
_FBGS_COLUMNS = ["date", "time", "linenumber", "error status"]


def wavelength_series(grid: Grid, options: ReadOptions) -> Measurements:
    """Wavelengths and strains, ε = (Δλ/λ0 − thermal shift) / gauge factor, for every sample."""
    log, source = read_log(grid), grid.source
    names = _gauge_names(list(log.wavelengths), options, source)
    at_rest = _at_rest(log.time, options, source)
    zeros = {name: _zero(line, at_rest, options) for name, line in log.wavelengths.items()}
    shifts = {name: line / zeros[name] - 1 for name, line in log.wavelengths.items()}
    listed = ", ".join(f"{names.get(name, name)} {zero:.3f}" for name, zero in zeros.items())
    notes = [f"Strain is zero at these wavelengths (nm): {listed}."]

    thermal = 0.0
    if wanted := options.temperature_gauge:
        grating = next((old for old in shifts if wanted in (old, names.get(old))), None)
        thermal = shifts.pop(grating) if grating else _thermal_shift(log, at_rest, options, source)
    notes.append(
        f"The gauge factor is {options.gauge_factor:g}. Temperature is "
        + (f"compensated with {wanted}." if wanted else "not compensated; see --temperature-gauge.")
    )
    columns = {f"{names.get(name, name)}_nm": line for name, line in log.wavelengths.items()}
    for name, shift in shifts.items():
        columns[f"{names.get(name, name)}_ue"] = np.round(
            1e6 * (shift - thermal) / options.gauge_factor, 3
        )
    lost = {
        f"{names.get(name, name)} lost": np.isnan(line) for name, line in log.wavelengths.items()
    }
    faults = lost | {"spurious peaks ignored": log.spurious > 0}
    return _series(source, log.format, log.time, log.stamps, columns, faults, notes)


def holds_strain_series(table: pd.DataFrame, layout: Layout, options: ReadOptions) -> bool:
    """Whether a table's rows are the samples of a log, and not a load event each."""
    names = [name.lower() for name in table.columns]
    if names[:4] == _FBGS_COLUMNS:
        return True
    events = {"event", "case", "load_x_m", "load_y_m"}.intersection(names) or "load" in layout.roles
    timed = "time" in layout.roles and len(table) >= _FEWEST_SAMPLES
    return bool(
        timed and not events and not layout.sensors and (layout.gauges or options.strain_unit)
    )


def strain_series(record: Record, layout: Layout, options: ReadOptions) -> Measurements:
    """The samples of a log that is already in strain. They are zeroed only if `zero` is given."""
    table, source = record.table, record.source
    fbgs = [name.lower() for name in table.columns[:4]] == _FBGS_COLUMNS
    clocks = list(table.columns[:2]) if fbgs else [layout.roles["time"].name]
    cells = [[str(cell) for cell in table[name].to_numpy(object, na_value="")] for name in clocks]
    if (clock := elapsed_seconds(cells)) is None:
        raise InputError(f"{source}: column {clocks[0]} holds no times. Write seconds or hh:mm:ss.")
    time, stamps = clock[0], cells[clock[1]] if ":" in cells[clock[1]][0] else None
    if not stamps:
        time_unit = options.unit("time_unit") or (None if fbgs else layout.roles["time"].unit)
        if time_unit is None:
            raise InputError(f"{source}: column {clocks[0]} has no unit. Give --time-unit s or ms.")
        time = time_unit.to_si(time)

    given = options.unit("strain_unit")
    gauges = {name: (column.name, given or column.unit) for name, column in layout.gauges.items()}
    if not gauges:
        if given is None:
            raise InputError(
                f"{source}: the channels have no unit. If they are strains, give --strain-unit ue."
            )
        rest = table.columns[4:] if fbgs else table.columns.drop(clocks)
        numeric = (name for name in rest if np.isfinite(to_numbers(table[name])[0]).any())
        gauges = {name: (name, given) for name in numeric if split_unit(name)[1] is None}
    if not gauges:
        raise InputError(f"{source}: no column holds strains. Name them like S5_ue.")
    names = _gauge_names(list(gauges), options, source)
    strains = {
        name: to_numbers(table[column])[0] * (1e6 * unit.size if unit else 1)
        for name, (column, unit) in gauges.items()
    }
    faults = {f"{names.get(name, name)} lost": np.isnan(line) for name, line in strains.items()}
    if fbgs:
        faults["the interrogator reports an error"] = (
            table.iloc[:, 3].astype(str).str.contains("[1-9]").to_numpy(bool)
        )
    at_rest = _at_rest(time, options, source)
    if options.zero:
        strains = {name: line - _zero(line, at_rest, options) for name, line in strains.items()}
    if wanted := options.temperature_gauge:
        twin = next((old for old in strains if wanted in (old, names.get(old))), None)
        if twin is None:
            raise InputError(
                f"{source}: --temperature-gauge {wanted} is no gauge. {suggest(wanted, strains)}"
            )
        thermal = strains.pop(twin)
        strains = {
            name: line - thermal + _zero(thermal, at_rest, options)
            for name, line in strains.items()
        }
    columns = {f"{names.get(name, name)}_ue": line for name, line in strains.items()}
    return _series(source, "FBGS log" if fbgs else "strain log", time, stamps, columns, faults, [])


def _gauge_names(found: list[str], options: ReadOptions, source: str) -> Mapping[str, str]:
    """The user's name for each grating that has one. A list may skip the temperature gauge."""
    names = options.gauges
    if not isinstance(names, Mapping):
        strained = [name for name in found if name != options.temperature_gauge]
        order = found if len(names) == len(found) else strained
        if names and len(names) != len(order):
            raise InputError(
                f"{source}: --gauges gives {len(names)} names for {len(found)} gratings "
                f'({", ".join(found)}). Name them all, or some as in "{found[0]}=S1".'
            )
        names = dict(zip(order, names, strict=False))
    for name in names:
        if name not in found:
            raise InputError(
                f"{source}: --gauges names {name}, which is not here. {suggest(name, found)}"
            )
    if len({names.get(name, name) for name in found}) < len(found):
        raise InputError(f"{source}: --gauges gives two gratings one name. Make them differ.")
    return names


def _at_rest(time: np.ndarray, options: ReadOptions, source: str) -> np.ndarray:
    if options.zero is None:
        return np.ones(len(time), bool)
    start, end = options.zero
    inside = (time - time[0] >= start) & (time - time[0] <= end)
    if not inside.any():
        raise InputError(
            f"{source}: no sample lies in the period of --zero. "
            f"Give one between 0 and {time[-1] - time[0]:.6g} s."
        )
    return inside


def _zero(line: np.ndarray, at_rest: np.ndarray, options: ReadOptions) -> float:
    """The median over the period at rest, or over the first readings if none was given."""
    values = line[at_rest & np.isfinite(line)][: None if options.zero else _ZERO_SAMPLES]
    return float(np.median(values)) if len(values) else np.nan


def _thermal_shift(log: Log, at_rest: np.ndarray, options: ReadOptions, source: str) -> np.ndarray:
    """The relative wavelength shift that a column of temperatures accounts for."""
    wanted = options.temperature_gauge or ""
    for name, values in log.other.items():
        words, unit = split_unit(name)
        if wanted in (name, words):
            if unit is None or unit.dimension != "temperature":
                raise InputError(f'{source}: column {name} needs a unit. Name it "{words} (C)".')
            degrees = unit.to_si(values)
            return options.thermal_sensitivity * (degrees - _zero(degrees, at_rest, options))
    choices = suggest(wanted, [*log.wavelengths, *log.other])
    raise InputError(f"{source}: --temperature-gauge {wanted} is no grating or column. {choices}")


def _series(
    source: str,
    kind: str,
    time: np.ndarray,
    stamps: list[str] | None,
    columns: dict[str, np.ndarray],
    faults: dict[str, np.ndarray],
    notes: list[str],
) -> Measurements:
    table = pd.DataFrame(
        {"time_s": np.round(time, 9)} | ({"time": stamps} if stamps else {}) | columns
    )
    problems = np.full(len(table), "", object)
    for fault, rows in faults.items():
        if rows.any():
            problems[rows] += np.where(problems[rows] == "", fault, f"; {fault}").astype(object)
            notes.append(f"In {rows.sum():,} of {len(table):,} samples: {fault}.")
    if any(problems):
        table["problem"] = problems
    return Measurements(table, source, kind, tuple(notes))
