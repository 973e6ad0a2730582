"""A model's value never stands in silently for a column that the reader passed over."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError, option
from ..model.notices import Notices
from ..model.parameters import Parameter
from ..model.quantities import FORCE, RADIUS
from ..model.survey import Survey
from .channels import Role, set_aside, typical_of
from .matching import UNUSED_COLUMN, own_columns, spare_thicknesses
from .tables.layers import layer_number
from .tables.lookalikes import layer_sized, lookalikes, without_layers
from .tables.names import guess

if TYPE_CHECKING:
    from ..model.model import Model

_LISTED_COLUMNS = 12


def check_stand_ins(survey: Survey, model: "Model", found: Collection[str]) -> Notices:
    """Stop if an unread column could hold a known parameter of `model` that was not `found`.

    Columns that might, though nothing says so, are named in the cautions that are returned.
    """
    wanting = [p for p in model.parameters if p.measured and not p.unknown and p.name not in found]
    cautions = Notices()
    if model.structure is None or not wanting:
        return cautions
    recorded = [each.parameter for each in survey.recorded.values()]
    keys = [each.owner for each in recorded if each.key == "thickness"]
    columns = without_layers(not_of_model(own_columns(survey), model), keys)
    layers = [each for each in wanting if each.key == "thickness"]
    for parameter in wanting:
        rivals = layers if parameter in layers else [parameter]
        suspects = lookalikes(parameter, columns)
        if parameter in layers:
            _refuse_spare_thickness(survey, model, layers)
        if suspects:
            raise _stop(survey, suspects[0], rivals)
    if FORCE.name in (each.name for each in wanting) and (unread := _unread_numbers(columns)):
        mend = option("columns", {"NAME": "load (kN)"})
        words = (
            f"The load is the model's. These columns were not read: {_listed(unread)}. "
            f"If one is the load, give it with its unit, as in {mend}."
        )
        cautions.add(UNUSED_COLUMN, words, subject=FORCE.name)
    if layers and (unread := layer_sized(columns)):
        mend = option("columns", {unread[0]: f"{layers[0].owner} thickness"})
        words = f"{_listed(unread)} was not read. If it is a layer's thickness, give {mend}."
        cautions.add(UNUSED_COLUMN, words, subject=layers[0].name)
    return cautions


def could_hold(column: str, parameters: Sequence[Parameter]) -> str:
    """The sentence that says which `parameters` the unread `column` could hold."""
    names = " or ".join(parameter.name for parameter in parameters)
    return f"{column} could hold {names}, but the model's value would be used."


def not_of_model(columns: pd.DataFrame, model: "Model") -> pd.DataFrame:
    """The `columns` that are not, in any unit, a sensor or a fixed parameter of `model`."""
    parameters = (*model.parameters, *model.dormant)
    own = [*model.sensors, *(each for each in parameters if each.unknown or not each.measured)]
    stems = {guess(each.column, None, None).stem.lower() for each in own}
    return columns.loc[:, [guess(name, None, None).stem.lower() not in stems for name in columns]]


def _refuse_spare_thickness(survey: Survey, model: "Model", layers: Sequence[Parameter]) -> None:
    every = [each for each in model.parameters if each.key == "thickness"]
    given = [number for number, each in enumerate(every, 1) if each not in layers]
    for spare in spare_thicknesses(survey, model):
        if np.isnan(spare.values).all() or layer_number(spare.parameter.owner) in given:
            continue
        if spare.heading:
            raise _stop(survey, spare.heading, layers)
        raise InputError(
            f"{survey.source}: {could_hold(spare.origin, layers)} In that table, name it after "
            f"its layer, as in {layers[0].column}, or remove it."
        )


def _stop(survey: Survey, heading: str, parameters: Sequence[Parameter]) -> InputError:
    unit = guess(heading, None, None).unit or parameters[0].unit
    names = [each.stem_for().replace("_", " ") for each in parameters[:2]]
    if parameters[0].name == RADIUS.name:
        names.append("plate diameter")
    mends = " or ".join(option("columns", {heading: f"{name} ({unit.symbol})"}) for name in names)
    return InputError(
        f"{survey.source}: {could_hold(f'the column {heading}', parameters)} Say what it is, as in "
        f"{mends}. {set_aside(heading)}"
    )


def _unread_numbers(columns: pd.DataFrame) -> list[str]:
    """The headings of the columns of numbers that are no labels, and have no unit but a load's."""
    headings = (guess(name, None, None) for name in columns)
    return [
        heading.name
        for heading in headings
        if heading.role is Role.OTHER
        if heading.unit is None or heading.unit.dimension in ("force", "pressure")
        if np.isfinite(typical_of(columns[heading.name], heading.unit))
    ]


def _listed(headings: Sequence[str]) -> str:
    more = len(headings) - _LISTED_COLUMNS
    return ", ".join(headings[:_LISTED_COLUMNS]) + (f" and {more} more" if more > 0 else "")
