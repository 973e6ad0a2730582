"""Layer thicknesses from a separate table of cores or radar, joined to a survey by place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError, option
from ...model.notices import Code, Notices, Severity
from ...model.places import Places
from ...model.survey import Recorded, Survey
from ...storage.files import PathLike
from ..cells.chainages import to_chainages
from ..cells.frames import grid_table
from ..cells.grids import read_grid
from ..channels import Role
from ..options import ReadOptions
from ..settling.builder import SurveyBuilder
from ..settling.conditions import add_thicknesses
from ..settling.stations import add_labels, add_station
from .columns import recording_of

THICKNESS_JOINED = Code("thickness joined", Severity.NOTE)

# A core speaks for the road this far (m) to either side, or as far as cores are apart.
_LEAST_REACH = 50.0


@dataclass(frozen=True)
class _Cores:
    """Thicknesses at `places`, or over `stretches`: (row, start and end) in m."""

    places: Places
    stretches: np.ndarray | None
    layers: list[Recorded]


def add_thickness(survey: Survey, path: PathLike) -> Survey:
    """Give each drop the thicknesses of the nearest core, or of the stretch that it lies in.

    Layers change in steps, so nothing is interpolated. A drop out of reach gets none, and one
    that has its own keeps it.
    """
    cores = _read_cores(path)
    lanes = _lanes(survey.places, cores.places)
    recorded, notices = dict(survey.recorded), Notices(survey.notices)
    for layer in cores.layers:
        parameter, values = layer.parameter, np.full(len(survey), np.nan)
        for drops, in_lane in lanes:
            found = _look_up(survey.places, drops, cores, layer, in_lane & ~np.isnan(layer.values))
            if found is None:
                raise InputError(
                    f"{path}: thicknesses are joined by station, so this table and "
                    f"{survey.source} both need a station column with a unit, such as station_m. "
                    f"See also {option('station_unit')}."
                )
            values[drops] = found
        if np.isnan(values).all():
            by_lane = survey.places.lane is not None and cores.places.lane is not None
            raise InputError(
                f"{path}: no {parameter.column} lies near a station"
                f"{' in its lane' if by_lane else ''} of {survey.source}. "
                "Check that both count stations alike, and their units."
            )
        joined = Recorded(parameter, values, f"{layer.origin} of {path}")
        recorded[parameter.name] = _filled(recorded.get(parameter.name), joined)
        rows = np.isfinite(values).sum()
        note = f"{parameter.column} is from {path} for {rows} of {len(survey)} rows."
        notices.add(THICKNESS_JOINED, note, subject=parameter.name)
    return replace(survey, recorded=recorded, notices=notices, order=survey.headings())


def _read_cores(path: PathLike) -> _Cores:
    options = ReadOptions()
    builder = SurveyBuilder(recording_of(grid_table(read_grid(path)), options), options)
    add_labels(builder)
    add_station(builder)
    add_thicknesses(builder)
    stretches = _stretches(builder)
    cores = builder.finish()
    if not cores.recorded:
        raise InputError(
            f"{path}: no column holds a thickness. Name one like asphalt_thickness_mm."
        )
    if problem := next(filter(None, cores.notices.by_row(len(cores))), None):
        raise InputError(f"{path}, {problem}. Correct or empty it.")
    return _Cores(cores.places, stretches, list(cores.recorded.values()))


def _stretches(builder: SurveyBuilder) -> np.ndarray | None:
    start, end = builder.recording.first(Role.FROM), builder.recording.first(Role.TO)
    if start is None or end is None:
        return None
    ends = []
    for channel, example in ((start, "from_m"), (end, "to_m")):
        ends.append(to_chainages(builder.take(channel), channel.unit)[0])
        if np.isnan(ends[-1]).all():
            builder.ask(f"Column {channel.name} has no unit. Name it like {example}.")
    return np.sort(np.column_stack(ends), axis=1)


def _lanes(drops: Places, cores: Places) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each lane, masks of its drops and of its cores. Unless both have lanes, there is one."""
    if drops.lane is None or cores.lane is None:
        return [(np.ones(drops.count, bool), np.ones(cores.count, bool))]
    return [
        (np.equal(drops.lane, lane), np.equal(cores.lane, lane))
        for lane in dict.fromkeys(cores.lane)
    ]


def _look_up(
    places: Places, drops: np.ndarray, cores: _Cores, layer: Recorded, known: np.ndarray
) -> np.ndarray | None:
    """The thickness at the masked `drops` by the `known` cores. None if nothing links the two."""
    thickness = layer.values[known]
    if places.chainage is not None and cores.stretches is not None:
        return _of_stretch(places.chainage[drops], cores.stretches[known], thickness)
    if places.chainage is not None and cores.places.chainage is not None:
        return _of_nearest(places.chainage[drops], cores.places.chainage[known], thickness)
    if places.station is not None and cores.places.station is not None:
        means = pd.Series(thickness).groupby(cores.places.station[known]).mean()
        return means.reindex(places.station[drops]).to_numpy()
    return None


def _of_stretch(wanted: np.ndarray, stretches: np.ndarray, thickness: np.ndarray) -> np.ndarray:
    order = np.argsort(stretches[:, 0])
    # An empty stretch comes first, for the drops before all others.
    starts, ends = np.vstack([[-np.inf, -np.inf], stretches[order]]).T
    values = np.append(np.nan, thickness[order])
    stretch = np.searchsorted(starts, wanted, side="right") - 1
    return np.where(wanted <= ends[stretch], values[stretch], np.nan)


def _of_nearest(wanted: np.ndarray, chainage: np.ndarray, thickness: np.ndarray) -> np.ndarray:
    means = pd.Series(thickness).groupby(chainage).mean()
    if means.empty:
        return np.full(len(wanted), np.nan)
    cored = means.index.to_numpy()
    reach = np.diff(cored).max(initial=_LEAST_REACH)
    nearest = np.searchsorted((cored[1:] + cored[:-1]) / 2, wanted)
    return np.where(np.abs(cored[nearest] - wanted) <= reach, means.to_numpy()[nearest], np.nan)


def _filled(own: Recorded | None, joined: Recorded) -> Recorded:
    """The survey's `own` thicknesses, with the `joined` ones in their blanks."""
    if own is None:
        return joined
    values = np.where(np.isnan(own.values), joined.values, own.values)
    return replace(own, values=values, origin=f"{own.origin}, or else {joined.origin}")
