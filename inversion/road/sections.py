"""Uniform sections of a road, from its deflections and its construction.

The road is cut where the cumulative difference from the mean turns (AASHTO 1993), but
only if that turn is significant (Katicha and Flintsch 2025).
"""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from ...datasets.model.model import Model
from ...datasets.model.survey import Measurements

MIN_STATIONS = 5
MAX_STATIONS = 200
SIGNIFICANCE = 0.05
# Steps in the logarithm: of deflection, worth a section; of thickness, another construction.
DEFLECTION_STEP = 0.10
THICKNESS_STEP = 0.18
_LONG_ROAD = 10 * MAX_STATIONS


def uniform_sections(table: pd.DataFrame, model: Model) -> np.ndarray:
    """A section number, from 1, for each row of a tidy measurement table.

    Each file and lane is taken by itself, in order of station. It is cut where a thickness
    changes clearly, and then where the nearest or the farthest sensor's deflection per unit load
    does. The drops of one station stay together.
    """
    if table.empty:
        return np.zeros(0, int)
    station, lane = _stations(table)
    thickness = [name for name in table.columns if str(name).endswith("_thickness_mm")]
    cuts = {0, len(lane), *(1 + np.flatnonzero(np.diff(lane)))}
    for series in _by_station(table[thickness], station).T:
        cuts.update(_construction_changes(series))
    signals = _by_station(_telling_readings(table, model, lane[station]), station)
    starts = [a + cut for a, b in pairwise(sorted(cuts)) for cut in _segment(signals[a:b])]
    return np.searchsorted(starts, station, side="right")


def cumulative_differences(values: np.ndarray) -> np.ndarray:
    """Z, the running sum of each station's difference from the mean, along the first axis."""
    return np.cumsum(values - values.mean(axis=0), axis=0)


def _stations(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's station, numbered along one lane after another, and each station's lane."""
    lane = np.zeros(len(table), np.int64)
    for name in ("file", "lane"):
        if name in table:
            codes, labels = pd.factorize(table[name].ffill().bfill(), use_na_sentinel=False)
            lane = pd.factorize(lane * len(labels) + codes)[0]

    def numbers(name: str) -> pd.Series:
        column = table[name].to_numpy() if name in table else np.full(len(table), np.nan)
        return pd.Series(pd.to_numeric(column, errors="coerce"))

    # A row without a station belongs with the one before it. A file without any goes by its drops.
    place = numbers("station_m").groupby(lane).ffill().groupby(lane).bfill()
    restarts = numbers("drop").ffill().groupby(lane).diff() <= 0
    counted = restarts.groupby(lane).cumsum().where(restarts.groupby(lane).transform("any"))
    place = place.fillna(counted).fillna(pd.Series(np.arange(len(table))))
    order = np.lexsort((place, lane))
    first = np.r_[True, (np.diff(place.to_numpy()[order]) != 0) | (np.diff(lane[order]) != 0)]
    station = np.empty(len(table), int)
    station[order] = np.cumsum(first) - 1
    return station, lane[order][first]


def _telling_readings(table: pd.DataFrame, model: Model, lane: np.ndarray) -> pd.DataFrame:
    """Per unit load: the nearest sensor, which feels every layer, and the farthest, the soil."""
    offsets = Measurements(table).offsets
    fitted = [sensor.column for sensor in model.sensors if sensor.column in table]
    readings = table[sorted(fitted or offsets, key=lambda name: abs(offsets.get(name, 0)))]
    if readings.shape[1]:
        # Each file has its own sensors.
        working = (readings > 0).groupby(lane).transform("mean").to_numpy() > 0.5
        ends = np.c_[working.argmax(axis=1), -1 - working[:, ::-1].argmax(axis=1)]
        chosen = np.take_along_axis(readings.to_numpy(float), ends[:, : readings.shape[1]], axis=1)
        readings = pd.DataFrame(chosen, table.index)
    if "load_kn" in table and (table["load_kn"] > 0).any():
        return readings.div(table["load_kn"].where(table["load_kn"] > 0), axis=0)
    return readings


def _by_station(values: pd.DataFrame, station: np.ndarray) -> np.ndarray:
    """The median logarithm at each station. One without a value repeats its neighbour's."""
    numbers = values.apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan)
    logs = np.log(np.where((numbers > 0) & np.isfinite(numbers), numbers, np.nan))
    medians = pd.DataFrame(logs).groupby(station).median()
    return medians.ffill().bfill().dropna(axis=1).to_numpy()


def _construction_changes(thickness: np.ndarray) -> np.ndarray:
    """Where a log thickness steps by far more than it scatters, and stays there."""
    if len(thickness) < 3:
        return np.zeros(0, int)
    scatter = 1.48 * np.median(np.abs(np.diff(thickness)))
    padded = np.pad(thickness, 1, mode="reflect")
    steady = np.median([padded[:-2], thickness, padded[2:]], axis=0)
    return 1 + np.flatnonzero(np.abs(np.diff(steady)) > max(THICKNESS_STEP, 3 * scatter))


def _segment(signals: np.ndarray) -> list[int]:
    """The first station of each section in (station, signal) values of one construction."""
    if not signals.shape[1]:
        signals = np.zeros((len(signals), 1))
    starts, pending = [], [(0, len(signals))]
    while pending:
        start, end = pending.pop()
        # Each part is tested at its share of the level, so that the whole road keeps that level.
        cut = _turn(signals[start:end], SIGNIFICANCE * (end - start) / len(signals))
        if cut:
            pending += [(start + cut, end), (start, start + cut)]
        else:
            starts.append(start)

    sums = np.cumsum(np.vstack([0 * signals[:1], signals]), axis=0)
    kept = [0]
    for cut, end in pairwise([*starts[1:], len(signals)]):
        before = (sums[cut] - sums[kept[-1]]) / (cut - kept[-1])
        after = (sums[end] - sums[cut]) / (end - cut)
        if np.abs(after - before).max() > DEFLECTION_STEP:
            kept.append(cut)
    return [
        start + (end - start) * piece // pieces
        for start, end in pairwise([*kept, len(signals)])
        for pieces in [math.ceil((end - start) / MAX_STATIONS)]
        for piece in range(pieces)
    ]


def _turn(signals: np.ndarray, level: float) -> int:
    """The number of stations before the largest cumulative difference, or 0 if it is noise."""
    count, width = signals.shape
    if count < 2 * MIN_STATIONS:
        return 0
    scatter = np.sqrt(0.5 * np.mean(np.diff(signals, axis=0) ** 2, axis=0)) + 1e-9
    score = (np.abs(cumulative_differences(signals)) / scatter).max(axis=1) / math.sqrt(count)
    # On a long road the changes average out, so it is cut near its middle whatever the score.
    margin = count // 4 if count > _LONG_ROAD else MIN_STATIONS
    cut = margin + int(np.argmax(score[margin - 1 : count - margin]))
    critical = math.sqrt(-0.5 * math.log(level / (2 * width)))  # 1.36 at 5%, for one signal
    return cut if count > MAX_STATIONS or score[cut - 1] > critical else 0
