"""`[[wheels]]` and `[[points]]` in the model file of a layered pavement."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Annotated

from pydantic import Field, model_validator

from .... import fem
from ...errors import InputError, suggest
from ...model.design import DesignSolver
from ...model.grammar import Coordinate, Force, Name, Table, fixed, named, one_of, require_distinct
from ...model.model import Model, Sensor
from ...model.parameters import Parameter
from ...model.units import unit
from .responses import ResponseSolver, Tyre
from .solver import Stratum

MAX_WHEELS = 32
_TENSOR = ("xx", "yy", "zz", "xy", "xz", "yz")
# In the order of `fem.Response`: each output's unit, and its sensor's absolute noise in that unit.
OUTPUTS = (
    {f"u{axis}": ("um", 2.0) for axis in "xyz"}
    | {f"e{axes}": ("ue", 1.0) for axes in _TENSOR}
    | {f"s{axes}": ("kPa", 1.0) for axes in _TENSOR}
)
_USUAL_OUTPUTS = ["uz", "exx", "eyy", "ezz", "sxx", "syy", "szz"]
_SHARES = {"top": 0.0, "middle": 0.5, "bottom": 1.0}
_RADIUS = Parameter(unit=unit("mm"), limits=(0.02, 1.0))


class WheelTable(Table):
    x: Coordinate = 0.0
    y: Coordinate = 0.0
    force: Force | None = None
    radius: Annotated[float, fixed(_RADIUS)] | None = None
    pressure: Annotated[float, fixed(Parameter(unit=unit("kPa"), limits=(1e4, 1e7)))] | None = None

    @model_validator(mode="after")
    def _one_size(self) -> "WheelTable":
        if self.radius and self.pressure:
            raise InputError("radius and pressure each set the wheel's size. Keep one.")
        if self.force and self.force.value is None and not self.force.unknown:
            raise InputError("force has no value. Add one, or min and max.")
        return self


class PointTable(Table):
    name: Name
    x: Coordinate = 0.0
    y: Coordinate = 0.0
    depth: Annotated[float, fixed(Parameter(unit=unit("mm"), limits=(0.0, 100.0)))] | None = None
    layer: Name | None = None
    at: Annotated[str, one_of(*_SHARES)] | None = None
    outputs: list[Annotated[str, one_of(*OUTPUTS)]] = Field(default=_USUAL_OUTPUTS, min_length=1)

    @model_validator(mode="after")
    def _one_place(self) -> "PointTable":
        if (self.depth is None) == (self.layer is None) or bool(self.layer) != bool(self.at):
            raise InputError(
                'place the point in one way: by depth = "100 mm", or by its layer and '
                'at = "top", "middle" or "bottom".'
            )
        require_distinct(self.outputs, "outputs")
        return self

    def place(self, model: Model, strata: Sequence[Stratum]) -> fem.Point:
        """The point in this pavement. One on an interface has to say which side it means."""
        names = [stratum.name.lower() for stratum in strata]
        thickness = {p.name.lower(): p.value for p in model.parameters}
        if self.layer and self.at:
            if (layer := self.layer.lower()) not in names:
                raise InputError(f"{self.name}.layer is not a layer. {suggest(layer, names)}")
            if self.at != "top" and f"{layer}.thickness" not in thickness:
                raise InputError(f'{self.name}.at: a half-space has only a "top". Or give a depth.')
            return fem.Point(self.x, self.y, layer=names.index(layer), share=_SHARES[self.at])
        interface, depth = 0.0, self.depth or 0.0
        for above, below in pairwise(names):
            interface += thickness[f"{above}.thickness"] or math.nan
            if abs(depth - interface) < 1e-7:
                raise InputError(
                    f"{self.name}.depth is on an interface, where stresses jump. In its place put "
                    f'layer = "{above}" and at = "bottom", or layer = "{below}" and at = "top".'
                )
        return fem.Point(self.x, self.y, depth)


def with_responses(
    plate: Model, wheels: Sequence[WheelTable], points: Sequence[PointTable]
) -> Model:
    """A static model that also reads `points`, under `wheels` or else under its own load."""
    base = plate.solver
    assert isinstance(base, DesignSolver)
    require_distinct([point.name for point in points], "points")
    tyres, parameters = [], list(plate.parameters)
    for number, wheel in enumerate(wheels or [WheelTable.model_construct()], start=1):
        force = plate["load.force"]
        if wheel.force:
            force = named(replace(wheel.force, stem="", measured=False), f"wheel{number}", "force")
            parameters.append(force)
        if wheel.pressure and (force.unknown or force.uncertain):
            raise InputError(f"wheels[{number}].pressure needs a known force. Give a radius.")
        tyres.append(Tyre(wheel.x, wheel.y, force.name, wheel.radius, wheel.pressure))

    needed = {tyre.force for tyre in tyres} | ({"load.force"} if plate.sensors else set())
    load = next(iter(needed)) if len(needed) == 1 and not any(t.pressure for t in tyres) else None
    if plate.sensors or not all(tyre.radius or tyre.pressure for tyre in tyres):
        needed.add("load.radius")
    parameters = [p for p in parameters if p.name in needed or not p.of_load]

    sensors, picks = list(plate.sensors), []
    for number, point in enumerate(points):
        for output in point.outputs:
            own, noise = unit(OUTPUTS[output][0]), OUTPUTS[output][1]
            column = f"{point.name}_{output}{own.suffix}"
            sensors.append(Sensor(column, own, base.relative_noise, own.to_si(noise)))
            picks.append(number * len(OUTPUTS) + list(OUTPUTS).index(output))
    places = tuple(point.place(plate, base.strata) for point in points)
    solver = ResponseSolver(
        **vars(base), tyres=tuple(tyres), points=places, picks=tuple(picks), plate=plate
    )
    return Model(tuple(parameters), tuple(sensors), solver.facts(), load, solver=solver)
