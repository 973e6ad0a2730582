"""Measurements laid against a model: each row's known values, its readings and its flags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.errors import InputError, suggest
from ...datasets.model.model import Model, Sensor
from ...datasets.model.parameters import Parameter
from ...datasets.model.survey import Measurements
from ...datasets.model.units import Unit
from ...datasets.readers.cases import parameter_columns
from ...datasets.readers.cells.frames import to_numbers
from ...datasets.readers.names import thickness_column

MAX_ROWS = 2_000_000
# A layer that a station lacks is given this thickness (m), at which it changes nothing.
ABSENT = 1e-5


class Flags:
    """What is to be said about each row, gathered as the work goes on."""

    def __init__(self, rows: int) -> None:
        self.text = np.full(rows, "", object)
        self.rejected = np.zeros(rows, bool)

    def add(self, rows: np.ndarray, words: str | np.ndarray) -> None:
        """Flag `rows`, given as a mask or as row numbers."""
        earlier = self.text[rows]
        self.text[rows] = np.where(earlier == "", earlier, earlier + "; ") + words

    def reject(self, mask: np.ndarray, reason: str | np.ndarray) -> None:
        """Leave rows unsolved, for the first `reason` found: one for all, or one for each row."""
        fresh = mask & ~self.rejected
        self.add(fresh, "not solved: " + (reason if isinstance(reason, str) else reason[fresh]))
        self.rejected |= fresh


@dataclass(frozen=True)
class Drops:
    """`cases` is (row, value) and `measured` is (row, reading), in SI. NaN marks a gap in either.

    `notes` tell what was assumed, and `cautions` what the reader of the results must not miss.
    """

    model: Model
    table: pd.DataFrame
    cases: np.ndarray
    measured: np.ndarray
    flags: Flags
    notes: list[str]
    cautions: list[str]

    def __len__(self) -> int:
        return len(self.table)


def bind(
    model: Model, measurements: Measurements, ignore: Sequence[str] = (), told: Sequence[str] = ()
) -> Drops:
    """Take from the measurements what they hold, and from the model the rest.

    The parameters in `told` are known, even if the model gives them a range.
    """
    table, source = measurements.table.reset_index(drop=True), measurements.source
    if not 0 < len(table) <= MAX_ROWS:
        raise InputError(
            f"{source} has {len(table):,} rows. Give from 1 to {MAX_ROWS:,} at a time."
        )
    for name in told:
        model = model.changed(name, bounds=None, measured=True)
    if not model.unknowns:
        raise InputError(
            f"{model.source} has nothing to solve for. Give a parameter a range, as in "
            'modulus = { min = "100 MPa", max = "35 GPa" }.'
        )
    model = model.solver.adapt(model, measurements)
    table = _with_layer_names(table, model)
    columns = {str(name).lower(): name for name in table.columns}
    flags, notes = Flags(len(table)), list(measurements.notes)
    if "problem" in table:
        problems = table["problem"].fillna("").to_numpy(object)
        flags.add(problems != "", problems[problems != ""])

    cases, defaults = np.tile(model.nominal, (len(table), 1)), list(model.defaults)
    wanted = {p.name for p in model.parameters if p.measured and not p.unknown}
    given = parameter_columns(table, model, source, wanted)
    for place, parameter in enumerate(model.parameters):
        if parameter.name in given:
            column, unit = given[parameter.name]
            cases[:, place] = _known_values(parameter, table[column], unit, flags)
            notes.append(f"{parameter.name} is taken from the column {column}.")
            defaults = [d for d in defaults if d != f"{parameter.name}: {parameter.describe()}"]
        elif parameter.value is None and not parameter.unknown:
            raise InputError(
                f"Neither {source} nor {model.source} gives {parameter.name}. Add it to the "
                f"model, or add the column {parameter.column} to the measurements."
            )

    model = replace(model, sensors=_without(model, ignore), defaults=tuple(defaults))
    if absent := [s.column for s in model.sensors if s.column.lower() not in columns]:
        raise InputError(
            f"{source} lacks the column {', '.join(absent)}, which {model.source} measures. Add "
            "or rename it (see --column and --gauges), or leave that sensor out with --ignore."
        )
    notes += [f"{name} is left out, as asked." for name in ignore]
    measured = [
        s.unit.to_si(to_numbers(table[columns[s.column.lower()]])[0]) for s in model.sensors
    ]

    cautions = model.solver.explain(model) + _unused_columns(model, table)
    cautions += [note for note in notes if "cut off" in note]
    if "cut off" in flags.text[-1]:
        cautions.append(f"The last row of {source} is cut off, so later drops may be missing.")
    return Drops(model, table, cases, np.column_stack(measured), flags, notes, cautions)


def _with_layer_names(table: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Give each thickness column its layer's own spelling, which a reader will have tidied."""
    columns = (each.column for each in model.parameters if each.name.endswith(".thickness"))
    tidied = {thickness_column(own.removesuffix("_thickness_mm")): own for own in columns}
    return table.rename(columns={tidy: own for tidy, own in tidied.items() if own not in table})


def _unused_columns(model: Model, table: pd.DataFrame) -> list[str]:
    """A caution for each column that looks as if it would set a parameter, and does not."""
    parameters, cautions = {each.column.lower(): each for each in model.parameters}, []
    for column in table.columns:
        if (parameter := parameters.get(str(column).lower())) is None:
            if not str(column).lower().endswith("_thickness_mm"):
                continue
            reason = "the model has no layer of that name with a thickness. Rename one of them"
        elif parameter.measured and parameter.unknown:
            reason = (
                f"{parameter.name} is solved for. Give it a value, not a range, to use the column"
            )
        elif parameter.measured or parameter.unknown:
            continue
        else:
            values = parameter.unit.to_si(to_numbers(table[column])[0])
            if np.allclose(values[np.isfinite(values)], parameter.value or 0, rtol=1e-6, atol=0):
                continue
            reason = f"the model sets {parameter.name} to {parameter.describe()} for every row"
        cautions.append(f"The column {column} is not used, because {reason}.")
    return cautions


def _known_values(parameter: Parameter, column: pd.Series, unit: Unit, flags: Flags) -> np.ndarray:
    """A column's SI values. The model's value fills a blank, but for a load's size or place."""
    numbers, unreadable = to_numbers(column)
    values = unit.to_si(numbers)
    if parameter.value is not None and parameter.name not in ("load.force", "load.x", "load.y"):
        blank = np.isnan(values) & ~unreadable
        flags.add(blank, f"assumed: {parameter.name}")
        values = np.where(blank, parameter.value, values)
    absent = (values == 0) & parameter.name.endswith(".thickness")
    flags.add(absent, f"no such layer: {parameter.name.removesuffix('.thickness')}")
    if (impossible := ~parameter.possible(values) & ~absent).any():
        reasons = np.full(len(values), "", object)
        reasons[impossible] = [
            f"{column.name}: {parameter.objection(value)}" for value in values[impossible]
        ]
        flags.reject(impossible, reasons)
    return np.select([impossible, absent], [np.nan, ABSENT], values)


def _without(model: Model, ignore: Sequence[str]) -> tuple[Sensor, ...]:
    names = [sensor.column.lower() for sensor in model.sensors]
    for name in ignore:
        if name.lower() not in names:
            raise InputError(f"There is no sensor {name} to ignore. {suggest(name, names)}")
    kept = tuple(s for s in model.sensors if s.column.lower() not in map(str.lower, ignore))
    if not kept:
        raise InputError("Every sensor is ignored. Keep some to fit.")
    return kept
