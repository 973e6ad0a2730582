"""A row for each uniform section and load level: its extent, means and cautious percentiles."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .survey import Quantity, Survey

LEVEL_WIDTH = 0.14  # in the logarithm of load, to either side of a level
_BIN = 0.01


def load_levels(force: np.ndarray) -> np.ndarray:
    """Each drop's nominal load. The commonest load claims those near it, and so on for the rest."""
    bins, row, counts = np.unique(
        np.round(np.log(force) / _BIN), return_inverse=True, return_counts=True
    )
    gaps = _BIN * np.abs(bins[:, None] - bins)
    centres, left = [], counts.astype(float)
    while left.any():
        centres.append(int(((np.exp(-((gaps / 0.04) ** 2)) @ left) * (left > 0)).argmax()))
        left[gaps[centres[-1]] <= LEVEL_WIDTH] = 0
    level = gaps[:, centres].argmin(axis=1)[row]
    return pd.Series(force).groupby(level).transform("median").to_numpy()


def summarise(survey: Survey, quantities: Iterable[Quantity]) -> pd.DataFrame:
    """Statistics over the used drops. A section without any has one row, of its extent alone."""
    table, used = survey.table, survey.used & np.isfinite(survey.force)
    section = table["section"].to_numpy()
    extent = pd.DataFrame({"section": np.unique(section)}).set_index("section")
    for name in ("file", "lane"):
        if name in table:
            extent[name] = table[name].groupby(section).first()
    if np.isfinite(stations := pd.Series(survey.numbers("station_m"))).any():
        along = stations.groupby(section)
        extent = extent.assign(from_m=along.min(), to_m=along.max(), stations=along.nunique())
    extent["rows"] = pd.Series(section).value_counts()
    if not used.any():
        return extent.reset_index().assign(drops=0)

    load = survey.force[used] / 1e3
    keys = [pd.Series(section[used], name="section"), pd.Series(load_levels(load), name="load_kn")]
    loads = pd.Series(load).groupby(keys)
    flagged = pd.Series((table["flags"].fillna("") != "").to_numpy()[used])
    columns = {"load_min_kn": loads.min(), "load_max_kn": loads.max(), "drops": loads.size()}
    columns["flagged"] = flagged.groupby(keys).sum()
    shown = [each for each in quantities if each.percentile]
    values = {place: each.unit.from_si(each.values[used]) for place, each in enumerate(shown)}
    groups = pd.DataFrame(values, index=keys[0].index).groupby(keys)
    means = groups.mean()
    for percentile in (15, 85):
        places = [place for place, each in enumerate(shown) if each.percentile == percentile]
        values |= dict(groups[places].quantile(percentile / 100).items()) if places else {}
    for place, each in enumerate(shown):
        columns[each.column("mean")] = means[place]
        columns[each.column(f"p{each.percentile}")] = values[place]
    merged = extent.reset_index().merge(pd.DataFrame(columns).reset_index(), "left", "section")
    return merged.fillna({"drops": 0, "flagged": 0}).astype({"drops": int, "flagged": int})
