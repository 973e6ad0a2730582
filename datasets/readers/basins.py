"""The heart of a drop: the plate, its load and the deflections."""

import numpy as np

from ..errors import InputError
from ..model.survey import deflection_column
from ..model.units import unit
from . import doubts
from .draft import Draft, give_unit


def add_radius(draft: Draft) -> np.ndarray | None:
    """`radius_mm`, if it is given. Returns each row's radius (m), for a pressure to act on."""
    roles, options, rows = draft.layout.roles, draft.options, len(draft.record.table)
    column = roles.get("radius") or roles.get("diameter")
    if options.radius:
        radius = np.full(rows, options.radius)
        if column:
            draft.take(column.name)
    elif column is None:
        return np.full(rows, options.default_radius) if options.default_radius else None
    elif column.unit is None:
        draft.ask(f"Column {column.name} has no unit. {give_unit(column, 'mm')}")
        return np.full(rows, np.nan)
    else:
        radius = column.unit.to_si(draft.numbers(column.name, column.unit)) / (
            1 if "radius" in roles else 2
        )
    draft.add("radius_mm", radius, unit("m"), "mm")
    if draft.ask(doubts.question_radius(doubts.typical(radius), options)):
        return np.full(rows, np.nan)
    return np.where(np.isnan(radius), options.default_radius or np.nan, radius)


def add_load(draft: Draft, radius: np.ndarray | None) -> np.ndarray | float:
    """`load_kn`, from a force or a plate pressure. Returns what turns the column into N."""
    roles, options, on_plate = draft.layout.roles, draft.options, bool(draft.layout.sensors)
    column = roles.get("load") or (roles.get("pressure") if on_plate else None)
    if column is None:
        return np.nan
    values, found = (
        draft.numbers(column.name, column.unit),
        options.unit("load_unit") or column.unit,
    )
    if on_plate or found is None:
        plate = np.nan if radius is None else doubts.typical(radius)
        draft.ask(doubts.question_unit(doubts.LOAD, doubts.typical(values), found, options, plate))
    if found is None:
        return np.nan
    if on_plate and not draft.record.traces:
        draft.ask(doubts.question_pulse(values))
    pressure = found.dimension == "pressure"
    if pressure and radius is None:
        draft.ask(f'{column.name} is a pressure, so the plate is needed. Give --radius "150 mm".')
    scale = doubts.si_factor(found, np.nan if radius is None else radius)
    draft.add("load_kn", values * scale, unit("N"), "kN")
    origin = f" from column {column.name}" * draft.record.format.startswith("table")
    draft.notes.append(
        f"Loads are read in {found.label}{origin}{', on the whole plate' * pressure}."
    )
    return scale


def add_deflections(draft: Draft) -> dict[int, float]:
    """A column for each sensor. Returns what turns each one that has an offset into metres."""
    sensors, options = draft.layout.sensors, draft.options
    if not sensors:
        return {}
    readings = np.array([draft.numbers(sensor.name, sensor.unit) for sensor in sensors])
    if np.isnan(readings).all():
        raise InputError(f"{draft.record.source}: no deflection is a number. Export it again.")
    draft.flag_unexplained(np.isfinite(readings).sum(axis=0) == 0, "has no deflections")
    if not draft.record.traces and (readings < 0).sum() > 9 * (readings > 0).sum():
        readings = -readings
        draft.notes.append("The deflections are negative, so downward was taken to be negative.")

    units = [options.unit("deflection_unit") or sensor.unit for sensor in sensors]
    sizes = np.array([doubts.typical(values) for values in readings])
    top = int(np.nan_to_num(sizes * [own.size if own else 1 for own in units]).argmax())
    found = units[top] if all(units) else None
    draft.ask(doubts.question_unit(doubts.DEFLECTION, sizes[top], found, options))
    settled = doubts.settle_offsets(draft.record, sensors, options)
    if isinstance(settled, str):
        draft.ask(settled)
    if isinstance(settled, str) or found is None or draft.questions:
        return {}
    offsets, origin = settled
    if offsets[top] == 0 and "load_kn" in draft.columns:
        load = 1e3 * doubts.typical(draft.columns["load_kn"])
        draft.ask(doubts.question_stiffness(sizes[top] * found.size, load, options))
    draft.notes.append(f"Deflections are read in {found.label}, at offsets from {origin}.")

    scales = {}
    for index, (offset, own) in enumerate(zip(offsets, units, strict=True)):
        name = deflection_column(offset)
        if np.isnan(offset) or name in draft.columns:
            name = f"unplaced{index + 1}_um"
            draft.notes.append(
                f"Sensor {index + 1} has no offset of its own, and is kept as {name}."
            )
        else:
            scales[index] = (own or found).size
        draft.add(name, readings[index], own, "um")
    return scales
