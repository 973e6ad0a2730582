"""What a table's runs really cover, which a network must know whatever the model says."""

from dataclasses import replace

import numpy as np

from ..model.model import Model
from ..model.notices import Code, Notices, Severity
from ..model.parameters import Parameter
from ..model.schema import Schema

OTHER_THAN_MODEL = Code("runs differ from the model", Severity.CAUTION)
NOT_IN_TABLE = Code("not in the table", Severity.NOTE)

_ROUNDING = 1e-6  # values that differ by a smaller share are the same
# Runs fill a range if they end this near its ends, as shares of it: inside, and beyond.
_SHORT, _BEYOND = 0.02, 1e-4
# Runs show a model's scatter if theirs about its value is within this factor of it.
_SAME_SCATTER = 1.5
_WIDE = 8  # the factor that a range spans, above which it may be logarithmic


def covered_schema(
    model: Model, values: dict[str, np.ndarray], notices: Notices
) -> tuple[Schema, list[Parameter]]:
    """The schema of runs with these SI `values` by name, and the parameters that vary in them.

    Where the model gives a value and the runs vary it, it gets their range, as a known input.
    """
    varying = {n for n, v in values.items() if np.ptp(v) > _ROUNDING * abs(v).max()}
    parameters = []
    for stated in model.parameters:
        if stated.name in varying:
            parameters.append(_varied(stated, values[stated.name], model, notices))
        elif stated.name in values:
            parameters.append(_constant(stated, float(values[stated.name][0]), model, notices))
        else:
            parameters.append(replace(stated, cov=0.0, sd=0.0))
    if absent := [p for p in parameters if p.name not in values]:
        listed = ", ".join(f"{p.name} = {p.describe()}" for p in absent)
        notices.add(NOT_IN_TABLE, f"The runs are taken to have the model's {listed}.")
    known = [
        p.name
        for p in parameters
        if p.unknown and (p.name in model.known_inputs or not model[p.name].unknown)
    ]
    schema = Schema(
        tuple(parameters), model.sensors, model.facts, model.load, model.text, model.source
    )
    return replace(schema, known_inputs=tuple(known)), [p for p in parameters if p.name in varying]


def _constant(stated: Parameter, value: float, model: Model, notices: Notices) -> Parameter:
    fixed = replace(stated, value=value, bounds=None, step=None, cov=0.0, sd=0.0)
    moved = stated.value is not None and not np.isclose(value, stated.value, _ROUNDING, 0)
    if moved or _has_range(stated):
        words = (
            f"Every run has {stated.name} = {fixed.describe()}, and a network will hold only "
            f"there. {model.source} says {stated.describe()}."
        )
        notices.add(OTHER_THAN_MODEL, words, subject=stated.name)
    return fixed


def _varied(stated: Parameter, values: np.ndarray, model: Model, notices: Notices) -> Parameter:
    low, high = float(values.min()), float(values.max())
    if stated.uncertain and stated.value is not None:
        scatter = np.sqrt(np.mean((values - stated.value) ** 2)) / stated.scatter(stated.value)
        if 1 / _SAME_SCATTER < scatter < _SAME_SCATTER:
            return stated
    if stated.name == model.load and (not stated.unknown or stated.name in model.known_inputs):
        # Readings are learnt per unit load, so any load will do.
        usual = stated.value or float(np.median(values))
        return replace(stated, value=usual, bounds=None, step=None, cov=0.0, sd=0.0)
    log = low > 0 and (stated.log if _has_range(stated) else _is_logarithmic(stated, values))
    ranged = replace(stated, value=None, bounds=(low, high), step=None, log=log)
    if not _has_range(stated):
        return ranged
    if log == stated.log:
        overshoots = np.array([-stated.to_share(low), stated.to_share(high) - 1])
        if ((overshoots > -_SHORT) & (overshoots < _BEYOND)).all():
            return stated
    span = " to ".join(map(stated.unit.show, (low, high)))
    words = (
        f"The runs cover {stated.name} from {span}, and a network will hold only there. "
        f"{model.source} says {stated.describe()}."
    )
    notices.add(OTHER_THAN_MODEL, words, subject=stated.name)
    return ranged


def _has_range(parameter: Parameter) -> bool:
    """Whether a model has given it one. Without a model, ranges are infinite until now."""
    return parameter.bounds is not None and bool(np.isfinite(parameter.bounds).all())


def _is_logarithmic(parameter: Parameter, values: np.ndarray) -> bool:
    """Whether positive `values` are moduli, or crowd towards the low end of a wide range."""
    low, middle, high = np.quantile(values, [0, 0.5, 1])
    crowded = high > _WIDE * low and middle - np.sqrt(low * high) < (low + high) / 2 - middle
    return bool(parameter.log or parameter.unit.dimension == "pressure" or crowded)
