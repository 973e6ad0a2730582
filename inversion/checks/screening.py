"""Checks on deflection basins before they are fitted. Every row is kept, with its reason."""

import numpy as np
import pandas as pd

from .binding import Drops

SENSOR_RANGE = 2e-3  # m, for the usual geophone
_REPEAT_ERROR = 2e-6, 0.01  # m, and a share of the reading
_SMALL_RISE = 1e-5, 1.25  # m, and a factor: a reading further above an inner one is a fault
_IMPOSSIBLE = 0.03  # m
_SAME_LOAD = 0.1
_NONLINEAR = 0.05


def screen_basins(drops: Drops, seating: int = 0) -> np.ndarray:
    """Flag doubtful basins, and blank dead sensors in `drops.measured`. Returns the seating drops.

    The first `seating` drops of each station are taken to bed the plate. So is a first drop that
    strays from the repeats which follow it.
    """
    offsets = np.array([sensor.position[0] for sensor in drops.model.sensors])
    basins = drops.measured
    dead, rises = np.zeros(basins.shape, bool), np.zeros(len(basins), bool)
    # Each side of the plate is a basin of its own, since a joint may lie on one of them.
    for side in (offsets <= 0, offsets >= 0):
        outward = np.flatnonzero(side)[np.argsort(abs(offsets[side]))]
        if outward.size:
            dead[:, outward], rising = _faults(basins[:, outward])
            rises |= rising
    over = basins > SENSOR_RANGE
    faulty = dead
    if "file" in drops.table:  # a sensor that one of the files never had is not at fault there
        present = pd.DataFrame(np.isfinite(basins)).groupby(drops.table["file"], dropna=False)
        faulty = dead & present.transform("any").to_numpy()
    for place, sensor in enumerate(drops.model.sensors):
        drops.flags.add(faulty[:, place], f"dead sensor: {sensor.column}")
        drops.flags.add(over[:, place], f"over range: {sensor.column}")
    drops.flags.add(rises, "basin rises")
    basins[dead] = np.nan
    return _compare_repeats(drops, basins, seating)


def flag_gaps(drops: Drops) -> np.ndarray:
    """For readings that are not a basin, flag those that are missing. None is a seating drop."""
    for sensor, readings in zip(drops.model.sensors, drops.measured.T, strict=True):
        drops.flags.add(np.isnan(readings), f"no reading: {sensor.column}")
    return np.zeros(len(drops), bool)


def _faults(basins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The readings that cannot be true, and the basins that rise, for sensors in outward order."""
    plausible = (basins > 0) & (basins < _IMPOSSIBLE)
    if basins.shape[1] > 1:
        plausible[:, 0] &= ~((basins[:, 0] > SENSOR_RANGE) & (basins[:, 0] > 20 * basins[:, 1]))
    sound = _falling_chain(np.where(plausible, basins, np.nan))
    kept = np.c_[np.full(len(basins), np.nan), np.where(sound, basins, np.nan)[:, :-1]]
    least, most = np.fmin.accumulate(kept, axis=1), np.fmax.accumulate(kept, axis=1)
    # Over shallow rock, a basin that has already died away may dip below zero.
    dips = (basins < 0) & (least < 0.1 * most) & (basins > -0.03 * most)
    return ~(sound | dips), np.any(basins > least + 2 * _repeat_error(least), axis=1)


def _falling_chain(basins: np.ndarray) -> np.ndarray:
    """The most readings that fall outward, but for small rises; of equals, the smoothest."""
    rows, count = np.arange(len(basins)), basins.shape[1]
    logs = np.log(basins)
    score, before = np.where(np.isnan(basins), -np.inf, 1.0), np.full(basins.shape, -1)
    for outer in range(1, count):
        follows = basins[:, outer, None] < _SMALL_RISE[1] * basins[:, :outer] + _SMALL_RISE[0]
        roughness = 1e-3 * (logs[:, :outer] - logs[:, outer, None]) ** 2
        through = np.where(follows, score[:, :outer] + 1 - roughness, -np.inf)
        before[:, outer] = np.where(follows.any(axis=1), through.argmax(axis=1), -1)
        score[:, outer] = np.maximum(score[:, outer], through.max(axis=1))
    chain, link = np.zeros((len(basins), count + 1), bool), score.argmax(axis=1)
    for _ in range(count):
        chain[rows, link] = True
        link = np.where(link < 0, -1, before[rows, link])
    return chain[:, :count] & ~np.isnan(basins)


def _repeat_error(reading: np.ndarray) -> np.ndarray:
    return _REPEAT_ERROR[0] + _REPEAT_ERROR[1] * abs(reading)


def _compare_repeats(drops: Drops, basins: np.ndarray, seating: int) -> np.ndarray:
    """Flag seating drops, poor repeats and nonlinearity, among successive drops at a station."""
    table = drops.table
    apart = ("file", "lane", "station", "station_m", "joint")
    keys = [key for key in table.columns if str(key).lower() in apart]
    station = np.arange(len(table)) if not seating else np.zeros(len(table), int)
    if {"station", "station_m"} & set(keys):
        place = table[keys].astype(str)
        station = np.cumsum((place != place.shift()).any(axis=1).to_numpy())
    turn = pd.Series(station).groupby(station).cumcount().to_numpy()
    seated = turn < seating

    load = drops.cases[:, drops.model.index("load.force")]
    order = np.lexsort((load, station))
    fresh = (np.diff(station[order]) != 0) | ~(np.diff(np.log(load[order])) < _SAME_LOAD)
    level = np.empty(len(load), int)
    level[order] = np.cumsum(np.r_[0, fresh])

    per_load = pd.DataFrame(np.where(seated[:, None], np.nan, basins / load[:, None]))
    usual = per_load.groupby(level).transform("median").to_numpy() * load[:, None]
    stray = np.nan_to_num(abs(basins - usual) / _repeat_error(usual))
    strays = ((stray**2).mean(axis=1) > 1) | (stray.max(axis=1) > 3)
    seated |= strays & (turn == 0) & (np.bincount(level)[level] > 2)
    drops.flags.add(seated, "seating drop")
    drops.flags.add(strays & ~seated, "poor repeat")

    # Each level's flexibility against the station's, averaged over the sensors.
    logs = np.log(per_load.where((per_load > 0) & ~seated[:, None]))
    softness = (logs - logs.groupby(station).transform("mean")).mean(axis=1)
    by_station = softness.groupby(level).transform("median").groupby(station)
    change = by_station.transform("max") - by_station.transform("min")
    drops.flags.add((change > np.log1p(_NONLINEAR)).to_numpy(), "nonlinear with load")
    return seated
