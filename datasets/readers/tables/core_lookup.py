"""The thickness at each chainage of one line, from its cores, radar traces or stretches."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# A core speaks for the road as far to either side as cores are apart, within these limits (m).
LEAST_REACH, MOST_REACH = 50.0, 500.0
# One radar trace is noisy, and a basin feels this length (m) of road.
_WINDOW = 5.0
# Cores of one place that differ by more than this share are of different structures.
_SCATTER = 0.25


@dataclass(frozen=True)
class Found:
    """A thickness (m) or NaN for each drop, and a mask of those whose sources disagree."""

    values: np.ndarray
    disputed: np.ndarray


def of_label(wanted: np.ndarray, labels: np.ndarray, thickness: np.ndarray) -> Found:
    """The median of the cores whose station has the same label."""
    cores = _by_place(labels, thickness).reindex(wanted)
    return Found(cores["median"].to_numpy(), cores["spread"].to_numpy() > _SCATTER)


def of_nearest(wanted: np.ndarray, chainage: np.ndarray, thickness: np.ndarray) -> Found:
    """The median of the cores or traces around the nearest one, if that is within reach."""
    cores = _by_place(chainage, thickness)
    if cores.empty:
        return Found(np.full(len(wanted), np.nan), np.zeros(len(wanted), bool))
    cored, gaps = cores.index.to_numpy(float), np.diff(cores.index)
    is_radar = gaps.size > 2 and np.median(gaps) <= _WINDOW
    reach = LEAST_REACH if is_radar else min(gaps.max(initial=LEAST_REACH), MOST_REACH)
    # pandas rolls over a span of uneven steps only in time, so a metre passes for a second.
    along = cores["median"].set_axis(pd.to_timedelta(cored, unit="s"))
    smooth = along.rolling(pd.Timedelta(seconds=_WINDOW), center=True, closed="both").median()
    nearest = np.searchsorted((cored[1:] + cored[:-1]) / 2, wanted)
    near = np.abs(cored[nearest] - wanted) <= reach
    disputed = near & (cores["spread"].to_numpy()[nearest] > _SCATTER)
    return Found(np.where(near, smooth.to_numpy()[nearest], np.nan), disputed)


def of_stretch(wanted: np.ndarray, stretches: np.ndarray, thickness: np.ndarray) -> Found:
    """That of the shortest of the `stretches` (row, start and end) that each drop lies in.

    A patch inside a longer stretch replaces it. Any other overlap is a dispute.
    """
    placed = np.isfinite(stretches).all(axis=1)
    # A stretch of the whole road, without a thickness, lies under all the others.
    starts, ends = np.vstack([[-np.inf, np.inf], stretches[placed]]).T
    thickness = np.append(np.nan, thickness[placed])
    order = np.argsort(wanted)
    along = wanted[order]
    # Where one stretch ends and another starts, the drop is in the second.
    gives_way = np.isin(ends, starts) & (ends > starts)
    firsts = np.searchsorted(along, starts)
    lasts = np.where(gives_way, np.searchsorted(along, ends), np.searchsorted(along, ends, "right"))
    owner, disputed = np.zeros(len(wanted), int), np.zeros(len(wanted), bool)
    longest_first = np.argsort(starts - ends, kind="stable")[1:]
    for stretch in longest_first[(lasts > firsts)[longest_first]]:
        drops = order[firsts[stretch] : lasts[stretch]]
        under = owner[drops]
        before, after = starts[stretch] - starts[under], ends[under] - ends[stretch]
        is_patch = (before >= 0) & (after >= 0) & (before + after > 0)
        differs = thickness[under] != thickness[stretch]
        disputed[drops] = ~is_patch & (differs | disputed[drops])
        owner[drops] = stretch
    return Found(thickness[owner], disputed)


def _by_place(places: np.ndarray, thickness: np.ndarray) -> pd.DataFrame:
    """Each place's `median` thickness, and the `spread` of its cores as a share of the thickest."""
    cores = pd.Series(thickness).groupby(places)
    return pd.DataFrame({"median": cores.median(), "spread": 1 - cores.min() / cores.max()})
