"""Layer thicknesses from a separate table of cores or radar, joined to a survey by place."""

from dataclasses import replace

import numpy as np

from ...errors import InputError, option
from ...model.notices import Code, Notices, Severity
from ...model.survey import Recorded, Survey
from ...storage.files import PathLike
from .core_lines import Line, differing_labels, lines_to_join
from .core_lookup import LEAST_REACH, MOST_REACH, Found, of_label, of_nearest, of_stretch
from .core_tables import Cores, read_cores

THICKNESS_JOINED = Code("thickness joined", Severity.NOTE)
OUT_OF_REACH = Code("out of reach", Severity.CAUTION)
CORES_DISAGREE = Code("cores disagree", Severity.CAUTION)
LINES_SHARE_CORES = Code("lines share cores", Severity.CAUTION)

# Two lanes whose thicknesses are within this share of each other need not be told apart.
_SAME_THICKNESS = 0.02


def add_thickness(survey: Survey, path: PathLike) -> Survey:
    """Give each drop the thicknesses of its own line's nearest core, or of its stretch.

    Layers change in steps, so nothing is interpolated. A drop out of reach gets none, and one
    that has its own keeps it.
    """
    cores = read_cores(path)
    lines, cored_lines = lines_to_join(survey, cores.places)
    pairs = [(line, [each for each in cored_lines if line.meets(each)]) for line in lines]
    recorded, notices = dict(survey.recorded), Notices(survey.notices + cores.cautions)
    tests, served = ~survey.notices.rejected(len(survey)), np.zeros(len(survey), bool)
    for layer in cores.layers:
        parameter = layer.parameter
        wanting = np.isnan(survey.values(parameter)) & tests
        values, disputed = np.full(len(survey), np.nan), np.zeros(len(survey), bool)
        for line, candidates in pairs:
            found = _of_line(survey, line.rows, wanting[line.rows], cores, candidates, layer, path)
            values[line.rows], disputed[line.rows] = found.values, found.disputed
        if np.isfinite(values).any():
            joined = Recorded(parameter, values, f"{layer.origin} of {path}")
            recorded[parameter.name] = _filled(recorded.get(parameter.name), joined)
        served |= np.isfinite(values)
        notices += _report(layer, Found(values, disputed), wanting, cores, path)
    if not served.any():
        raise _nothing_near(survey, cores, lines, cored_lines, path)
    notices += _shared(pairs, served, path)
    return replace(survey, recorded=recorded, notices=notices, order=survey.headings())


def _of_line(
    survey: Survey,
    drops: np.ndarray,
    wanting: np.ndarray,
    cores: Cores,
    candidates: list[Line],
    layer: Recorded,
    path: PathLike,
) -> Found:
    """The thickness at `drops`, on which all `candidates` must agree where it is `wanting`."""
    if not candidates:
        return Found(np.full(len(drops), np.nan), np.zeros(len(drops), bool))
    found = [_look_up(survey, drops, cores, each.rows, layer, path) for each in candidates]
    values = np.array([each.values for each in found])
    least, most = np.fmin.reduce(values), np.fmax.reduce(values)
    if (unclear := wanting & (most - least > _SAME_THICKNESS * most)).any():
        labels = " and ".join(differing_labels(candidates))
        raise InputError(
            f"{path}: {layer.parameter.column} differs by {labels} at {unclear.sum():,} rows of "
            f"{survey.source}, which does not say its {labels}. Add that column to the survey, or "
            f"keep only the rows of the {labels} that was tested."
        )
    return Found((least + most) / 2, np.any([each.disputed for each in found], axis=0))


