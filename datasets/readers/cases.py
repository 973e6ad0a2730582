"""A table of cases to simulate, whose columns name parameters and end in a unit."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.model import Model
from ..storage.files import PathLike
from .cells.frames import read_table, to_numbers
from .matching import parameter_column, plain_words

# How alike a heading and a parameter's column must be, from 0 to 1, to count as a misspelling.
_NEAR_MISS = 0.88


def read_cases(path: PathLike, model: Model) -> tuple[dict[str, np.ndarray | str], pd.DataFrame]:
    """SI values by parameter name, and the table's other columns, which label the cases."""
    table = read_table(path)
    found = {
        parameter.name: column
        for parameter in model.parameters
        for column in parameter_column(table, parameter, model.stand_ins, path)
    }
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


def _refuse_near_miss(column: str, model: Model, source: PathLike) -> None:
    """A misspelt parameter would otherwise pass as a label, and its values be lost."""
    columns, words = [each.column.lower() for each in model.parameters], plain_words(column)
    is_end = re.search(r"_(low|high)(_|$)", words)
    if not is_end and (near := get_close_matches(words, columns, n=1, cutoff=_NEAR_MISS)):
        raise InputError(
            f"{source}: the column {column} is not a parameter. Did you mean {near[0]}?"
        )
