"""Finding a model's parameters and sensors in a survey, or in a user's table of cases."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError, option
from ..model.notices import Code, Notices, Severity
from ..model.parameters import Parameter, StandIn
from ..model.quantities import thickness_of
from ..model.sensors import Sensor
from ..model.survey import Recorded, Survey
from ..model.units import Unit, lookup_unit
from ..storage.files import PathLike
from .cells.frames import to_numbers
from .tables.names import layer_key

if TYPE_CHECKING:
    from ..model.model import Model

UNUSED_COLUMN = Code("unused column", Severity.CAUTION)


def find_readings(survey: Survey, sensor: Sensor) -> np.ndarray | None:
    """Each row's SI reading of `sensor`, if the survey has that sensor by its place or its name."""
    for own, readings in zip(survey.sensors, survey.readings.T, strict=True):
        if sensor.same_as(own):
            return readings
    for heading, cells in survey.carried.items():
        if str(heading).lower() == sensor.column.lower():
            return sensor.unit.to_si(to_numbers(cells)[0])
    return None


def find_values(
    survey: Survey, parameter: Parameter, stand_ins: Sequence[StandIn] = ()
) -> Recorded | None:
    """What the survey holds of `parameter`: from its reader, or in a column of the user's."""
    if found := survey.recorded.get(_recorded_name(survey, parameter)):
        return found
    for heading, unit in parameter_column(survey.carried, parameter, stand_ins, survey.source):
        numbers, unreadable = to_numbers(survey.carried[heading])
        return Recorded(parameter, unit.to_si(numbers), f"the column {heading}", unreadable)
    return None


def unused_columns(survey: Survey, model: "Model") -> Notices:
    """A caution for each column that looks as if it would set a parameter, and does not."""
    cautions = Notices()

    def unused(parameter: Parameter, reason: str) -> None:
        words = f"The column {parameter.column} is not used, because {reason}."
        cautions.add(UNUSED_COLUMN, words, subject=parameter.name)

    claimed = {_recorded_name(survey, parameter) for parameter in model.parameters}
    for name, recorded in survey.recorded.items():
        if recorded.parameter.key == "thickness" and name not in claimed:
            reason = "the model has no layer of that name with a thickness. Rename one of them"
            unused(recorded.parameter, reason)
    headings = {str(heading).lower(): heading for heading in survey.carried}
    for parameter in model.parameters:
        heading = headings.get(parameter.column.lower())
        if parameter.measured and parameter.unknown:
            if heading or _recorded_name(survey, parameter) in survey.recorded:
                mend = "Give it a value, not a range, to use the column"
                unused(parameter, f"{parameter.name} is solved for. {mend}")
        elif heading and not (parameter.measured or parameter.unknown):
            values = parameter.unit.to_si(to_numbers(survey.carried[heading])[0])
            if not np.allclose(values[np.isfinite(values)], parameter.value or 0, 1e-6, 0):
                value = parameter.describe()
                unused(parameter, f"the model sets {parameter.name} to {value} for every row")
    return cautions


def missing_sensors(survey: Survey, model: "Model", absent: Iterable[Sensor]) -> InputError:
    """The error for a survey that lacks the `absent` sensors of `model`."""
    return InputError(
        f"{survey.source} lacks the column {', '.join(sensor.column for sensor in absent)}, which "
        f"{model.source} measures. Add or rename it (see {option('columns')} and "
        f"{option('gauges')}), or leave that sensor out with {option('ignore')}."
    )


def parameter_column(
    table: pd.DataFrame, parameter: Parameter, stand_ins: Sequence[StandIn], source: PathLike
) -> list[tuple[str, Unit]]:
    """The column of `table` that gives `parameter`, with its unit, as a list of one or none."""
    ways = [StandIn(parameter, parameter.name, 1.0)]
    for way in ways + [each for each in stand_ins if each.target == parameter.name]:
        units = {heading: column_unit(heading, way.parameter, source) for heading in table.columns}
        found = [
            (h, replace(unit, size=way.factor * unit.size)) for h, unit in units.items() if unit
        ]
        if len(found) > 1:
            both = " and ".join(str(heading) for heading, _ in found)
            raise InputError(f"{source}: {both} each give {parameter.name}. Remove one.")
        if found:
            return found
    return []


def column_unit(column: str, parameter: Parameter, source: PathLike) -> Unit | None:
    """The unit of `column`, if it holds `parameter`: `base_modulus_mpa` or `Base modulus (ksi)`."""
    heading = plain_words(column)
    if heading == plain_words(parameter.column):
        return parameter.unit
    for stem in filter(None, (plain_words(parameter.name), plain_words(parameter.stem))):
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


def plain_words(text: str) -> str:
    """A heading in lower case, with underscores for its spaces, stops and brackets."""
    return re.sub(r"[\s.()\[\]]+", "_", str(text).lower()).strip("_")


def _recorded_name(survey: Survey, parameter: Parameter) -> str:
    """The name under which a reader has recorded `parameter`, if it has."""
    if parameter.key == "thickness" and parameter.name not in survey.recorded:
        return thickness_of(layer_key(parameter.owner)).name
    return parameter.name
