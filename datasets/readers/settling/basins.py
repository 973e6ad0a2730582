"""The heart of a drop: the plate, its load and the deflections."""

import numpy as np

from ...errors import InputError, option
from ...model.notices import Code, Severity
from ...model.quantities import FORCE, RADIUS
from ...model.sensors import Sensor, geophone
from ...model.units import unit
from ..channels import Channel, Role, set_aside, typical, typical_of
from . import plausibility
from .builder import UNDERSTOOD, SurveyBuilder
from .offsets import settle_offsets, without_empty_sensors

NO_DEFLECTIONS = Code("no deflections", Severity.FLAG, "Every deflection in the row is blank.")
UNPLACED_SENSOR = Code("unplaced sensor", Severity.NOTE)
SIGN_REVERSED = Code("sign reversed", Severity.NOTE)

# Downward is taken as negative if there are this many negative deflections for each positive one.
_NEGATIVE_MAJORITY = 9


def add_radius(builder: SurveyBuilder) -> np.ndarray | None:
    """Record the plate's radius, if given. Returns each row's (m), for a pressure to act on."""
    options, rows = builder.options, builder.count
    channel = builder.recording.first(Role.RADIUS, Role.DIAMETER)
    if options.radius:
        radius = np.full(rows, float(options.radius))
        builder.record(RADIUS, radius, option("radius"))
        if channel:
            builder.take(channel)
    elif channel is None:
        return np.full(rows, options.default_radius) if options.default_radius else None
    elif channel.unit is None:
        builder.ask(f"Column {channel.name} has no unit. {plausibility.give_unit(channel, 'mm')}")
        return np.full(rows, np.nan)
    else:
        size = channel.unit.to_si(builder.numbers(channel))
        radius = size / 2 if channel.role is Role.DIAMETER else size
        builder.record(RADIUS, radius, channel.origin, channel)
    if question := plausibility.check_radius(typical(radius), options):
        builder.ask(question)
        return np.full(rows, np.nan)
    return np.where(np.isnan(radius), options.default_radius or np.nan, radius)


def add_load(builder: SurveyBuilder, radius: np.ndarray | None) -> np.ndarray | float:
    """Record the force, from itself or a plate pressure. Returns what turns the channel into N."""
    recording, options = builder.recording, builder.options
    on_plate = bool(recording.having(Role.DEFLECTION))
    # With no plate, it takes a model to say what area a pressure acts on.
    has_plate = on_plate or radius is not None
    channel = recording.first(Role.LOAD, Role.PRESSURE) if has_plate else recording.first(Role.LOAD)
    if channel is None:
        if options.load_unit and has_plate:
            builder.ask(_which_is_the_load(builder))
        return np.nan
    values, found = builder.numbers(channel), options.unit("load_unit") or channel.unit
    if on_plate or found is None:
        plate = np.nan if radius is None else typical(radius)
        question = plausibility.check_unit(
            plausibility.LOAD, typical(values), found, options, plate
        )
        if question and recording.is_table:
            question += f" It is read from column {channel.name}. {set_aside(channel.name)}"
        builder.ask(question)
    if found is None:
        return np.nan
    if on_plate and not recording.traces:
        builder.ask(plausibility.check_not_a_trace(values))

    origin, note = channel.origin, f"Loads are read in {found.label}"
    if recording.is_table:
        note += f" from column {channel.name}"
    if found.dimension == "pressure":
        origin, note = f"{origin}, on the whole plate", f"{note}, on the whole plate"
        if radius is None:
            mend = option("radius", plausibility.USUAL_RADIUS)
            builder.ask(f"{channel.name} is a pressure, so the plate is needed. Give {mend}.")
    scale = plausibility.si_factor(found, np.nan if radius is None else radius)
    builder.record(FORCE, values * scale, origin, channel)
    builder.notices.add(UNDERSTOOD, f"{note}.", subject=FORCE.name)
    return scale


def add_deflections(builder: SurveyBuilder) -> dict[int, float]:
    """Add the basin's sensors. Returns what turns each channel that has an offset into metres."""
    recording, options = builder.recording, builder.options
    recording = without_empty_sensors(recording, options)
    channels = recording.having(Role.DEFLECTION)
    if not channels:
        return {}
    readings = _downward_readings(builder, channels)
    units = [options.unit("deflection_unit") or channel.unit for channel in channels]
    scales = np.array([own.size if own else 1.0 for own in units])
    sizes = np.array([typical(values) for values in readings])
    largest = int(np.nan_to_num(sizes * scales).argmax())
    found = units[largest] if all(units) else None
    builder.ask(plausibility.check_unit(plausibility.DEFLECTION, sizes[largest], found, options))
    try:
        offsets, origin = settle_offsets(recording, options)
    except InputError as question:
        builder.ask(str(question))
        return {}
    if found is None or builder.questions:
        return {}
    if offsets[largest] == 0 and (force := builder.recorded.get(FORCE.name)):
        centre = found.to_si(sizes[largest])
        builder.ask(plausibility.check_stiffness(centre, typical(force.values), options))
    note = f"Deflections are read in {found.label}, at offsets from {origin}."
    builder.notices.add(UNDERSTOOD, note, subject="offsets")

    builder.offsets_origin = origin
    placed = {}
    for index, offset in enumerate(offsets):
        sensor = None if np.isnan(offset) else geophone(offset)
        if sensor is None or sensor in builder.readings:
            sensor = Sensor(f"unplaced{index + 1}", unit("um"))
            note = f"Sensor {index + 1} has no offset of its own, and is kept as {sensor.column}."
            builder.notices.add(UNPLACED_SENSOR, note, subject=sensor.column)
        else:
            placed[index] = float(scales[index])
        builder.readings[sensor] = readings[index] * scales[index]
    return placed


def _which_is_the_load(builder: SurveyBuilder) -> str | None:
    """A unit that is given for no column would otherwise leave the model's load in force."""
    unread = [each for each in builder.recording.having(Role.OTHER) if each.unit is None]
    names = [each.name for each in unread if typical_of(each.values, None) > 0]
    if not names:
        return None
    return (
        f"{option('load_unit')} is given, but no column is known as the load. If it is one of "
        f"{', '.join(names)}, name it, as in {option('columns', {'NAME': 'load'})}. If not, "
        f"leave out {option('load_unit')}."
    )


def _downward_readings(builder: SurveyBuilder, channels: list[Channel]) -> np.ndarray:
    """(sensor, row) deflections in their own units, downward positive."""
    readings = np.array([builder.numbers(channel) for channel in channels])
    blank = np.isfinite(readings).sum(axis=0) == 0
    if blank.all():
        raise InputError(f"{builder.recording.source}: no deflection is a number. Export it again.")
    builder.flag_unexplained(NO_DEFLECTIONS, "has no deflections", blank)
    mostly_negative = (readings < 0).sum() > _NEGATIVE_MAJORITY * (readings > 0).sum()
    if mostly_negative and not builder.recording.traces:
        note = "The deflections are negative, so downward was taken to be negative."
        builder.notices.add(SIGN_REVERSED, note)
        return -readings
    return readings
