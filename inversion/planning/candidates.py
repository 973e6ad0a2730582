"""Where else a sensor or the load could go. This is the one part that knows the solvers."""

import math
from dataclasses import replace
from itertools import count, product
from typing import NamedTuple

import numpy as np

from ...datasets.model.model import Model, Sensor
from ...datasets.model.units import unit
from ...datasets.solvers.layered.solver import LayeredSolver
from ...datasets.solvers.slab.file import Sensors
from ...datasets.solvers.slab.solver import SlabSolver
from ...fem import slab as fem
from ...fem.slab.reduction import MAX_SENSORS

# Offsets (m) that an FWD's bar can hold, and how close two geophones can stand.
_OFFSETS = (0.0, *np.arange(2, 10) / 10, *np.arange(7, 17) * 0.15)
_CLEARANCE = 0.049


class Candidates(NamedTuple):
    """`model` has its own sensors and parameters first, and then those of the candidates.

    `places` says where each candidate sensor is. `loads` holds positions for one more drop.
    """

    model: Model
    places: list[str]
    loads: dict[str, dict[str, float]]


def candidates(model: Model, case: np.ndarray) -> Candidates:
    """What could be added to a test of `case`. A user's own function has nothing."""
    if isinstance(model.solver, LayeredSolver):
        return _along_the_bar(model, model.solver, case[model.index("load.radius")])
    if isinstance(model.solver, SlabSolver):
        load = case[model.index("load.x")], case[model.index("load.y")]
        return _on_the_slab(model, model.solver, load)
    return Candidates(model, [], {})


def _along_the_bar(model: Model, solver: LayeredSolver, radius: float) -> Candidates:
    taken = np.array([sensor.position[0] for sensor in model.sensors])
    offsets = [
        round(float(offset), 6)
        for offset in _OFFSETS
        if abs(taken - offset).min() > _CLEARANCE and not 0 < offset < radius + _CLEARANCE
    ]
    wider = replace(model, sensors=model.sensors + solver.sensors(offsets))
    return Candidates(wider, [f"a geophone at {1000 * offset:g} mm" for offset in offsets], {})


def _on_the_slab(model: Model, solver: SlabSolver, load: tuple[float, float]) -> Candidates:
    """Deflection points and gauges on the loaded panel and just across its nearest joints."""
    own, thickness = solver.sensors, solver.slab.panels.thickness
    # New gauges are like the first, or else like those of the precast panels' paper.
    height, length = thickness / 6, 0.1 * solver.slab.panels.length
    if own.gauges:
        first = own.gauges[0]
        height, length = first.start[2], math.dist(first.start, first.end)

    def lines(axis: int, half: float = 0.0) -> list[float]:
        return _stations(solver.slab, axis, load[axis], max(half, thickness / 6))

    taken = {sensor.column.rpartition("_")[0].lower() for sensor in model.sensors}
    names = (name for number in count(1) if (name := f"new{number}") not in taken)
    half = min(length, *solver.slab.sides) / 2
    points = [fem.DeflectionPoint(next(names), x, y) for x, y in product(lines(0), lines(1))]
    gauges = [
        fem.Gauge(next(names), (x - dx, y - dy, height), (x + dx, y + dy, height))
        for dx, dy in ((half, 0.0), (0.0, half))
        for x, y in product(lines(0, dx), lines(1, dy))
    ]
    fresh = {each: _sensor(model, each) for each in (*points, *gauges)}
    fresh = {each: new for each, new in fresh.items() if not any(map(new.same_as, model.sensors))}
    nearest = sorted(fresh, key=lambda each: math.dist(fresh[each].position[:2], load))
    chosen = nearest[: max(0, MAX_SENSORS - len(own.gauges) - len(own.deflections))]
    gauges = [gauge for gauge in gauges if gauge in chosen]
    points = [point for point in points if point in chosen]

    # A new gauge is placed no more exactly than the first.
    doubt = [p for p in model.parameters if own.gauges and p.name == f"{own.gauges[0].name}.height"]
    heights = [replace(p, name=f"{gauge.name}.height") for p in doubt for gauge in gauges]
    every = fem.SlabSensors((*own.gauges, *gauges), (*own.deflections, *points))
    wider = replace(
        model,
        parameters=(*model.parameters, *heights),
        sensors=(*model.sensors, *(fresh[each] for each in chosen)),
        solver=replace(solver, sensors=every),
    )
    return Candidates(wider, list(map(_describe, chosen)), _gear_positions(model, solver, load))


def _stations(slab: fem.Slab, axis: int, load: float, inset: float) -> list[float]:
    """Places along an axis, `inset` from any edge: the loaded panel's middle, the load itself,
    the nearer edge, halfway to that, and the other side of its joint."""
    spans = slab.spans(axis)
    panel = int(np.argmin([abs(sum(span) / 2 - load) for span in spans]))
    middle, room = sum(spans[panel]) / 2, max(0.0, slab.sides[axis] / 2 - inset)
    side = 1 if load >= middle - 1e-9 else -1
    reaches = [0.0, room / 2, room]
    if 0 <= panel + side < len(spans):
        reaches.append(slab.sides[axis] + slab.joints.width - room)
    places = [middle + side * reach for reach in reaches]
    if abs(load - middle) < room and min(abs(load - place) for place in places) > _CLEARANCE:
        places.append(load)
    return sorted({float(place) for place in places})


def _gear_positions(
    model: Model, solver: SlabSolver, load: tuple[float, float]
) -> dict[str, dict[str, float]]:
    if model["load.x"].unknown or model["load.y"].unknown:
        return {}  # The drops of a fit share their unknowns.
    along = []
    for axis, name in enumerate(("load.x", "load.y")):
        reach = max(
            abs((patch.dx, patch.dy)[axis]) + (patch.length, patch.width)[axis] / 2
            for patch in solver.patches
        )
        places = _stations(solver.slab, axis, load[axis], reach)
        along.append([place for place in places if model[name].possible(place)])
    return {f"the load at {_point(x, y)}": {"load.x": x, "load.y": y} for x, y in product(*along)}


def _sensor(model: Model, new: fem.Gauge | fem.DeflectionPoint) -> Sensor:
    """A sensor as noisy as the model's own of its kind, or else as the default."""
    usual = Sensors.model_construct()
    if isinstance(new, fem.Gauge):
        symbol, noise, position = "ue", usual.gauge_noise, new.start + new.end
    else:
        symbol, noise, position = "um", usual.noise, (new.x, new.y)
    default = Sensor("", unit(symbol), noise.relative, noise.absolute)
    like = next((sensor for sensor in model.sensors if sensor.unit == default.unit), default)
    return replace(like, column=f"{new.name}_{symbol}", position=position)


def _describe(new: fem.Gauge | fem.DeflectionPoint) -> str:
    if isinstance(new, fem.Gauge):
        return f"a gauge from {_point(*new.start[:2])} to {_point(*new.end[:2])}"
    return f"a deflection point at {_point(new.x, new.y)}"


def _point(x: float, y: float) -> str:
    return f"({round(x, 3):zg}, {round(y, 3):zg}) m"
