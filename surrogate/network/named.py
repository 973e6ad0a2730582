"""A network's inputs by name: from a mapping or a DataFrame, to SI arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jax.core import Tracer

from ...datasets.errors import InputError, suggest
from ...datasets.model.parameters import Parameter
from ...datasets.model.schema import Schema
from ...datasets.model.sensors import Sensor
from ...datasets.readers.cells.frames import to_numbers
from ...datasets.synthetic.run_columns import unit_of
from .ranges import differs

Named = Mapping[str, Any] | pd.DataFrame
_SOURCE = "the network's inputs"


def read_named(schema: Schema, named: Named) -> dict[str, Any]:
    """The SI values in `named`, by the `name` of each parameter and sensor that it gives.

    A key is a column with its unit, or in a mapping a bare name, whose values are then SI.
    """
    members, found = (*schema.parameters, *schema.sensors), {}
    is_table = isinstance(named, pd.DataFrame)
    for key, written in named.items():
        bare = None if is_table else next((m for m in members if m.name == key), None)
        if bare is not None:
            matches = [(bare, None)]
        else:
            matches = [(m, unit) for m in members if (unit := unit_of(str(key), m, _SOURCE))]
        if not (matches or is_table):  # a table may well hold labels
            choices = suggest(str(key), [member.column for member in members])
            raise InputError(f"{schema.source} has no parameter or sensor {key}. {choices}")
        for member, unit in matches:
            if member.name in found:
                raise InputError(f"Two of {_SOURCE} give {member.name}. Remove {key}.")
            values = _numbers(member, written, str(key), bare is not None)
            found[member.name] = unit.to_si(values) if unit else values
    return found


def _numbers(member: Parameter | Sensor, written: Any, key: str, bare: bool) -> Any:
    if isinstance(written, Tracer):
        return written
    if isinstance(written, pd.Series):
        return to_numbers(written)[0]
    try:
        is_text = isinstance(written, str) and bare and isinstance(member, Parameter)
        return np.asarray(member.parse(written) if is_text else written, float)  # pyright: ignore
    except ValueError as error:
        raise InputError(f"{key}: {error}") from None


def matrix_of(
    schema: Schema, members: Sequence[Parameter | Sensor], given: Mapping[str, Any], xp: Any
) -> Any:
    """The `given` SI values of `members` side by side, as (case, column).

    A parameter that is not given takes its value in `schema`. A trace is (case, time).
    """
    blocks = []
    for member in members:
        own = schema[member.name].value if isinstance(member, Parameter) else None
        if (values := given.get(member.name, own)) is None:
            raise InputError(f"{schema.source} must be told {member.column}. Add it.")
        width = schema.samples if isinstance(member, Sensor) else 1
        if width > 1 and np.shape(values)[-1:] != (width,):
            raise InputError(f"{member.column} is a trace. Give {width} samples for each case.")
        blocks.append(xp.reshape(xp.asarray(values), (-1, width)))
    held = [np.size(given[p.name]) for p in schema.parameters if p.name in given]
    counts = {*map(len, blocks), *held} - {1}
    if len(counts) > 1 or 0 in counts:
        raise InputError("The inputs are empty, or differ in length. Give one value for each case.")
    count = max(counts, default=1)
    return xp.concatenate([xp.broadcast_to(b, (count, b.shape[1])) for b in blocks], axis=1)


def any_differs(held: Sequence[Parameter], given: Mapping[str, Any]) -> Any:
    """For each case, whether a `given` value is not that at which its parameter was `held`."""
    other: Any = False
    for parameter in held:
        if parameter.name in given:
            other = other | differs(parameter, given[parameter.name]).reshape(-1)
    return other