def _look_up(
    survey: Survey,
    drops: np.ndarray,
    cores: Cores,
    rows: np.ndarray,
    layer: Recorded,
    path: PathLike,
) -> Found:
    """The thickness at `drops`, by these `rows` of the cores."""
    places, known = survey.places, rows[np.isfinite(layer.values[rows])]
    thickness = layer.values[known]
    if places.chainage is not None and cores.stretches is not None:
        found = of_stretch(places.chainage[drops], cores.stretches[known], thickness)
        if found.disputed.any():
            raise InputError(
                f"{path}: stretches with different {layer.parameter.column} overlap at "
                f"{places.chainage[drops][found.disputed][0]:g} m. Correct their ends or, if they "
                "are of different lanes, add a column lane."
            )
        return found
    if places.chainage is not None and cores.places.chainage is not None:
        return of_nearest(places.chainage[drops], cores.places.chainage[known], thickness)
    if places.station is not None and cores.places.station is not None:
        return of_label(places.station[drops], cores.places.station[known], thickness)
    raise InputError(
        f"{path}: thicknesses are joined by station, so this table and {survey.source} both need "
        f"a station column with a unit, such as station_m. See also {option('station_unit')}."
    )


def _report(
    layer: Recorded, found: Found, wanting: np.ndarray, cores: Cores, path: PathLike
) -> Notices:
    """How many of the rows that are `wanting` a thickness got one, and how many did not."""
    notices, count = Notices(), len(wanting)
    column, name = layer.parameter.column, layer.parameter.name
    given = (wanting & np.isfinite(found.values)).sum()
    notices.add(
        THICKNESS_JOINED, f"{column} is from {path} for {given} of {count} rows.", subject=name
    )
    if missed := wanting.sum() - given:
        source = "core within reach" if cores.stretches is None else "stretch"
        words = (
            f"{missed} of {count} rows get no {column} from {path}, which has no {source} there."
        )
        notices.add(OUT_OF_REACH, words, subject=name)
    if disputed := (wanting & found.disputed).sum():
        words = (
            f"For {disputed} of {count} rows, {path} has very different values of {column} at one "
            "station, and their median is used. If they are of different lanes, add a column lane."
        )
        notices.add(CORES_DISAGREE, words, subject=name)
    return notices


def _shared(pairs: list[tuple[Line, list[Line]]], served: np.ndarray, path: PathLike) -> Notices:
    """A caution, if the same cores serve several lines of the survey."""
    users: dict[int, list[Line]] = {}
    for line, candidates in pairs:
        for cored in candidates if served[line.rows].any() else ():
            users.setdefault(id(cored), []).append(line)
    notices = Notices()
    if shared := [lines for lines in users.values() if len(lines) > 1]:
        labels = " and ".join(dict.fromkeys(n for each in shared for n in differing_labels(each)))
        rows = np.unique(np.concatenate([line.rows for lines in shared for line in lines]))
        notices.add(
            LINES_SHARE_CORES,
            f"{path} does not say its {labels}, so {served[rows].sum()} rows that differ in that "
            "share its thicknesses. If their layers differ, add that column to it.",
        )
    return notices


def _nothing_near(
    survey: Survey, cores: Cores, lines: list[Line], cored_lines: list[Line], path: PathLike
) -> InputError:
    names = {name for line in lines for name in line.labels}
    labels = " and ".join(sorted(names & {name for line in cored_lines for name in line.labels}))
    reach = (
        f" A core reaches {LEAST_REACH:g} to {MOST_REACH:g} m." if cores.stretches is None else ""
    )
    spelling = f", and spell their {labels} alike" if labels else ""
    return InputError(
        f"{path}: no {cores.layers[0].parameter.column} lies near a station of {survey.source}, so "
        f"none is used.{reach} Check that both count stations alike, in the units that they "
        f"state{spelling}."
    )


def _filled(own: Recorded | None, joined: Recorded) -> Recorded:
    """The survey's `own` thicknesses, with the `joined` ones in their blanks."""
    if own is None:
        return joined
    values = np.where(np.isnan(own.values), joined.values, own.values)
    return replace(own, values=values, origin=f"{own.origin}, or else {joined.origin}")
