"""Which stations are fitted together."""

import numpy as np
import pandas as pd

from ...datasets.model.survey import Survey
from .sections import stations_in_order


def cut_stretches(
    survey: Survey, section: np.ndarray, fits: np.ndarray, least: np.ndarray | int, most: int
) -> np.ndarray:
    """A number from zero for each row's stretch, which lies within one pass.

    Uniform `section`s are joined until they have the `least` stations of their rows, and a stretch
    of over `most` times that is cut evenly. Rows of one of the `fits` stay together.
    """
    station, pass_of = stations_in_order(survey)
    first = np.unique(station, return_index=True)[1]
    section, least = section[first], np.broadcast_to(least, len(survey))[first]
    starts = []
    for _, own in pd.Series(np.arange(len(first))).groupby(pass_of):
        begin, end, enough = own.iloc[0], own.iloc[-1] + 1, least[own.iloc[0]]
        cuts = [begin]
        for cut in begin + 1 + np.flatnonzero(np.diff(section[begin:end])):
            if min(cut - cuts[-1], end - cut) >= enough:
                cuts.append(cut)
        for start, stop in zip(cuts, [*cuts[1:], end], strict=True):
            parts = -(-(stop - start) // (most * enough))
            starts += np.linspace(start, stop, parts, endpoint=False).astype(int).tolist()
    stretch = np.searchsorted(starts, station, side="right")
    together = pd.Series(stretch).groupby(fits).transform("min").to_numpy()
    return np.unique(np.where(fits >= 0, together, stretch), return_inverse=True)[1]
