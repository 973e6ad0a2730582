"""A table of cases to simulate, whose columns name parameters and end in a unit."""

import re
from collections.abc import Container
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.model import Model, Schema
from ..model.parameters import Parameter
from ..model.units import Unit, lookup_unit
from ..storage.files import PathLike
from .cells.frames import read_table, to_numbers


def read_cases(path: PathLike, model: Model) -> tuple[dict[str, np.ndarray | str], pd.DataFrame]:
    """SI values by parameter name, and the table's other columns, which label the cases."""
    table = read_table(path)
    found = parameter_columns(table, model, path)
    labels = table.drop(columns=[column for column, _ in found.values()])
    for column in labels.columns:
        _refuse_near_miss(column, model, path)
    if not found:
        columns = ", ".join(parameter.column for parameter in model.parameters)
        raise InputError(f"{path}: no column names a parameter. Use some of {columns}.")
    values: dict[str, np.ndarray | str] = {}
    for name, (column, unit) in found.items():
        values[name] = value = unit.to_si(to_numbers(table[column])[0])
        if not (possible := model[name].possible(value)).all():
            row = int(np.argmin(possible))
            objection = model[name].objection(value[row])
            raise InputError(f"{path}, line {table.index[row]}, {column}: {objection}.")
    return values, labels


def parameter_columns(
    table: pd.DataFrame, model: Model, source: PathLike, names: Container[str] | None = None
) -> dict[str, tuple[str, Unit]]:
    """For each parameter (of `names`) that has one: its column, and that column's unit."""
    found, aliases = {}, model.solver.aliases()
    for parameter in model.parameters:
        if names is not None and parameter.name not in names:
            continue
        for kind, factor in filter(None, [(parameter, 1.0), aliases.get(parameter.name)]):
            units = {column: column_unit(column, kind, source) for column in table.columns}
            columns = [(c, replace(u, size=factor * u.size)) for c, u in units.items() if u]
            if len(columns) > 1:
                both = " and ".join(str(column) for column, _ in columns)
                raise InputError(f"{source}: {both} each give {parameter.name}. Remove one.")
            if columns:
                found.setdefault(parameter.name, columns[0])
    return found


def column_unit(column: str, parameter: Parameter, source: PathLike) -> Unit | None:
    """The unit of `column`, if it holds `parameter`: `base_modulus_mpa` or `Base modulus (ksi)`."""
    heading = _words(column)
    if heading == _words(parameter.column):
        return parameter.unit
    for stem in filter(None, (_words(parameter.name), _words(parameter.stem))):
        if not f"{heading}_".startswith(f"{stem}_"):
            continue
        unit = lookup_unit(heading[len(stem) + 1 :])
        if unit and unit.dimension == parameter.unit.dimension:
            return unit
        if unit or heading == stem:
            raise InputError(
                f"{source}: the column {column} needs a unit of {parameter.unit.dimension}. "
                f"Name it {parameter.column}, for example."
            )
    return None


def _refuse_near_miss(column: str, schema: Schema, source: PathLike) -> None:
    """A misspelt parameter would otherwise pass as a label, and its values be lost."""
    columns = [parameter.column.lower() for parameter in schema.parameters]
    is_end = re.search(r"_(low|high)(_|$)", _words(column))
    if not is_end and (near := get_close_matches(_words(column), columns, n=1, cutoff=0.88)):
        raise InputError(
            f"{source}: the column {column} is not a parameter. Did you mean {near[0]}?"
        )


def _words(text: str) -> str:
    return re.sub(r"[\s.()\[\]]+", "_", str(text).lower()).strip("_")
