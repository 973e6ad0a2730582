"""The model file of a jointed concrete slab."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, PlainValidator, model_validator

from ....fem import slab as fem
from ...errors import InputError
from ...model.grammar import (
    COORDINATE,
    MAX_SENSORS,
    MODULUS,
    POISSON,
    Coordinate,
    DeflectionNoise,
    Force,
    Length,
    Modulus,
    Name,
    RelativeNoise,
    Table,
    fixed,
    named,
    one_of,
    require_distinct,
)
from ...model.model import Model
from ...model.notices import DEFAULT, Notices
from ...model.parameters import Parameter, StandIn
from ...model.quantities import FORCE
from ...model.sensors import Sensor, Span, Spot
from ...model.structure import JointedSlab
from ...model.units import unit
from .solver import SlabSolver

PRESSURE = Parameter("load.pressure", unit("MPa"), (1e3, 1e8), measured=True)
Poisson = Annotated[float, fixed(POISSON)]
Position = Annotated[Parameter, PlainValidator(replace(COORDINATE, measured=True).read)]
Height = Annotated[Parameter, PlainValidator(Parameter(unit=unit("mm"), limits=(0, 10)).read)]
_REACTION = Parameter(unit=unit("MN/m3"), limits=(1e6, 1e10), log=True)
_JOINT = replace(MODULUS, limits=(1e4, 1e11))
_SHIFT = Parameter(unit=unit("mm"), limits=(-1, 1))


class Panels(Table):
    """`[panels]`."""

    count: tuple[int, int]
    length: Length
    width: Length
    thickness: Length
    modulus: Modulus
    poisson: Poisson = 0.15


class Joints(Table):
    """`[joints]`."""

    modulus: Annotated[Parameter, PlainValidator(_JOINT.read)]
    width: Length = 0.01
    poisson: Poisson = 0.15
    connection_length: Length | None = None


class Foundation(Table):
    """`[foundation]`."""

    reaction: Annotated[Parameter, PlainValidator(_REACTION.read)]


class Rebar(Table):
    """One of `[[rebar]]`."""

    height: Length
    diameter: Length
    spacing: Length
    modulus: Annotated[float, fixed(MODULUS)] = 200e9


class Patch(Table):
    """One of `load.patches`."""

    length: Length
    width: Length
    dx: Coordinate = 0.0
    dy: Coordinate = 0.0


class Load(Table):
    """`[load]`."""

    x: Position = replace(COORDINATE, measured=True)
    y: Position = replace(COORDINATE, measured=True)
    gear: Annotated[str, one_of("b737-800")] | None = None
    patches: list[Patch] = Field(default=[], max_length=24)
    pressure: Annotated[Parameter, PlainValidator(PRESSURE.read)] | None = None
    force: Force | None = None

    @model_validator(mode="after")
    def _said_once(self) -> "Load":
        if bool(self.gear) == bool(self.patches):
            raise InputError('give either patches or gear = "B737-800", and not both.')
        if self.pressure and self.force:
            raise InputError("pressure and force each give the load's size. Keep one.")
        return self


class Gauge(Table):
    """One of `[[gauges]]`."""

    name: Name
    start: tuple[Coordinate, Coordinate, Height]
    end: tuple[Coordinate, Coordinate, Height]

    @model_validator(mode="after")
    def _height_is_given(self) -> "Gauge":
        if self.start[2].unknown or self.end[2].unknown:
            raise InputError(
                "a gauge's height may be uncertain, but not unknown. See sensors.shift."
            )
        return self

    def ends(self) -> list[tuple[float, float, float]]:
        """Its start and its end, in m."""
        return [(x, y, z.value or 0.0) for x, y, z in (self.start, self.end)]


class Deflection(Table):
    """One of `[[deflections]]`."""

    name: Name
    x: Coordinate
    y: Coordinate


class GaugeNoise(Table):
    """`sensors.gauge_noise`."""

    relative: RelativeNoise = 0.0
    absolute: Annotated[float, fixed(Parameter(unit=unit("ue"), limits=(0.0, 1e-3)))] = 1e-6


class Sensors(Table):
    """`[sensors]`."""

    noise: DeflectionNoise = DeflectionNoise.model_construct()
    gauge_noise: GaugeNoise = GaugeNoise.model_construct()
    shift: Annotated[Parameter, PlainValidator(_SHIFT.read)] | None = None

    def at(self, name: str, place: Span | Spot) -> Sensor:
        """A gauge along a span, or a deflection point on a spot, with its noise."""
        symbol, noise = ("ue", self.gauge_noise) if isinstance(place, Span) else ("um", self.noise)
        return Sensor(name, unit(symbol), place, noise.relative, noise.absolute)


class SlabFile(Table):
    """The whole file."""

    solver: str
    panels: Panels
    joints: Joints
    foundation: Foundation
    load: Load
    rebar: list[Rebar] = Field(default=[], max_length=4)
    gauges: list[Gauge] = Field(default=[], max_length=MAX_SENSORS)
    deflections: list[Deflection] = Field(default=[], max_length=MAX_SENSORS)
    sensors: Sensors = Sensors.model_construct()
    refinement: Annotated[float, fixed(Parameter(limits=(0.25, 100)))] = 1.0

    def model(self) -> Model:
        """The model that the file describes."""
        require_distinct([each.name for each in (*self.gauges, *self.deflections)], "sensors")
        slab = fem.Slab(
            fem.Panels(**{key: value for key, value in self.panels if key != "modulus"}),
            fem.Joints(**{key: value for key, value in self.joints if key != "modulus"}),
            tuple(fem.Rebar(**dict(layer)) for layer in self.rebar),
            self.refinement,
        )
        patches = tuple(fem.Patch(**dict(patch)) for patch in self.load.patches) or fem.B737_800
        area = sum(patch.area for patch in patches)
        parameters = (
            named(self.panels.modulus, "panels", "modulus"),
            named(self.foundation.reaction, "foundation", "reaction"),
            named(self.joints.modulus, "joints", "modulus"),
            self._load_size(area),
            *self._load_position(slab, patches),
            *self._gauge_heights(),
        )
        sensors = [self.sensors.at(gauge.name, Span(*gauge.ends())) for gauge in self.gauges]
        sensors += [self.sensors.at(each.name, Spot(each.x, each.y)) for each in self.deflections]
        return Model(
            parameters=parameters,
            sensors=tuple(sensors),
            solver=SlabSolver(),
            slab=JointedSlab(slab, patches),
            stand_ins=(StandIn(PRESSURE, FORCE.name, area),),
        )

    def _load_size(self, area: float) -> Parameter:
        """The whole gear's force, however the file gives it."""
        if self.load.force or not (self.load.pressure or self.load.gear):
            return self.load.force or FORCE
        pressure = self.load.pressure or replace(PRESSURE, value=fem.B737_800_PRESSURE)
        return replace(
            FORCE,
            value=pressure.value and area * pressure.value,
            bounds=pressure.bounds and (area * pressure.bounds[0], area * pressure.bounds[1]),
            step=pressure.step and area * pressure.step,
            sd=area * pressure.sd,
            cov=pressure.cov,
            distribution=pressure.distribution,
            log=pressure.log,
        )

    def _load_position(self, slab: fem.Slab, patches: tuple[fem.Patch, ...]) -> list[Parameter]:
        """x and y, limited to where every tyre is on the slab."""
        position = []
        for axis, key in enumerate("xy"):
            prints = [((p.dx, p.dy)[axis], (p.length, p.width)[axis] / 2) for p in patches]
            low = max(half - middle for middle, half in prints) - slab.reach(axis)
            high = slab.reach(axis) - max(half + middle for middle, half in prints)
            written = getattr(self.load, key)
            parameter = replace(written, name=f"load.{key}", limits=(low - 1e-9, high + 1e-9))
            for value in parameter.bounds or filter(None, [parameter.value]):
                if not parameter.possible(value):
                    raise InputError(f"load.{key} leaves the slab: {parameter.objection(value)}.")
            position.append(parameter)
        return position

    def _gauge_heights(self) -> list[Parameter]:
        """The shift of all the gauges, and the height of each that is uncertain by itself."""
        thickness = self.panels.thickness
        heights = []
        for gauge in self.gauges:
            (*_, start), (*_, end) = gauge.ends()
            if sd := max(float(z.scatter(z.value)) for *_, z in (gauge.start, gauge.end)):
                limits = (max(0, start - end), thickness - max(0, end - start))
                height = replace(gauge.start[2], cov=0.0, sd=sd, limits=limits)
                heights.append(named(height, gauge.name, "height"))
        if self.sensors.shift and self.gauges:
            every = [end[2] for gauge in self.gauges for end in gauge.ends()]
            limits = (-min(every), thickness - max(every))
            heights.append(replace(self.sensors.shift, name="sensors.shift", limits=limits))
        return heights


def fill_defaults(content: dict[str, Any]) -> tuple[dict[str, Any], Notices]:
    """A file's `content`, and a notice of every default that it leaves to be used."""
    usual = {
        "panels.poisson": "0.15",
        "joints.poisson": "0.15",
        "joints.width": "10 mm",
        "sensors.gauge_noise": "1 µε" if content.get("gauges") else None,
        "sensors.noise": "1% and 2 µm" if content.get("deflections") else None,
    }
    defaults = Notices()
    for path, value in usual.items():
        table, key = path.split(".")
        if value and key not in (content[table] if isinstance(content.get(table), dict) else {}):
            defaults.add(DEFAULT, value, subject=path)
    return content, defaults
