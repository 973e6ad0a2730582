"""The one idea that sampling, training, fitting and studies are written against."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError, suggest
from ..storage.cache import fingerprint
from .parameters import Parameter
from .survey import Measurements
from .units import Unit

# SI values as (case, parameter), to SI readings as (case, reading).
Forward = Callable[[np.ndarray], np.ndarray]

POSITION_TOLERANCE = 1.001e-3  # m
SCALE_IS_LOST = (
    "The load and all the moduli are unknown. Scaling them all together changes no reading, so "
    "only their ratios can be found. Give the load, or one of the moduli."
)


@dataclass(frozen=True)
class Sensor:
    """One output of a model. Its noise has a relative and an absolute (SI) part, in quadrature."""

    column: str
    unit: Unit
    relative_noise: float = 0.0
    absolute_noise: float = 0.0
    position: tuple[float, ...] = ()

    def same_as(self, other: "Sensor") -> bool:
        """Whether both measure the same thing at the same place, to a millimetre."""
        if not self.position or len(self.position) != len(other.position):
            return self.column == other.column and self.position == other.position
        gap = np.abs(np.subtract(self.position, other.position)).max()
        return self.unit == other.unit and bool(gap <= POSITION_TOLERANCE)


class Solver:
    """The physics behind a model. A new kind overrides `facts` and `forward`."""

    # Whether readings are a basin, whose misfit engineers judge in percent of each reading.
    # Strains that pass through zero are not.
    judged_in_percent = False

    def facts(self) -> dict[str, str]:
        """All that its readings depend on, parameters and sensors aside. "solver" names it."""
        raise NotImplementedError

    def forward(self, model: "Model", cases: np.ndarray | None) -> Forward:
        """The batched map, good over the model's ranges and at any further `cases`."""
        raise NotImplementedError

    def aliases(self) -> dict[str, tuple[Parameter, float]]:
        """Other ways to give a parameter, by its name: a stand-in, and the factor on it."""
        return {}

    def reading_options(self, model: "Model") -> dict[str, Any] | None:
        """What the model tells `read_measurements`; None if no field format suits this solver."""
        return None

    def adapt(self, model: "Model", measurements: Measurements) -> "Model":
        """The model, with whatever the measurements settle about its sensors."""
        return model

    def explain(self, model: "Model") -> list[str]:
        """Reasons, known in advance, why no readings could determine this model's unknowns."""
        return []

    def with_history(self, model: "Model") -> "Model":
        """The model, reading each sensor through time."""
        raise InputError(f'{model.source}: only solver = "dynamic" has time histories.')


@dataclass(frozen=True)
class Schema:
    """What goes into a model and what comes out. Databases and networks each keep one.

    Readings are proportional to the parameter named by `load`, if any. With `time` (s), each
    sensor has a reading at every time, and a case's readings run sensor by sensor.
    """

    parameters: tuple[Parameter, ...]
    sensors: tuple[Sensor, ...]
    facts: dict[str, str]
    load: str | None = None
    time: tuple[float, ...] = ()
    text: str = ""
    source: str = "model"

    @property
    def unknowns(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.unknown]

    @property
    def unknown_places(self) -> dict[int, Parameter]:
        return {place: each for place, each in enumerate(self.parameters) if each.unknown}

    @property
    def load_places(self) -> list[int]:
        """The parameters that describe a drop's load. A table of readings always shows them."""
        return [place for place, each in enumerate(self.parameters) if each.of_load]

    @property
    def nominal(self) -> np.ndarray:
        """Each parameter's value, or NaN where it has none."""
        return np.array([np.nan if p.value is None else p.value for p in self.parameters])

    def varying(self, exact: bool = False) -> list[Parameter]:
        """The parameters that differ between samples. If `exact`, the uncertain ones do not."""
        return [p for p in self.parameters if p.unknown or (p.uncertain and not exact)]

    def index(self, name: str) -> int:
        """The place of the parameter called `name`, in any letter case."""
        names = [parameter.name.lower() for parameter in self.parameters]
        if name.lower() not in names:
            raise InputError(f"{self.source} has no parameter {name}. {suggest(name, names)}")
        return names.index(name.lower())

    def places(self, parameters: Sequence[Parameter]) -> list[int]:
        return [self.index(parameter.name) for parameter in parameters]

    def __getitem__(self, name: str) -> Parameter:
        return self.parameters[self.index(name)]

    def per_reading(self, by_sensor: Sequence[Any] | np.ndarray) -> np.ndarray:
        """A value for each sensor, repeated for each of its readings."""
        return np.repeat(by_sensor, max(1, len(self.time)))

    def noise(self, readings: np.ndarray) -> np.ndarray:
        """The standard deviation of each of `readings`."""
        relative = self.per_reading([sensor.relative_noise for sensor in self.sensors])
        absolute = self.per_reading([sensor.absolute_noise for sensor in self.sensors])
        return np.sqrt((relative * readings) ** 2 + absolute**2)

    def to_json(self) -> str:
        """Everything but the model file's text and name."""
        record = {key: getattr(self, key) for key in ("facts", "load", "time")}
        record["parameters"] = [asdict(parameter) for parameter in self.parameters]
        record["sensors"] = [asdict(sensor) for sensor in self.sensors]
        return json.dumps(record)

    @staticmethod
    def from_json(written: str, text: str, source: str) -> "Schema":
        def thaw(kind: type, record: dict[str, Any]) -> Any:
            values = {k: tuple(v) if isinstance(v, list) else v for k, v in record.items()}
            return kind(**values | {"unit": Unit(**record["unit"])})

        record = json.loads(written)
        parameters = tuple(thaw(Parameter, each) for each in record["parameters"])
        sensors = tuple(thaw(Sensor, each) for each in record["sensors"])
        time = tuple(record["time"])
        return Schema(parameters, sensors, record["facts"], record["load"], time, text, source)

    def fingerprint(self, *settings: Any) -> str:
        """A short name that changes with anything that changes the readings, or with `settings`."""
        return fingerprint(self.to_json(), *settings)


@dataclass(frozen=True)
class Model(Schema):
    """A batched map from named parameters to named readings. `defaults` lists those it took."""

    solver: Solver = field(default_factory=Solver)
    defaults: tuple[str, ...] = ()

    def forward(self, cases: np.ndarray | None = None) -> Forward:
        """The map itself, good over the model's ranges and at any further `cases`."""
        if not self.sensors:
            raise InputError(
                f"{self.source} has no sensors. Add, for example, "
                '[sensors] with offsets = ["0 mm", "300 mm", "600 mm"].'
            )
        return self.solver.forward(self, cases)

    def with_history(self) -> "Model":
        """This model, with time histories as its readings."""
        return self if self.time else self.solver.with_history(self)

    def changed(self, name: str, **changes: Any) -> "Model":
        """This model, with `changes` to the fields of one parameter."""
        parameters = list(self.parameters)
        parameters[self.index(name)] = replace(self[name], **changes)
        return replace(self, parameters=tuple(parameters))

    def require_values(self) -> None:
        """Raise if a parameter has neither a value nor a range."""
        for parameter in self.parameters:
            if parameter.value is None and not parameter.unknown:
                raise InputError(f"{self.source} does not give {parameter.name}. Add it.")
