"""A table of cases to simulate, whose columns name parameters as a survey's do."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model import quantities
from ..model.model import Model
from ..model.quantities import FORCE, RADIUS, thickness_of
from ..storage.files import PathLike
from .cells.frames import Table, read_table
from .cells.headings import plain_words, split_unit, words_of
from .channels import Channel, Recording, Role, numbers_of
from .layer_matching import match_layers
from .matching import parameter_column
from .options import ReadOptions
from .passed_over import could_hold, not_of_model
from .tables import recording_of
from .tables.layers import layer_key
from .tables.lookalikes import lookalikes

# How alike a heading and a parameter's column must be, from 0 to 1, to count as a misspelling.
_NEAR_MISS = 0.88
# The parameter that each kind of column in a survey gives.
_PARAMETERS = {
    Role.DIAMETER: RADIUS,
    Role.RADIUS: RADIUS,
    Role.LOAD: FORCE,
    Role.PRESSURE: FORCE,
    Role.DURATION: quantities.DURATION,
    Role.LOAD_X: quantities.LOAD_X,
    Role.LOAD_Y: quantities.LOAD_Y,
    Role.ASPHALT_TEMPERATURE: quantities.ASPHALT_TEMPERATURE,
}


@dataclass(frozen=True)
class _Given:
    """A parameter's SI `values`, from the column with this `heading`."""

    heading: str
    values: np.ndarray


def read_cases(path: PathLike, model: Model) -> tuple[dict[str, np.ndarray | str], pd.DataFrame]:
    """SI values by parameter name, and the table's other columns, which label the cases."""
    table = read_table(path, as_typed=True)
    found = _as_in_a_survey(Table(table, str(path)), model) if model.structure else {}
    rest = table.drop(columns=[each.heading for each in found.values()])
    found |= _by_parameter_name(rest, model, found, path)
    labels = table.drop(columns=[each.heading for each in found.values()])
    _refuse_total(labels, path)
    for column in labels.columns:
        _refuse_near_miss(column, model, path)
    if model.structure:
        _refuse_lookalikes(labels, model, found, path)
    if not found:
        columns = ", ".join(parameter.column for parameter in model.parameters)
        raise InputError(f"{path}: no column names a parameter. Use some of {columns}.")
    for name, given in found.items():
        if not (possible := model[name].possible(given.values)).all():
            row = int(np.argmin(possible))
            objection = model[name].objection(given.values[row])
            raise InputError(f"{path}, line {table.index[row]}, {given.heading}: {objection}.")
    return {p.name: found[p.name].values for p in model.parameters if p.name in found}, labels


def _as_in_a_survey(table: Table, model: Model) -> dict[str, _Given]:
    """The load, plate, pulse and thicknesses, by every name that a survey may give them."""
    keep = [each.column for each in (*model.parameters, *model.dormant) if not each.measured]
    recording = recording_of(table, ReadOptions(keep=keep + [s.column for s in model.sensors]))
    for first, second in recording.disputes:
        raise InputError(f"{table.source}: {first} and {second} give one thing. Remove one.")
    channels = {p.name: own for role, p in _PARAMETERS.items() if (own := recording.first(role))}
    found = {}
    for name, channel in (channels | _thicknesses(recording, model)).items():
        if name not in model:
            continue
        if channel.unit is None:
            raise InputError(
                f"{table.source}: the column {channel.name} needs a unit of "
                f"{model[name].unit.dimension}. Name it {model[name].column}, for example."
            )
        values = channel.unit.to_si(channel.numbers()[0])
        if channel.role is Role.DIAMETER:
            values = values / 2
        if channel.role is Role.PRESSURE:
            values = values * _loaded_area(channel, model, found, table.source)
        found[name] = _Given(channel.name, values)
    return found


def _thicknesses(recording: Recording, model: Model) -> dict[str, Channel]:
    by_key = {each.layer_key: each for each in recording.having(Role.THICKNESS)}
    layers = match_layers(by_key, model)
    return {thickness_of(layer).name: by_key[key] for layer, key in layers.items()}


