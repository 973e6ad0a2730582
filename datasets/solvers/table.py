"""A model whose readings come from another program: `solver = "table"`, and its file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from ..errors import InputError, suggest
from ..model.cases import Cases
from ..model.grammar import MAX_SENSORS, RelativeNoise, Table, require_distinct
from ..model.model import Forward, Model, Solver
from ..model.notices import DEFAULT, Notices
from ..model.parameters import Parameter
from ..model.quantities import FORCE
from ..model.schema import Schema
from ..model.sensors import Sensor
from ..model.units import parse_quantity
from .function import read_parameter, read_sensor

MAX_PARAMETERS = 64
RELATIVE_NOISE = 0.01
TABLE = "table"
_LOAD_NAMES = ("load", "force", "load_force", FORCE.name)


@dataclass(frozen=True)
class TableSolver(Solver):
    """Computes nothing. `load` names the parameter in which the runs are said to be linear."""

    load: str | None = None
    name: str = TABLE
    dynamic: bool = False
    stated_facts: tuple[tuple[str, str], ...] = ()
    predicts = False
    extensible = False

    def facts(self, model: Model) -> dict[str, str]:
        return dict(self.stated_facts)

    def proportional_to(self, model: Model) -> str | None:
        return self.load

    def forward(self, model: Model, cases: Cases | None) -> Forward:
        raise InputError(
            f"{model.source} has no solver to compute its readings. Import its runs, train a "
            "forward network on them, and let that stand in for the solver."
        )


def solverless(schema: Schema) -> Model:
    """The model that a database or a network describes, without the means to compute it."""
    solver = TableSolver(schema.load, TABLE, bool(schema.times), tuple(schema.facts.items()))
    return Model(
        schema.parameters,
        schema.sensors,
        text=schema.text,
        source=schema.source,
        known_inputs=schema.known_inputs,
        solver=solver,
    )


def table_model(
    parameters: Sequence[Parameter],
    sensors: Sequence[Sensor],
    inputs: Iterable[str] | None,
    proportional_to: str | None,
) -> Model:
    """The model of these `parameters` and `sensors`. The rest is as in `TableFile`."""
    if len(parameters) > MAX_PARAMETERS or len(sensors) > MAX_SENSORS:
        raise InputError(f"give at most {MAX_PARAMETERS} parameters and {MAX_SENSORS} sensors.")
    loads = [p for p in parameters if p.unit.dimension == "force" and p.name in _LOAD_NAMES]
    # Under whichever name, a survey's column `load_kn` must reach it.
    parameters = [
        replace(p, stem=FORCE.stem, limits=FORCE.limits if p.of_load else p.limits)
        if p in loads
        else p
        for p in parameters
    ]
    require_distinct([each.column for each in (*parameters, *sensors)], "columns")
    by_name = {name.lower(): p for p in parameters for name in (p.stem_for(), p.column, p.name)}

    def find(name: str) -> Parameter:
        if name.lower() not in by_name:
            raise InputError(f"{name} is not a parameter. {suggest(name, by_name)}")
        return by_name[name.lower()]

    known = loads if inputs is None else map(find, inputs)
    return Model(
        tuple(parameters),
        tuple(sensors),
        known_inputs=tuple(dict.fromkeys(each.name for each in known if each.unknown)),
        solver=TableSolver(find(proportional_to).name if proportional_to else None),
    )


class TableFile(Table):
    """The whole file. `parameters`, `sensors` and the noise are as `function_model` takes them.

    `inputs` are the parameters with a range that a test measures: by default, the load.
    `proportional_to` names the load, if every reading is proportional to it.
    """

    solver: str
    parameters: dict[str, Any] = Field(min_length=1)
    sensors: list[str] = Field(min_length=1)
    relative_noise: RelativeNoise = RELATIVE_NOISE
    absolute_noise: float | str = 0.0
    inputs: list[str] | None = None
    proportional_to: str | None = None

    def model(self) -> Model:
        """The model that the file describes."""
        parameters = [_parameter(name, written) for name, written in _flat(self.parameters)]
        sensors = [read_sensor(column, self.relative_noise, 0.0) for column in self.sensors]
        sensors = [replace(each, absolute_noise=self._absolute_noise(each)) for each in sensors]
        return table_model(parameters, sensors, self.inputs, self.proportional_to)

    def _absolute_noise(self, sensor: Sensor) -> float:
        """A number in a file has its unit, unless it is zero or the readings have none."""
        try:
            noise = (
                parse_quantity(self.absolute_noise, sensor.quantity) if self.absolute_noise else 0
            )
        except InputError as error:
            raise InputError(f"absolute_noise, for {sensor.column}: {error}") from None
        if noise < 0:
            raise InputError("absolute_noise cannot be negative. Remove its sign.")
        return float(noise)


def fill_defaults(content: dict[str, Any]) -> tuple[dict[str, Any], Notices]:
    """A file's `content` with `outputs` taken for `sensors`, and a notice of every default."""
    defaults = Notices()
    if "relative_noise" not in content:
        defaults.add(DEFAULT, f"{RELATIVE_NOISE:.0%}", subject="relative_noise")
    if "sensors" not in content:
        content = {"sensors" if key == "outputs" else key: each for key, each in content.items()}
    return content, defaults


def _parameter(name: str, written: Any) -> Parameter:
    parameter = read_parameter(name, written, "parameters")
    is_modulus = parameter.unit.dimension == "pressure" and min(parameter.bounds or [0]) > 0
    # A modulus is searched in its logarithm, as a layer's is.
    return replace(parameter, log=True) if is_modulus and "scale" not in written else parameter


def _flat(parameters: dict[str, Any], owner: str = "") -> Iterator[tuple[str, Any]]:
    """Each parameter by its whole name, since TOML reads `base.modulus` as a table in a table."""
    for key, written in parameters.items():
        if isinstance(written, dict) and not written.keys() & {"value", "min", "max", "cov", "sd"}:
            yield from _flat(written, f"{owner}{key}.")
        else:
            yield owner + key, written
