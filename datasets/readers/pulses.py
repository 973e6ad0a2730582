"""A recorded load pulse, from a table of times and loads."""

import numpy as np

from ..errors import InputError
from ..model.parameters import Parameter
from ..model.pulses import pulse_fault
from ..model.quantities import FORCE
from ..model.units import unit
from ..storage.files import PathLike
from .cells.frames import read_table, to_numbers
from .matching import column_unit

_TIME = Parameter("time", unit("ms"))


def read_pulse(path: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Times (s) and loads (N), from a table with columns such as `time_ms` and `load_kn`."""
    table, found = read_table(path), []
    for kind in (_TIME, FORCE):
        columns = [(name, own) for name in table.columns if (own := column_unit(name, kind, path))]
        if len(columns) != 1:
            raise InputError(f"{path} needs one column like {kind.column}. Add or rename it.")
        name, own = columns[0]
        found.append(own.to_si(to_numbers(table[name])[0]))
    if fault := pulse_fault(*found):
        raise InputError(f"{path}: {fault}. Give one whole pulse, in order of time.")
    return found[0], found[1]
