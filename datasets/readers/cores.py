"""Layer thicknesses from a separate table of cores or radar, joined to a survey by station."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.survey import Measurements
from ..storage.files import PathLike
from .cells.frames import read_table
from .draft import Draft
from .options import ReadOptions
from .records import Record
from .stations import add_station, read_stations
from .tidy import add_labels, add_layers

# A core speaks for the road this far beyond the first and the last, or as far as cores are apart.
_LEAST_REACH = 50.0


def add_thickness(survey: Measurements, path: PathLike) -> Measurements:
    """Give each drop the thicknesses of the nearest core, or of the stretch that it lies in.

    Layers change in steps, so nothing is interpolated. A drop out of reach gets none.
    """
    cores, layers = _read_cores(path)
    table, notes = survey.table.copy(), []
    key = "station_m" if "station_m" in table and {"station_m", "from"} & {*cores} else "station"
    if key == "station" and not (key in table and key in cores):
        raise InputError(
            f"{path}: thicknesses are joined by station, so this table and {survey.source} both "
            "need a station column with a unit, such as station_m. See also --station-unit."
        )
    by_lane = "lane" in table and "lane" in cores
    lanes, core_lanes = (
        _labels(frame["lane"] if by_lane else frame.index * 0) for frame in (table, cores)
    )
    for layer in layers:
        values = np.full(len(table), np.nan)
        for lane in np.unique(core_lanes):
            known = cores[(core_lanes == lane) & cores[layer].notna()]
            values[lanes == lane] = _look_up(table[key][lanes == lane], known, layer)
        if np.isnan(values).all():
            raise InputError(
                f"{path}: no {layer} lies near a station{' in its lane' * by_lane} of "
                f"{survey.source}. Check that both count stations alike, and their units."
            )
        table[layer] = table[layer].fillna(pd.Series(values)) if layer in table else values
        notes.append(
            f"{layer} is from {path} for {np.isfinite(values).sum()} of {len(table)} rows."
        )
    return replace(survey, table=table, notes=(*survey.notes, *notes))


def _read_cores(path: PathLike) -> tuple[pd.DataFrame, list[str]]:
    draft = Draft(Record(read_table(path), str(path), "table"), ReadOptions())
    add_labels(draft)
    add_station(draft)
    add_layers(draft)
    roles = draft.layout.roles
    for role in ("from", "to") if {"from", "to"} <= roles.keys() else ():
        column = roles[role]
        draft.columns[role] = read_stations(draft.take(column.name), column.unit)[0]
        if np.isnan(draft.columns[role]).all():
            draft.ask(f"Column {column.name} has no unit. Name it like {role}_m.")
    cores = draft.finish()
    if not draft.layout.layers:
        raise InputError(
            f"{path}: no column holds a thickness. Name one like asphalt_thickness_mm."
        )
    if "problem" in cores:
        raise InputError(f"{path}, {next(filter(None, cores['problem']))}. Correct or empty it.")
    return cores, [f"{layer}_thickness_mm" for layer in draft.layout.layers]


def _labels(values: pd.Series | pd.Index) -> np.ndarray:
    return np.array([str(value).strip().lower().removesuffix(".0") for value in values])


def _look_up(stations: pd.Series, cores: pd.DataFrame, layer: str) -> np.ndarray:
    if stations.name == "station":
        means = cores[layer].groupby(_labels(cores["station"])).mean()
        return means.reindex(_labels(stations)).to_numpy()
    wanted = stations.to_numpy()
    if {"from", "to"} <= {*cores}:
        ends = np.sort(cores[["from", "to"]].to_numpy(float), axis=1)
        order = np.argsort(ends[:, 0])
        ends = np.vstack([[-np.inf, -np.inf], ends[order]])
        values = np.append(np.nan, cores[layer].to_numpy()[order])
        stretch = np.searchsorted(ends[:, 0], wanted, side="right") - 1
        return np.where(wanted <= ends[stretch, 1], values[stretch], np.nan)
    means = cores.groupby("station_m")[layer].mean()
    if means.empty:
        return np.full(len(wanted), np.nan)
    places = means.index.to_numpy()
    reach = np.diff(places).max(initial=_LEAST_REACH)
    nearest = np.searchsorted((places[1:] + places[:-1]) / 2, wanted)
    return np.where(np.abs(places[nearest] - wanted) <= reach, means.to_numpy()[nearest], np.nan)
