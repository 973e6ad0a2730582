"""The scatter of the back-calculation's estimates: predicted, or measured on simulated tests.

`cases` are the true values, as (drop, parameter). Scatter is in shares of the unknowns' ranges.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...datasets.model.model import Forward, Model, Solver
from ...datasets.synthetic.noise import add_noise
from ...datasets.synthetic.sampling import quantile
from ..fitting.solution import Solution, solve
from ..tabulation import is_loose

# A fit is linear if this many standard deviations stay in range, and would not count as loose.
_LINEAR_REACH = 2.5


@dataclass(frozen=True)
class _Prepared(Solver):
    run: Forward

    def forward(self, model: Model, cases: np.ndarray | None) -> Forward:
        return self.run


def prepared(model: Model, forward: Forward) -> Model:
    """The model with this `forward` map, which is then not built again for other cases."""
    return replace(model, solver=_Prepared(forward))


def true_shares(model: Model, cases: np.ndarray) -> np.ndarray:
    return np.array([p.to_share(cases[0, place]) for place, p in model.unknown_places.items()])


def predict(model: Model, cases: np.ndarray, used: np.ndarray | None = None) -> Solution:
    """What the back-calculation says of exact readings, with a row for each layout of the test.

    `used` is (layout, drop, sensor): which readings each takes. By default, one takes them all.
    """
    exact = model.forward(cases)(cases)
    used = np.ones((1, *exact.shape), bool) if used is None else used
    # Drops that a layout leaves out go last, as the padding of its group.
    layouts, drops = np.nonzero(used.any(axis=2))
    sizes = np.bincount(layouts)
    groups = np.full((len(used), sizes.max()), -1)
    groups[np.arange(sizes.max()) < sizes[:, None]] = np.arange(len(drops))
    measured = np.where(used[layouts, drops], exact[drops], np.nan)
    truth = np.tile(true_shares(model, cases), (len(drops), 1))
    solution = solve(model, cases[drops], measured, groups, truth, False)  # judged, not refined
    return solution._make(each[groups[:, 0]] for each in solution)


def is_linear(model: Model, cases: np.ndarray, sd: np.ndarray) -> bool:
    """Whether the predicted `sd` holds. One loose or hemmed-in unknown upsets all the others."""
    room, reach = 0.5 - abs(true_shares(model, cases) - 0.5), _LINEAR_REACH * sd
    return bool((reach < room).all()) and not any(map(is_loose, model.unknowns, reach))


def rehearse(model: Model, cases: np.ndarray, count: int, seed: int) -> Solution:
    """The fits of `count` simulated tests, each with its own noise and uncertain values."""
    random, drops = np.random.default_rng(seed), len(cases)
    assumed = np.tile(cases, (count, 1, 1))
    true = assumed.copy()
    for place, parameter in enumerate(model.parameters):
        if parameter.uncertain:
            # Each drop has its own error of load; all share the pavement's.
            chance = random.random((count, drops if parameter.of_load else 1))
            for drop, own in enumerate(np.broadcast_to(chance, (count, drops)).T):
                true[:, drop, place] = quantile(replace(parameter, value=cases[drop, place]), own)
    readings = model.forward(cases)(true.reshape(count * drops, -1))
    groups = np.arange(count * drops).reshape(count, drops)
    solution = solve(
        model, assumed.reshape(count * drops, -1), add_noise(model, readings, random), groups
    )
    return solution._make(each[groups[:, 0]] for each in solution)
