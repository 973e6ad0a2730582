"""A solution as columns and flags."""

import math

import numpy as np
import pandas as pd

from ..datasets.model.model import Model
from ..datasets.model.parameters import Parameter
from .checks.binding import Drops
from .fitting.least_squares import on_bound
from .fitting.likelihood import BASIN_FLOOR
from .fitting.solution import Solution

POOR_FIT = 3.0  # percent RMS
# An unknown is not identifiable if the readings leave it a standard deviation above this share of
# its value, or so wide that its bounds say as much as they do.
_LOOSE_VALUE, _LOOSE_RANGE = 0.3, 0.25
IDENTITY = ("file", "lane", "station", "station_m", "event", "case", "drop", "load_kn")

MEANINGS = {
    "not solved": "The row has no answer, for the reason given.",
    "poor fit": "The misfit is far more than the stated errors explain, or over 3% on a basin.",
    "on a bound": "The estimate is at an end of its range. The truth may lie beyond.",
    "not identifiable": "The readings hardly depend on it. Trust the interval, or fix its value.",
    "outside the training range": "The network never saw such readings. Only a refined fit holds.",
    "not converged": "The search stopped before it reached a minimum.",
    "dead sensor": "Its reading is missing or cannot be true. The others were fitted.",
    "over range": "It reads more than 2 mm. It was fitted, unless it is also flagged as dead.",
    "no reading": "Its reading is missing. The others were fitted.",
    "flat trace": "It did not respond to the load. The others were fitted.",
    "basin rises": "A sensor reads more than one nearer the load: a crack, a joint or bad seating.",
    "seating drop": "It beds the plate, and is left out of section values.",
    "poor repeat": "It differs from the station's other drops at that load by over 2 µm + 1%.",
    "nonlinear with load": "Deflection per unit load changes by over 5% between load levels.",
    "suspect offset": "This sensor misfits all along the road.",
    "possible rock": "A stiff layer would fit better, but the evidence is not clear.",
    "no such layer": "Its thickness here is zero, so it has no modulus.",
    "assumed": "The cell is blank, so the model's value was used.",
    "unreadable cell": "The file has something else where a number should be.",
}


def rms_misfit(model: Model, measured: np.ndarray, computed: np.ndarray) -> np.ndarray:
    """Each row's root mean square misfit, in percent.

    A reading is compared with itself, or with a share of the row's largest of its kind if that
    is more: 2% of it for a basin's peaks, and all of it otherwise.
    """
    size = np.nan_to_num(abs(measured))
    kinds = model.per_reading([sensor.unit.dimension for sensor in model.sensors])
    floor = BASIN_FLOOR if model.solver.judged_in_percent and not model.time else 1.0
    for kind in set(kinds):
        own = size[:, kinds == kind]
        size[:, kinds == kind] = np.maximum(own, floor * own.max(axis=1, keepdims=True))
    squares = pd.DataFrame(((computed - measured) / np.where(size > 0, size, np.nan)) ** 2)
    return 100 * np.sqrt(squares.mean(axis=1).to_numpy())


def is_loose(unknown: Parameter, sd: np.ndarray) -> np.ndarray:
    """Whether a standard deviation `sd`, in shares of its range, leaves `unknown` undetermined."""
    low, high = unknown.bounds or (1, 1)
    return (sd > _LOOSE_RANGE) | (unknown.log and sd * math.log(high / low) > _LOOSE_VALUE)


def answer_columns(drops: Drops, solution: Solution, rms: np.ndarray) -> dict[str, np.ndarray]:
    """Each unknown with its interval, and the misfit. The fit's own flags join `drops.flags`."""
    flags, columns = drops.flags, {}
    solved = np.isfinite(solution.cost)
    flags.reject(~solved, "the solver gave no number for it")
    unacceptable = (rms > POOR_FIT) & drops.model.solver.judged_in_percent
    flags.add(unacceptable | solution.improbable, "poor fit")
    flags.add(solved & ~solution.converged, "not converged")
    for axis, unknown in enumerate(drops.model.unknowns):
        for role, shares in (("", solution.shares), ("low", solution.low), ("high", solution.high)):
            values = unknown.unit.from_si(unknown.from_share(shares[:, axis]))
            columns[unknown.column_for(role)] = values
        flags.add(on_bound(solution.shares[:, axis]), f"on a bound: {unknown.name}")
        flags.add(is_loose(unknown, solution.sd[:, axis]), f"not identifiable: {unknown.name}")
    return columns | {"rms_pct": rms}


def computed_columns(model: Model, computed: np.ndarray) -> dict[str, np.ndarray]:
    """The solver's readings at the answer; for traces, their peaks."""
    if model.time:
        computed = computed.reshape(len(computed), len(model.sensors), -1).max(axis=-1)
    return {
        f"computed_{sensor.column}": sensor.unit.from_si(values)
        for sensor, values in zip(model.sensors, computed.T, strict=True)
    }


def join(
    inputs: pd.DataFrame, first: dict[str, np.ndarray], last: dict[str, np.ndarray]
) -> pd.DataFrame:
    """What identifies each row, then `first`, the other inputs and `last`.

    An input whose name is taken becomes `input_*`.
    """
    inputs = inputs.drop(columns="problem", errors="ignore")
    taken, names = {name.lower() for name in (*first, *last, "rock_depth_m")}, {}
    for name in inputs.columns:
        names[name] = str(name)
        while names[name].lower() in taken or (names[name] != name and names[name] in inputs):
            names[name] = f"input_{names[name]}"
        taken.add(names[name].lower())
    inputs = inputs.rename(columns=names)
    leading = [name for name in IDENTITY if name in inputs]
    parts = inputs[leading], pd.DataFrame(first), inputs.drop(columns=leading), pd.DataFrame(last)
    return pd.concat([part for part in parts if len(part.columns)], axis=1)
