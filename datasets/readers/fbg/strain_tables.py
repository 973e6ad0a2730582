"""Logs that are already in strain: FBGS engineering units, and tables of times and strains."""

import numpy as np

from ...errors import InputError, option, suggest
from ...model.notices import Code, Notices, Severity
from ..cells.frames import to_numbers
from ..channels import Channel, Recording, Role
from ..options import ReadOptions
from .clock import elapsed_seconds
from .gauges import find_gauge, find_rest, gauge_names
from .logs import StrainLog, flag_gaps, flag_samples

INTERROGATOR_ERROR = Code(
    "interrogator error", Severity.FLAG, "The interrogator marked this sample as bad."
)

_FBGS_COLUMNS = ["date", "time", "linenumber", "error status"]
# A table is a log only if it has this many rows, and none of the columns that mark events.
_FEWEST_SAMPLES = 50
_EVENT_COLUMNS = ("event", "case", "load_x_m", "load_y_m")


def holds_strains(table: Recording, options: ReadOptions) -> bool:
    """Whether a table's rows are the samples of a log, and not a load event each."""
    if _is_fbgs(table):
        return True
    numbered = any(channel.name.lower() in _EVENT_COLUMNS for channel in table.channels)
    if numbered or table.having(Role.LOAD, Role.DEFLECTION):
        return False
    timed = table.having(Role.TIME) and len(table.lines) >= _FEWEST_SAMPLES
    return bool(timed and (table.having(Role.STRAIN) or options.strain_unit))


def read_strains(table: Recording, options: ReadOptions) -> StrainLog:
    """The log in a table of strains. They are zeroed only if `options.zero` is given."""
    source, notices, fbgs = table.source, Notices(), _is_fbgs(table)
    if fbgs:
        date, clock, _, status, *others = table.channels
        clocks = [date, clock]
    else:
        status, clocks = None, table.having(Role.TIME)
        others = [channel for channel in table.channels if channel not in clocks]
    time, stamps = _times(clocks, options, source)
    written = _microstrains(others, options, source)
    names = gauge_names(list(written), options, source)
    strains = {names[name]: line for name, line in written.items()}

    flag_gaps(notices, strains)
    if status:
        errors = status.values.astype(str).str.contains("[1-9]").to_numpy(bool)
        flag_samples(notices, INTERROGATOR_ERROR, "the interrogator reports an error", errors)
    rest = find_rest(time, options, source)
    if options.zero:
        strains = {name: line - rest.level(line) for name, line in strains.items()}
    if wanted := options.temperature_gauge:
        if (unstrained := find_gauge(wanted, names)) is None:
            raise InputError(
                f"{source}: {option('temperature_gauge', wanted)} is no gauge. "
                + suggest(wanted, names)
            )
        thermal = strains.pop(unstrained)
        strains = {name: line - thermal + rest.level(thermal) for name, line in strains.items()}
    return StrainLog(
        source=source,
        format="FBGS log" if fbgs else "strain log",
        time=time,
        stamps=stamps,
        gauges=tuple(strains),
        microstrain=np.reshape(list(strains.values()), (len(strains), len(time))).T,
        notices=notices,
    )


def _is_fbgs(table: Recording) -> bool:
    leading = table.channels[: len(_FBGS_COLUMNS)]
    return [channel.name.lower() for channel in leading] == _FBGS_COLUMNS


def _times(
    clocks: list[Channel], options: ReadOptions, source: str
) -> tuple[np.ndarray, list[str] | None]:
    """Each sample's time (s), and its stamp if the times are clock times."""
    columns = [list(map(str, clock.values.to_numpy(object, na_value=""))) for clock in clocks]
    name = clocks[0].name
    if (found := elapsed_seconds(columns)) is None:
        raise InputError(f"{source}: column {name} holds no times. Write seconds or hh:mm:ss.")
    time, column = found
    if ":" in columns[column][0]:
        return time, columns[column]
    time_unit = options.unit("time_unit") or clocks[0].unit
    if time_unit is None:
        raise InputError(
            f"{source}: column {name} has no unit. Give {option('time_unit', 's')} or ms."
        )
    return time_unit.to_si(time), None


def _microstrains(
    channels: list[Channel], options: ReadOptions, source: str
) -> dict[str, np.ndarray]:
    """Each gauge's strains (µε): from the columns in strain, or else all that have no unit."""
    given = options.unit("strain_unit")
    strains = {
        channel.stem: to_numbers(channel.values)[0] * (1e6 * (given or channel.unit).size)
        for channel in channels
        if channel.role is Role.STRAIN and channel.unit
    }
    if strains:
        return strains
    if given is None:
        raise InputError(
            f"{source}: the channels have no unit. "
            f"If they are strains, give {option('strain_unit', 'ue')}."
        )
    for channel in channels:
        if channel.unit is None and np.isfinite(values := to_numbers(channel.values)[0]).any():
            strains[channel.name] = values * (1e6 * given.size)
    if not strains:
        raise InputError(f"{source}: no column holds strains. Name them like S5_ue.")
    return strains
