"""The forward response of a model, as a table."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ...fem.layered.dynamic import sine_squared
from ..errors import InputError
from ..model.model import Model, Schema
from ..model.pulses import under_pulse

MAX_READINGS = 200_000_000


def simulate(
    model: Model,
    values: Mapping[str, Any] | None = None,
    *,
    history: bool = False,
    pulse: tuple[Any, Any] | None = None,
    labels: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row of readings for each case, in the columns that `backcalculate` reads.

    Parameters
    ----------
    values
        Parameters by name, as SI numbers or arrays, or as text such as "3 GPa". An uncertain
        parameter is taken at its value; an unknown one must be given.
    history
        Give each case a row for each time.
    pulse
        Times (s) and loads (N) of a recorded pulse, in place of the model's sin² one.
    labels
        Columns to carry along, with a row for each case.
    """
    values, recorded = dict(values or {}), None
    if pulse is not None:
        model, recorded = under_pulse(model, *pulse)
    model = model.with_history() if history else model
    cases, given = assemble_cases(model, values)
    shown = sorted({*given, *model.load_places})
    if recorded is not None:
        cases = np.hstack([cases, np.tile(recorded, (len(cases), 1))])
    readings = model.forward(cases)(cases)
    if model.time and not history:
        readings = readings.reshape(len(cases), len(model.sensors), -1).max(axis=-1)
        model = replace(model, time=())
    table = tabulate(model, cases, readings, shown)
    if labels is not None:
        rows = np.arange(len(table)) * len(labels) // len(table)
        labels = labels.rename(columns=lambda name: f"input_{name}" if name in table else name)
        table = pd.concat([labels.iloc[rows].reset_index(drop=True), table], axis=1)
    return table


def assemble_cases(model: Model, values: Mapping[str, Any]) -> tuple[np.ndarray, list[int]]:
    """Checked (case, parameter) values in SI, and the places of those that were given."""
    given = {}
    stand_ins = {
        alias.name: (name, alias, k) for name, (alias, k) in model.solver.aliases().items()
    }
    for name, value in values.items():
        target, kind, factor = stand_ins.get(name.lower()) or (name, model[name], 1.0)
        try:
            value = kind.parse(value) if isinstance(value, str) else value
            given[model.index(target)] = factor * np.asarray(value, float)
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
    try:
        shape = np.broadcast_shapes((1,), *(value.shape for value in given.values()))
    except ValueError:
        raise InputError("The arrays of values differ in length. Give one per case.") from None
    if math.prod(shape) * len(model.sensors) * max(1, len(model.time)) > MAX_READINGS:
        raise InputError(f"That is over {MAX_READINGS:,} readings. Use generate, which streams.")
    if 0 in shape:
        raise InputError("There are no cases to simulate. Give at least one.")

    cases = np.empty((*shape, len(model.parameters)))
    cases[...] = model.nominal
    for place, parameter in enumerate(model.parameters):
        if place in given:
            cases[..., place] = value = given[place]
            if not (possible := parameter.possible(value)).all():
                case = int(np.argmin(possible))
                objection = parameter.objection(value.flat[case])
                raise InputError(
                    f"{parameter.name}, case {case + 1}: {objection} (numbers are SI)."
                )
        elif parameter.value is None:
            example = parameter.unit.show(parameter.from_share(0.5)).replace(" ", "")
            state = "is unknown" if parameter.unknown else "is not given"
            raise InputError(
                f"{model.source}: {parameter.name} {state}, and a simulation needs its value. "
                f"Give one in the model, or with --set {parameter.name}={example}."
            )
    return cases.reshape(-1, len(model.parameters)), list(given)


def tabulate(
    schema: Schema, cases: np.ndarray, readings: np.ndarray, shown: list[int]
) -> pd.DataFrame:
    """The `shown` parameters and the readings, each in its column's unit."""
    parameters, times = [schema.parameters[place] for place in shown], len(schema.time)
    names = [each.column for each in (*parameters, *schema.sensors)]
    sizes = np.array([each.unit.size for each in (*parameters, *schema.sensors)])
    values = cases[:, shown]
    if times:
        values = np.repeat(values, times, axis=0)
        readings = readings.reshape(len(cases), -1, times).swapaxes(1, 2).reshape(len(values), -1)
    zeros = np.array([each.unit.zero for each in (*parameters, *schema.sensors)])
    numbers = np.concatenate([values, readings], axis=1)
    numbers /= sizes
    numbers += zeros
    table = pd.DataFrame(numbers, columns=_labels(tuple(names)), copy=False)
    return _as_traces(table, schema, cases) if times else table


@lru_cache(maxsize=16)
def _labels(names: tuple[str, ...]) -> pd.Index:
    """Making an index takes longer than solving a basin."""
    return pd.Index(names)


def _as_traces(table: pd.DataFrame, schema: Schema, cases: np.ndarray) -> pd.DataFrame:
    time = np.array(schema.time)
    table.insert(0, "case", np.repeat(np.arange(1, len(cases) + 1), len(time)))
    table.insert(1, "time_ms", np.tile(np.round(1000 * time, 9), len(cases)))
    if "load_kn" in table:
        recorded = cases[:, len(schema.parameters) :]
        duration = cases[:, schema.index("load.duration"), None]
        table["load_kn"] *= (recorded if recorded.size else sine_squared(time, duration)).ravel()
    return table
