"""90% intervals: boosted quantiles give their shape, and later cases their size.

This is conformalised quantile regression (Romano, Patterson and Candès 2019) in the square root
of the damage, with a factor for each lead in place of an added margin.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from .damage import Damage
from .features import LATEST, LEAD
from .models import Boosting, Weights
from .models.trees import sum_of_trees
from .scales import Scale

LEVEL, TAIL = 0.9, 0.05
ROOT = 0.5
SIZE_TREES = Boosting(trees=60, learning_rate=0.15, depth=6, leaf=30, features=0.3)
LEAST_CASES = 50


class Outcomes(NamedTuple):
    """Cases' `inputs`, their `forecast` by a model that never saw them, and what was `measured`."""

    inputs: pd.DataFrame
    forecast: np.ndarray
    measured: np.ndarray


@dataclass(frozen=True)
class Spread:
    """How far the truth may lie from a forecast, in the root of the damage.

    `trees` predict the error's lower and upper quantiles and its mean size, at leads up to
    `reach`. Each side is its quantile plus that size, which is at least `floor`, times its entry
    in `factors`: (damaged or undamaged, lead, down or up). Past `reach` it widens in proportion.
    """

    trees: list[Weights]
    floor: float
    reach: int
    factors: list[list[list[float]]]

    def shape(self, inputs: pd.DataFrame) -> np.ndarray:
        """The distances (2, case) down and up, before their factors."""
        below, above, size = (sum_of_trees(trees, inputs) for trees in self.trees)
        return np.maximum([-below, above], 0) + np.maximum(size, self.floor)

    def limits(self, scale: Scale, inputs: pd.DataFrame, forecast: np.ndarray) -> np.ndarray:
        """The lower and upper ends (2, case) of the interval about each `forecast`."""
        damage, factors = Damage(scale.perfect, ROOT), np.array(self.factors)
        lead = inputs[LEAD].to_numpy(int)
        undamaged = (inputs[LATEST] == scale.perfect).to_numpy(int)
        factor = factors[undamaged, np.minimum(lead, factors.shape[1]) - 1].T
        margins = [[-1], [1]] * factor * self.shape(inputs)
        ends = damage.to_index(damage.of(forecast) + margins)
        widening = np.maximum(1, lead / self.reach)
        low, high = scale.clip(forecast + (ends - forecast) * widening)
        return np.stack([np.minimum(low, forecast), np.maximum(high, forecast)])


def calibrate(scale: Scale, earlier: Outcomes, later: Outcomes, seed: int) -> Spread:
    """The spread that has the shape of the `earlier` errors and holds 90% of the `later` ones."""
    damage, reach = Damage(scale.perfect, ROOT), int(earlier.inputs[LEAD].max())
    lead = later.inputs[LEAD].to_numpy(int)
    # Intervals past the reach are widened anyway, so their factors must not do it again.
    nearer = later.forecast + (later.measured - later.forecast) / np.maximum(1, lead / reach)
    errors = damage.of(nearer) - damage.of(later.forecast)
    seen = damage.of(earlier.measured) - damage.of(earlier.forecast)
    tails = (replace(SIZE_TREES, leaf=100, quantile=tail) for tail in (TAIL, 1 - TAIL))
    trees = [tail.grow(earlier.inputs, seen, None, seed) for tail in tails]
    trees.append(SIZE_TREES.grow(earlier.inputs, np.abs(seen), None, seed))
    floor = float(0.1 * np.abs(errors).mean() + 1e-12)
    spread = Spread(trees, floor, reach, [])

    needed = np.stack([-errors, errors]) / spread.shape(later.inputs)
    # Most uncracked roads stay so. Counted with the rest, they would hide the misses among those.
    undamaged = (later.inputs[LATEST] == scale.perfect).to_numpy()
    stays_perfect, factors = later.measured == scale.perfect, [[], []]
    for starts_perfect in (False, True):
        group = undamaged == starts_perfect
        cases = np.flatnonzero(group) if group.sum() >= LEAST_CASES else np.arange(len(lead))
        for years in range(1, lead.max() + 1):
            # A lead with few cases borrows those of the nearest leads.
            distance = np.abs(lead[cases] - years)
            near = cases[distance <= np.sort(distance)[:LEAST_CASES][-1]]
            stays = starts_perfect and stays_perfect[near].mean() > TAIL
            open_side = int(scale.falls) if stays else None
            factors[starts_perfect].append(_factors(needed[:, near], open_side))
    return replace(spread, factors=factors)


def _factors(needed: np.ndarray, open_side: int | None) -> list[float]:
    """The factors down and up that hold 90% of the cases, which `needed` those: (2, case).

    The `open_side` runs to the end of the index's range, so every miss falls on the other.
    """
    closed = np.arange(2) != open_side
    level = min(1, LEVEL * (1 + 1 / needed.shape[1]))
    factor = np.quantile(needed[closed].max(axis=0, initial=0), level, method="higher")
    return np.where(closed, factor, np.inf).tolist()
