"""A table's columns as typed channels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError, option
from ...model.notices import Code, Severity
from ...model.units import Unit
from ..cells.frames import Table, header_names
from ..cells.grids import Grid
from ..channels import Channel, Recording, Role, typical_of
from ..options import ReadOptions
from .depths import with_thicknesses
from .layers import layer_key
from .loads import with_load_claims
from .lookalikes import offset_lookalikes
from .names import Heading, find_renamed, guess, recognise
from .rivals import Settled, without_rivals
from .summaries import summary_rows
from .titles import deflection_unit_in

UNIT_IN_TITLE = Code("unit in title", Severity.NOTE)

_SURVEY_ROLES = (Role.DEFLECTION, Role.POINT_DEFLECTION, Role.STRAIN, Role.LOAD, Role.STATION)
# Numbers count the sensors if, but for this many that are missing, they run up from one.
_MISSING_SENSORS = 2


def recording_of(table: Table, options: ReadOptions) -> Recording:
    """Each column of `table` as a channel, with the offsets that the headings give."""
    settled = _settled_headings(table, options)
    headings = settled.headings
    basin = [each for each in headings if each.role is Role.DEFLECTION]
    is_open = basin and not options.deflection_unit and not any(each.unit for each in basin)
    titled = deflection_unit_in(table.title) if is_open else None
    keys = _layer_keys([heading.layer for heading in headings if heading.role is Role.THICKNESS])
    channels = [
        Channel(
            role=heading.role,
            values=table.frame[heading.name],
            unit=titled if titled and heading.role is Role.DEFLECTION else heading.unit,
            origin=f"the column {heading.name}",
            name=heading.name,
            stem=heading.stem,
            layer=heading.layer,
            layer_key=keys.get(heading.layer, ""),
            cut_off=heading.name == table.cut_off,
        )
        for heading in headings
    ]
    notices = summary_rows(channels)
    if titled:
        notices.add(UNIT_IN_TITLE, f"The title gives the deflections' unit, {titled.label}.")
    offsets, offset_unit = _offsets(basin)
    unread = [each.name for each in headings if each.role is Role.OTHER]
    return Recording(
        source=table.source,
        format="table",
        channels=with_thicknesses(channels, {each.name for each in headings if each.is_depth}),
        offsets=offsets,
        offset_unit=offset_unit,
        notices=notices,
        is_table=True,
        offset_columns=offset_lookalikes(unread, len(basin)),
        disputes=settled.disputes,
    )


def names_a_survey(grid: Grid, options: ReadOptions) -> bool:
    """Whether a heading in `grid`, or a new name for one, is a reading, a load or a station."""
    headings = recognise([*header_names(grid), *options.columns.values()], {})
    return any(heading.role in _SURVEY_ROLES for heading in headings)


def renamed(recording: Recording, options: ReadOptions) -> Recording:
    """A machine's recording, with the roles and units of the names that the user gives channels."""
    names = [channel.name for channel in recording.channels]
    channels = dict(zip(names, recording.channels, strict=True))
    for name, new_name in find_renamed(names, options.columns, recording.source).items():
        heading = guess(name, new_name, channels[name].unit)
        if Role.DEFLECTION in (heading.role, channels[name].role):
            raise InputError(
                f"{recording.source}: a machine's sensors cannot be renamed. "
                f"Give {option('offsets')} or {option('deflection_unit')}."
            )
        for rival in recording.having(heading.role):
            if channels[rival.name] is rival:
                channels[rival.name] = replace(rival, role=Role.OTHER)
        channels[name] = replace(
            channels[name],
            role=heading.role,
            unit=heading.unit,
            stem=heading.stem,
            layer=heading.layer,
            layer_key=layer_key(heading.layer),
        )
    return replace(recording, channels=list(channels.values())) if options.columns else recording


def _settled_headings(table: Table, options: ReadOptions) -> Settled:
    frame, names = table.frame, list(table.frame.columns)
    headings = recognise(names, find_renamed(names, options.columns, table.source), options.keep)
    for index, heading in enumerate(headings):
        is_bare_thickness = heading.role is Role.THICKNESS and heading.unit is None
        if is_bare_thickness and np.isnan(typical_of(frame[heading.name], None)):
            headings[index] = replace(heading, role=Role.OTHER)  # as in `Thickness source`
    headings = with_load_claims(headings, frame, options.keep, bool(options.load_unit))
    return without_rivals(headings, frame)


def _layer_keys(layers: Sequence[str]) -> dict[str, str]:
    """Each layer's key. Layers such as AC and HMA, which would share one, keep their own names."""
    keys = {layer: layer_key(layer) for layer in layers}
    uses = Counter(keys.values())
    return {layer: key if uses[key] == 1 else layer for layer, key in keys.items()}


def _offsets(headings: Sequence[Heading]) -> tuple[np.ndarray | None, Unit | None]:
    """The offsets in the headings of deflections, and their unit. None if they only count."""
    if not headings:
        return None, None
    numbers = np.array([float(heading.number) for heading in headings])
    if all(heading.number.startswith("-") for heading in headings) and np.abs(numbers).min() <= 1:
        numbers = np.abs(numbers)  # the hyphens of D-0, D-300 are not minus signs
    if _are_counts(numbers):
        return None, None
    stated = next((heading.offset_unit for heading in headings if heading.offset_unit), None)
    if stated is None:
        return numbers, None
    sizes = np.array([(heading.offset_unit or stated).size for heading in headings])
    return numbers * sizes / stated.size, stated


def _are_counts(numbers: np.ndarray) -> bool:
    natural = (numbers == np.round(numbers)).all() and numbers.min() >= 0 and numbers.any()
    if not natural:
        return False
    starts_low = numbers[numbers > 0].min() <= _MISSING_SENSORS
    return bool(starts_low and numbers.max() <= len(numbers) + _MISSING_SENSORS)
