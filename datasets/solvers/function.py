"""A user's own function as a forward model."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..model.model import Forward, Model, Sensor, Solver
from ..model.parameters import Parameter
from ..model.units import NUMBER, lookup_unit


@dataclass(frozen=True)
class FunctionSolver(Solver):
    function: Callable[..., Any]
    name: str

    def facts(self) -> dict[str, str]:
        return {"solver": self.name}

    def forward(self, model: Model, cases: np.ndarray | None) -> Forward:
        def run(values: np.ndarray) -> np.ndarray:
            import jax

            with jax.enable_x64():
                given = {p.name: v for p, v in zip(model.parameters, values.T, strict=True)}
                outputs = self.function(**given)
            outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
            readings = np.column_stack([np.asarray(output, float) for output in outputs])
            if readings.shape != (len(values), len(model.sensors)):
                raise InputError(
                    f"{model.source} gave an array of shape {readings.shape} for {len(values)} "
                    f"cases. Return {len(model.sensors)} arrays, with a value for each case."
                )
            return readings

        return run


def function_model(
    function: Callable[..., Any],
    parameters: Mapping[str, Any],
    outputs: Sequence[str],
    *,
    relative_noise: float = 0.01,
    absolute_noise: float = 0.0,
    version: str | None = None,
) -> Model:
    """A model of your own, for everything that takes one.

    `function` takes an array for each of `parameters`, by name and in SI, and returns an SI array
    for each of `outputs`. Parameters are written as in a model file. Output names may end in a
    unit for tables, as in `tip_mm`.

    pavinv cannot see when your code changes, so nothing stored is reused for another call of
    `function_model` unless both have the same `version`.

    >>> beam = function_model(
    ...     lambda modulus, force: force / (48e-6 * modulus),
    ...     {"modulus": {"min": "1 GPa", "max": "50 GPa"}, "force": "1 kN"},
    ...     ["sag_mm"],
    ... )
    >>> beam["modulus"].column
    'modulus_gpa'
    """
    name = f"function {getattr(function, '__name__', 'of your own')}"
    read = []
    for key, written in parameters.items():
        sample = written.get("value", written.get("min")) if isinstance(written, dict) else written
        symbol = str(sample).lstrip("+-.0123456789eE").strip()
        kind = Parameter(key, lookup_unit(symbol) or NUMBER, measured=True)
        try:
            parameter = kind.read(written)
        except InputError as error:
            raise InputError(f"{name}, {key}: {error}") from None
        # A value with a unit, such as a modulus, does not scatter through zero.
        if parameter.unit.symbol and (parameter.value or 0) > 0:
            parameter = replace(parameter, limits=(0.0, np.inf))
        read.append(parameter)
    units = [
        lookup_unit(output.rpartition("_")[2]) if "_" in output else None for output in outputs
    ]
    sensors = tuple(
        Sensor(output, unit or NUMBER, relative_noise, absolute_noise)
        for output, unit in zip(outputs, units, strict=True)
    )
    solver = FunctionSolver(function, name)
    facts = solver.facts() | {"version": version or uuid.uuid4().hex}
    return Model(tuple(read), sensors, facts, source=name, solver=solver)
