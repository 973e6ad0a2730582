"""From a table in a file's own names and units to the tidy table of `Measurements`."""

import numpy as np

from ..errors import InputError
from ..model.survey import History, Measurements
from ..model.units import unit
from .basins import add_deflections, add_load, add_radius
from .cells.frames import to_numbers
from .doubts import typical
from .draft import Draft, give_unit
from .options import ReadOptions
from .records import Record
from .stations import add_station

# For each: its tidy unit, the largest believable median in that unit, and the unit to suspect.
_CONDITIONS = {
    "duration": ("ms", 2000, "ms"),
    "surface_temp": ("C", 75, "F"),
    "air_temp": ("C", 55, "F"),
    "asphalt_temp": ("C", 75, "F"),
    "load_x": ("m", 100, "mm"),
    "load_y": ("m", 100, "mm"),
}


def tidy(record: Record, options: ReadOptions) -> Measurements:
    """Recognise the columns of `record`, settle their units and convert them."""
    draft = Draft(record, options)
    layout = draft.layout
    if not (layout.sensors or layout.gauges or layout.points):
        raise InputError(
            f"{record.source}: no column holds deflections or strains (there are "
            f"{', '.join(record.table.columns[:15])[:300]}). Name them like d300_um, D1 (mil) or "
            'S5_ue, or map them with --column "NAME=d300_um".'
        )
    add_labels(draft)
    add_station(draft)
    load_scale = add_load(draft, add_radius(draft))
    sensor_scales = add_deflections(draft)
    for name, column in layout.gauges.items():
        found = options.unit("strain_unit") or column.unit
        draft.add(f"{name}_ue", draft.numbers(column.name, column.unit), found, "ue")
    for name, column in layout.points.items():
        draft.add(f"{name}_um", draft.numbers(column.name, column.unit), column.unit, "um")
    _add_conditions(draft)
    add_layers(draft)
    table = draft.finish()
    histories = _histories(record, load_scale, sensor_scales) if options.histories else ()
    return Measurements(table, record.source, record.format, tuple(draft.notes), histories)


def add_labels(draft: Draft) -> None:
    """Columns that only need their tidy name."""
    for role in ("lane", "drop", "time"):
        if (column := draft.layout.roles.get(role)) and column.unit is None:
            values = draft.take(column.name)
            if values.dtype == float and (values % 1 == 0).all() and values.abs().max() < 1e9:
                values = values.astype(int)
            draft.columns[role] = values.to_numpy()


def add_layers(draft: Draft) -> None:
    """A thickness column for each layer that has one."""
    for layer, column in draft.layout.layers.items():
        if column.unit is None:
            draft.ask(f"Column {column.name} has no unit. {give_unit(column, 'mm')}")
            continue
        name = f"{layer}_thickness_mm"
        draft.add(name, draft.numbers(column.name, column.unit), column.unit, "mm")
        size = typical(draft.columns[name])
        # Millimetres labelled as inches or centimetres make a pavement layer metres thick.
        small_unit = column.unit.symbol in ("cm", "in") and layer != "subgrade"
        if size < 2 or size > (1500 if small_unit else 50_000):
            draft.ask(
                f"{column.name} is typically {size:.4g} mm, which is not believable. "
                + give_unit(column, "mm" if size > 2 else "m")
            )
        if column.name != name:
            draft.notes.append(f"{column.name} is the thickness of the layer named {layer}.")


def _add_conditions(draft: Draft) -> None:
    """The pulse's duration, temperatures and positions."""
    roles = draft.layout.roles
    for role, (symbol, most, suspect) in _CONDITIONS.items():
        if (column := roles.get(role)) is None:
            continue
        if column.unit is None:
            draft.notes.append(f"Column {column.name} is not used. {give_unit(column, symbol)}")
            continue
        name = role + unit(symbol).suffix
        draft.add(name, draft.numbers(column.name, column.unit), column.unit, symbol)
        size = typical(draft.columns[name])
        if size > most or (role == "duration" and size < 0.5):
            traced = role == "duration" and draft.record.traces
            draft.ask(
                f"{column.name} is typically {size:.4g} {unit(symbol).label}, which is not "
                f"believable. {'Give --time-unit.' if traced else give_unit(column, suspect)}"
            )
    for role in ("latitude", "longitude"):
        # Degrees and minutes as text are carried along unread.
        if (column := roles.get(role)) and not to_numbers(draft.record.table[column.name])[1].any():
            draft.columns[f"{role}_deg"] = draft.numbers(column.name)


def _histories(
    record: Record, load_scale: np.ndarray | float, sensor_scales: dict[int, float]
) -> tuple[History | None, ...]:
    """The record's traces in SI, for the sensors that have an offset."""
    if not any(record.traces):
        raise InputError(
            f"{record.source}: this file holds peaks but no time histories. "
            "Leave out --history, or give the file with the traces."
        )
    placed, sizes = list(sensor_scales), np.array(list(sensor_scales.values()))[:, None]
    scales = np.broadcast_to(load_scale, len(record.traces))
    return tuple(
        trace
        and History(trace.time, trace.load * np.float64(scale), trace.deflection[placed] * sizes)
        for trace, scale in zip(record.traces, scales, strict=True)
    )
