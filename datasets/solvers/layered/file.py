"""The model file of a layered pavement."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, PlainValidator, model_validator

from ....fem.layers import MAX_LAYERS
from ...errors import InputError
from ...model.design import Design, DesignSolver
from ...model.grammar import (
    FORCE,
    LENGTH,
    MAX_SENSORS,
    MODULUS,
    POISSON,
    DeflectionNoise,
    Force,
    Modulus,
    Name,
    Table,
    fixed,
    named,
    one_of,
    require_distinct,
)
from ...model.model import Model
from ...model.parameters import Parameter
from ...model.survey import deflection_column
from ...model.units import unit
from .materials import LONG_TERM_MODULUS, MASTER_CURVE, MATERIALS
from .responses_file import MAX_WHEELS, PointTable, WheelTable, with_responses
from .solver import Stratum

THICKNESS = replace(LENGTH, limits=(5e-3, 100.0), cov=0.05, measured=True)
RADIUS = Parameter("load.radius", unit("mm"), (0.02, 1.0), measured=True, stem="radius")
DURATION = Parameter("load.duration", unit("ms"), (5e-3, 0.2), measured=True, stem="duration")
DELAY = Parameter("sensors.delay", unit("ms"), (-5e-3, 5e-3))
OFFSET = Parameter(unit=unit("mm"), limits=(-10.0, 10.0))
TEMPERATURE = Parameter(unit=unit("C"), limits=(-50.0, 90.0))
DEFAULT_DURATION = 0.030


def _free(symbol: str, low: float, high: float, log: bool = False) -> PlainValidator:
    kind = Parameter(limits=(low, high), log=log)
    return PlainValidator((replace(kind, unit=unit(symbol)) if symbol else kind).read)


RelaxationTime = Annotated[Parameter, _free("ms", 1e-12, 1e12, log=True)]
Exponent = Annotated[Parameter, _free("", 0.01, 0.99)]
Factor = Annotated[Parameter, _free("", 1e-2, 1e6, log=True)]


class Arm(Table):
    modulus: Annotated[Parameter, PlainValidator(replace(MODULUS, limits=(1.0, 1e12)).read)]
    time: RelaxationTime


class Curve(Table):
    glassy: Modulus
    time: RelaxationTime
    delta: Factor
    k: Exponent
    h: Exponent
    beta: Factor
    reference_temperature: Annotated[Parameter, PlainValidator(TEMPERATURE.read)]
    activation_energy: Annotated[Parameter, _free("kJ/mol", 1e4, 5e5)]


class LayerTable(Table):
    name: Name
    material: Annotated[str, one_of(*MATERIALS)] | None = None
    thickness: Annotated[Parameter, PlainValidator(THICKNESS.read)] | None = None
    modulus: Modulus
    poisson: Annotated[Parameter, PlainValidator(POISSON.read)]
    density: Annotated[Parameter, _free("kg/m3", 10.0, 1e4)] | None = None
    damping: Annotated[Parameter, _free("", 0.0, 0.3)] | None = None
    interface: Annotated[str, one_of("bonded", "slipping")] = "bonded"
    prony: list[Arm] = Field(default=[], max_length=30)
    master_curve: Curve | None = None
    temperature: Annotated[Parameter, PlainValidator(TEMPERATURE.read)] | None = None

    @model_validator(mode="after")
    def _one_rheology(self) -> "LayerTable":
        if self.prony and self.master_curve:
            raise InputError("prony and master_curve each describe the layer. Keep one.")
        if self.temperature and not self.master_curve:
            raise InputError("temperature only shifts a master_curve. Add one, or remove it.")
        return self

    def parameters(self, dynamic: bool) -> list[Parameter]:
        keys = ["thickness", "modulus", "poisson"] + (["density", "damping"] if dynamic else [])
        found = [named(getattr(self, key), self.name, key) for key in keys if getattr(self, key)]
        for number, arm in enumerate(self.prony, start=1):
            found += [named(value, self.name, "prony", number, key) for key, value in arm]
        if curve := self.master_curve:
            found += [named(value, self.name, "master_curve", key) for key, value in curve]
            temperature = self.temperature or replace(
                TEMPERATURE, value=curve.reference_temperature.value
            )
            temperature = replace(temperature, measured=True, stem=f"{self.name}_temp")
            found.append(named(temperature, self.name, "temperature"))
        return found


class Load(Table):
    force: Force = FORCE
    radius: Annotated[Parameter, PlainValidator(RADIUS.read)] = RADIUS
    duration: Annotated[Parameter, PlainValidator(DURATION.read)] | None = None


class Sensors(Table):
    offsets: list[Annotated[float, fixed(OFFSET)]] = Field(default=[], max_length=MAX_SENSORS)
    noise: DeflectionNoise = DeflectionNoise.model_construct()
    delay: Annotated[Parameter, PlainValidator(DELAY.read)] | None = None

    @model_validator(mode="after")
    def _distinct(self) -> "Sensors":
        require_distinct([deflection_column(offset) for offset in self.offsets], "sensors")
        return self


class LayeredFile(Table):
    solver: Annotated[str, one_of("dynamic", "static")] = "dynamic"
    bottom: Annotated[str, one_of("halfspace", "rigid")] | None = None
    load: Load = Load.model_construct()
    sensors: Sensors = Sensors.model_construct()
    layers: list[LayerTable] = Field(min_length=1, max_length=MAX_LAYERS)
    wheels: list[WheelTable] = Field(default=[], max_length=MAX_WHEELS)
    points: list[PointTable] = Field(default=[], max_length=MAX_SENSORS)
    design: Design = Design.model_construct()

    @model_validator(mode="after")
    def _layers_stack(self) -> "LayeredFile":
        require_distinct([layer.name for layer in self.layers] + ["load", "sensors"], "names")
        last = self.layers[-1]
        for layer in self.layers:
            if layer.thickness is None and (layer is not last or self.bottom == "rigid"):
                raise InputError(f"{layer.name}.thickness is missing. Add it, with its unit.")
            if self.solver == "dynamic" and not (layer.density and layer.damping):
                raise InputError(
                    f"the dynamic solver needs {layer.name}.density and {layer.name}.damping. "
                    "Add them, or a material."
                )
            if self.solver == "static" and (layer.prony or layer.master_curve):
                raise InputError(f'{layer.name} is viscoelastic. Use solver = "dynamic".')
        if self.bottom != "rigid" and (last.thickness or last.interface != "bonded"):
            raise InputError(
                f"{last.name} is the last layer, a half-space, so it has no thickness or "
                'interface. Remove that key, or put bottom = "rigid" at the top of the file.'
            )
        return self

    @model_validator(mode="after")
    def _points_placed(self) -> "LayeredFile":
        if self.wheels and not self.points:
            raise InputError("wheels act only on points. Add [[points]], or remove the wheels.")
        if self.points and self.solver != "static":
            raise InputError('points have static responses only. Put solver = "static" at the top.')
        if self.points:
            owners = [f"wheel{number + 1}" for number in range(len(self.wheels))]
            require_distinct([layer.name for layer in self.layers] + owners, "names")
            self.model()  # Here its errors get the file's name.
        return self

    def model(self) -> Model:
        dynamic = self.solver == "dynamic"
        parameters = [each for layer in self.layers for each in layer.parameters(dynamic)]
        parameters += [self.load.force, self.load.radius]
        if dynamic:
            parameters.append(self.load.duration or replace(DURATION, value=DEFAULT_DURATION))
        strata = tuple(
            Stratum(layer.name, layer.material, layer.interface == "slipping")
            for layer in self.layers
        )
        noise = self.sensors.noise
        settings = self.bottom, noise.relative, noise.absolute, self.sensors.delay
        solver = DesignSolver(dynamic, strata, *settings, design=self.design)
        sensors = solver.sensors(self.sensors.offsets)
        model = Model(tuple(parameters), sensors, solver.facts(), "load.force", solver=solver)
        return with_responses(model, self.wheels, self.points) if self.points else model


def fill_defaults(content: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The file's content with its materials' presets filled in, and every default in words."""
    defaults = []
    dynamic = str(content.get("solver", "dynamic")).strip().lower() == "dynamic"
    if "solver" not in content:
        defaults.append("solver: dynamic")
    if dynamic and "duration" not in _table(content.get("load")):
        defaults.append("load.duration: 30 ms")
    noise = _table(_table(content.get("sensors")).get("noise"))
    for part, size in (("relative", "1%"), ("absolute", "2 µm")):
        if part not in noise:
            defaults.append(f"sensors.noise.{part}: {size}")

    def complete(layer: Any) -> Any:
        if not isinstance(layer, dict):
            return layer
        material = str(layer.get("material", "")).strip().lower()
        layer = ({"name": material} if material else {}) | layer
        name = layer.get("name")
        preset = dict(MATERIALS.get(material, {}))
        if "master_curve" in layer or "prony" in layer:
            preset |= {"modulus": LONG_TERM_MODULUS, "damping": 0}
        if isinstance(curve := layer.get("master_curve"), dict):
            layer["master_curve"] = MASTER_CURVE | curve
            defaults.extend(_unused(MASTER_CURVE, curve, f"{name}.master_curve"))
        if not dynamic:
            preset = {key: preset[key] for key in ("modulus", "poisson") if key in preset}
        defaults.extend(_unused(preset, layer, name))
        if "thickness" in layer and not _table(layer["thickness"]).keys() & {"cov", "sd", "min"}:
            defaults.append(f"{name}.thickness: uncertain by 5%")
        return preset | layer

    if isinstance(content.get("layers"), list):
        content = content | {"layers": [complete(layer) for layer in content["layers"]]}
    return content, defaults


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _unused(preset: dict[str, Any], given: dict[str, Any], owner: Any) -> list[str]:
    return [
        f"{owner}.{key}: {' to '.join(value.values()) if isinstance(value, dict) else value}"
        for key, value in preset.items()
        if key not in given
    ]
