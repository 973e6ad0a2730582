"""The scatter of the back-calculation's estimates: predicted, or measured on simulated tests.

`cases` hold the true values, with one for each drop. Scatter is in shares of the unknowns' ranges.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...datasets.model.cases import Cases
from ...datasets.model.model import Forward, Model
from ...datasets.synthetic.noise import add_noise
from ...datasets.synthetic.sampling import quantile
from ..fitting.batch import Batch
from ..fitting.least_squares import Fits
from ..fitting.solving import solve
from ..posterior import is_loose
from ..problem import Problem
from ..thresholds import FitLimits

# A fit is linear if this many standard deviations stay in range, and would not count as loose.
_LINEAR_REACH = 2.5
# And if what is uncertain adds less than this to the χ² for each degree of freedom. A basin that
# misfits by more is often fitted again with other weights.
_ADDED_MISFIT = 0.5


class Prediction(NamedTuple):
    """The standard deviation `sd`, and the interval from `low` to `high`, as (layout, unknown)."""

    sd: np.ndarray
    low: np.ndarray
    high: np.ndarray


def predict(
    model: Model, forward: Forward, cases: Cases, used: np.ndarray | None = None
) -> Prediction:
    """What the back-calculation says of exact readings, for each layout of the test.

    `used` is (layout, drop, sensor): which readings each takes. By default, one takes them all.
    """
    exact = forward(cases)
    used = np.ones((1, len(cases), len(model.sensors)), bool) if used is None else used
    layouts, drops = np.nonzero(used.any(axis=2))
    measured = np.where(used[layouts, drops].repeat(model.samples, axis=1), exact[drops], np.nan)
    problem = Problem(model, cases.take(drops), measured, fits=layouts)
    judged = solve(problem, model.to_shares(problem.cases), refined=False, forward=forward)
    found = np.full((len(problem), 3, len(model.unknowns)), np.nan)
    found[judged.rows] = np.stack([judged.sd, judged.low, judged.high], axis=1)
    first_drops = np.unique(layouts, return_index=True)[1]
    return Prediction(*found[first_drops].swapaxes(0, 1))


def is_linear(model: Model, forward: Forward, cases: Cases, sd: np.ndarray) -> bool:
    """Whether the predicted `sd` holds. One loose or hemmed-in unknown upsets all the others."""
    room, reach = 0.5 - abs(model.to_shares(cases)[0] - 0.5), _LINEAR_REACH * sd
    loose = (is_loose(p, own, FitLimits()) for p, own in zip(model.unknowns, reach, strict=True))
    return bool((reach < room).all()) and not any(loose) and _keeps_weights(model, forward, cases)


def _keeps_weights(model: Model, forward: Forward, cases: Cases) -> bool:
    if not model.basin.any():
        return True
    batch = Batch.of(model, forward, cases.repeated(1), forward(cases)[None])
    exact = Fits.at(batch, model.to_shares(cases)[:1])
    jacobian, effects = (
        exact.jacobian[0].T,
        np.hstack(batch.scatter(exact.shares, exact.residuals))[0].T,
    )
    unabsorbed = effects - jacobian @ np.linalg.pinv(jacobian) @ effects
    freedom = max(1, len(jacobian) - len(model.unknowns))
    return bool((unabsorbed**2).sum() < _ADDED_MISFIT * freedom)


def monte_carlo_sd(
    model: Model, forward: Forward, cases: Cases, count: int, seed: int
) -> np.ndarray:
    """Each unknown's scatter in `count` simulated tests, each with its own noise and truth."""
    random, drops = np.random.default_rng(seed), len(cases)
    assumed, true = cases.repeated(count), cases.repeated(count)
    for parameter in (each for each in model.parameters if each.uncertain):
        # Each drop has its own error of load; all share the pavement's.
        chances = random.random((count, drops if parameter.of_load else 1))
        for drop, chance in enumerate(np.broadcast_to(chances, (count, drops)).T):
            stated = replace(parameter, value=cases[parameter.name][drop])
            true[parameter.name][:, drop] = quantile(stated, chance)
    measured = add_noise(model, forward(true.flat()), random)
    problem = Problem(model, assumed.flat(), measured, fits=np.arange(count).repeat(drops))
    fitted = solve(problem, forward=forward)
    return fitted.shares[fitted.rows % drops == 0].std(axis=0, ddof=1)