def _loaded_area(
    pressure: Channel, model: Model, found: dict[str, _Given], source: str
) -> float | np.ndarray:
    """The area (m²) of a slab's tyres, or of each case's plate."""
    for way in model.stand_ins:
        if way.target == FORCE.name:
            return way.factor
    of_model = model[RADIUS.name].value if RADIUS.name in model else None
    radius = found[RADIUS.name].values if RADIUS.name in found else of_model
    if radius is None:
        raise InputError(
            f"{source}: {pressure.name} is a pressure, so the plate is needed. "
            f"Add the column {RADIUS.column}."
        )
    return np.pi * radius**2


def _by_parameter_name(
    table: pd.DataFrame, model: Model, taken: dict[str, _Given], source: PathLike
) -> dict[str, _Given]:
    """The other parameters, from headings such as `base_modulus_mpa` or `AC modulus (ksi)`."""
    headings = {_with_layer_name(heading, model): heading for heading in table}
    if len(headings) < table.shape[1]:
        first = next(each for each in table if each not in headings.values())
        second = headings[_with_layer_name(first, model)]
        raise InputError(f"{source}: {first} and {second} give one thing. Remove one.")
    respelt = table.set_axis(list(headings), axis=1)
    return {
        parameter.name: _Given(headings[name], unit.to_si(numbers_of(respelt[name], unit)[0]))
        for parameter in model.parameters
        if parameter.name not in taken
        for name, unit in parameter_column(respelt, parameter, model.stand_ins, source)
    }


def _with_layer_name(heading: str, model: Model) -> str:
    """`AC modulus (ksi)` or `E1 (ksi)` as `asphalt modulus (ksi)`, if that is the model's layer."""
    stem, unit = split_unit(heading)
    if unit is None or model.pavement is None:
        return heading
    *layer, key = words_of(re.sub(r"(?i)^e[ _]?(\d+)$", r"layer \1 modulus", stem)) or [""]
    wanted = layer_key(" ".join(layer))
    numbered = {f"layer{n}": each.name for n, each in enumerate(model.pavement.strata, 1)}
    names = [*match_layers([wanted], model), *filter(None, [numbered.get(wanted)])] if layer else []
    is_parameter = names and f"{names[0]}.{key}" in model
    return f"{names[0]} {key} ({unit.symbol})" if is_parameter else heading


def _refuse_total(labels: pd.DataFrame, source: PathLike) -> None:
    """A mean may be a case worth simulating, but a sum of cases is none."""
    for cell in labels.iloc[-1]:
        if len(labels) > 1 and words_of(str(cell)) in (["total"], ["sum"], ["合计"]):
            raise InputError(
                f'{source}, line {labels.index[-1]}: "{cell}" sums up the cases. Remove that row.'
            )


def _refuse_near_miss(column: str, model: Model, source: PathLike) -> None:
    """A misspelt parameter would otherwise pass as a label, and its values be lost."""
    columns, words = [each.column.lower() for each in model.parameters], plain_words(column)
    is_end = re.search(r"_(low|high)(_|$)", words)
    if not is_end and (near := get_close_matches(words, columns, n=1, cutoff=_NEAR_MISS)):
        raise InputError(
            f"{source}: the column {column} is not a parameter. Did you mean {near[0]}?"
        )


def _refuse_lookalikes(
    labels: pd.DataFrame, model: Model, found: dict[str, _Given], source: PathLike
) -> None:
    columns = not_of_model(labels, model)
    wanting = [each for each in model.parameters if each.measured and each.name not in found]
    for parameter in wanting:
        for heading in lookalikes(parameter, columns):
            rivals = [each for each in wanting if each.key == parameter.key]
            raise InputError(
                f"{source}: {could_hold(f'the column {heading}', rivals)} Name it like "
                f"{parameter.column} or, if it only labels the cases, give it a neutral name."
            )
