"""Where the basin's sensors are: by the user's word, the file's or the model's."""

from dataclasses import replace

import numpy as np

from ...errors import InputError, option
from ...model.units import Unit, unit
from ..channels import Recording, Role, set_aside
from ..options import ReadOptions
from .plausibility import USUAL_RADIUS

# Distances (m). A file's offsets are questioned beyond the first, and anyone's beyond the second.
_FURTHEST_PLAUSIBLE, _FURTHEST_POSSIBLE = 10.0, 50.0
_SAME_OFFSET, _ROUNDING = 1e-3, 1e-9
_USUAL_UNITS = ("mm", "cm", "in", "m")


def without_empty_sensors(recording: Recording, options: ReadOptions) -> Recording:
    """A table without the numbered sensors that it leaves empty, unless those have offsets too."""
    channels = recording.having(Role.DEFLECTION)
    given = options.default_offsets if options.offsets is None else options.offsets
    all_placed = recording.offsets is not None or (
        given is not None and len(given) == len(channels)
    )
    if all_placed or not recording.is_table or recording.traces:
        return recording
    empty = [each for each in channels if each.values.isna().all()]
    if len(empty) == len(channels):
        return recording
    return replace(recording, channels=[each for each in recording.channels if each not in empty])


def settle_offsets(recording: Recording, options: ReadOptions) -> tuple[np.ndarray, str]:
    """Each deflection channel's offset (m) or NaN, and where the offsets came from, in words.

    If they cannot be settled, an `InputError` has the question for the user.
    """
    offsets, origin = _choose(recording, options)
    sensors = len(recording.having(Role.DEFLECTION))
    if offsets.shape != (sensors,):
        raise InputError(
            f"There are {sensors} sensors, but {origin} gives {offsets.size} offsets. "
            f"Give {option('offsets')} with one for each sensor, and x for any to leave out."
        )
    if not np.isfinite(offsets).any() or (np.abs(offsets) > _FURTHEST_POSSIBLE).any():
        raise InputError(
            f"The offsets from {origin} are not distances from a load plate. "
            f"Give {option('offsets')}."
        )
    return offsets, origin


def _choose(recording: Recording, options: ReadOptions) -> tuple[np.ndarray, str]:
    if options.offsets is not None:
        return np.array(options.offsets, float), option("offsets")
    of_model = np.array([] if options.default_offsets is None else options.default_offsets, float)
    if recording.offsets is None:
        if of_model.size and recording.offset_columns:
            names = recording.offset_columns
            raise InputError(
                f"{', '.join(names)} could hold the sensors' offsets, but the model's would be "
                f"used. Give them with {option('offsets')}. {set_aside(names[0])}"
            )
        if of_model.size:
            return of_model, "the model"
        raise InputError(
            f"The file does not say where its {len(recording.having(Role.DEFLECTION))} sensors "
            f"are. Give their offsets in order, as in {option('offsets', [0, 0.2, 0.3, 0.45])}."
        )
    if given := options.unit("offset_unit"):
        return given.to_si(recording.offsets), "the file"
    return _plausible(recording.offsets, recording.offset_unit, of_model)


def _plausible(
    written: np.ndarray, stated: Unit | None, of_model: np.ndarray
) -> tuple[np.ndarray, str]:
    """The file's offsets, if they suit a deflectometer or the model confirms them."""
    assumed = stated or unit("mm")
    offsets = assumed.to_si(written)
    distances = np.abs(offsets[np.isfinite(offsets) & (offsets != 0)])
    under_plate = (distances < USUAL_RADIUS - _ROUNDING).sum() > 1
    if not under_plate and not (distances > _FURTHEST_PLAUSIBLE).any():
        return offsets, "the file"
    if len(of_model) == len(written):
        for candidate in [stated] if stated else map(unit, _USUAL_UNITS):
            offsets = candidate.to_si(written)
            if np.allclose(np.sort(offsets), np.sort(of_model), atol=_SAME_OFFSET):
                return offsets, f"the file, in {candidate.symbol} as the model confirms"
    listed = ", ".join(f"{value:g}" for value in written)
    where = "under the plate" if under_plate else f"over {_FURTHEST_PLAUSIBLE:g} m away"
    raise InputError(
        f"Offsets of {listed} {assumed.label} would put sensors {where}. Give their real unit "
        f"with {option('offset_unit')} (such as cm or in), or give {option('offsets')}."
    )
