"""Finding the best minimum without asking the user for starting values."""

from dataclasses import replace
from functools import cache

import numpy as np

from ...datasets.synthetic.noise import drift
from .least_squares import Fits, refine
from .problem import Problem

_ENTRIES_PER_UNKNOWN = 40


def search(problem: Problem, proposals: np.ndarray | None = None) -> Fits:
    """Fit from `proposals` (fit, unknown), and from elsewhere where they are NaN or fall short."""
    unknowns = len(problem.model.unknowns)
    starts = np.full((len(problem), unknowns), np.nan) if proposals is None else proposals.copy()
    catalogue = _spread_evenly(_ENTRIES_PER_UNKNOWN * unknowns, unknowns)
    distance = cache(lambda: _distances(problem, catalogue))
    if (lacking := np.isnan(starts).any(axis=1)).any():
        starts[lacking] = catalogue[distance()[lacking].argmin(axis=1)]
    fits = refine(problem, starts)

    tried, rows, agreed = [starts], np.arange(len(problem)), np.zeros(len(problem), int)
    for _ in range(max(2, unknowns - 3)):
        doubtful = ~fits.converged | problem.weights.unlike_noise(fits.residuals, unknowns)
        rows = rows[doubtful[rows] & (agreed[rows] < 2)]
        if not rows.size:
            break
        # The nearest match among the places that no earlier attempt began or ended near.
        earlier = [*tried, fits.shares]
        apart = np.min([_gaps(each[rows], catalogue) for each in earlier], axis=0)
        fresh = apart >= np.median(apart, axis=1, keepdims=True)
        tried.append(starts.copy())
        tried[-1][rows] = catalogue[np.where(fresh, distance()[rows], np.inf).argmin(axis=1)]
        others = refine(problem[rows], tried[-1][rows])
        # A fit that ends in the same place twice more is left there.
        agreed[rows] += np.isclose(others.cost, fits.cost[rows], rtol=1e-3)
        better = others.cost < 0.999 * fits.cost[rows]
        fits.put(rows[better], others.take(better))
    return fits


def _gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Squared distances, as (point, other)."""
    return (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)


def _distances(problem: Problem, catalogue: np.ndarray) -> np.ndarray:
    """(fit, entry): how unlike each fit's readings are to those of a typical case at each entry."""
    model, cases = problem.model, problem.cases
    typical = replace(problem[:1], cases=np.median(cases, axis=0, keepdims=True))
    entries = problem.readings(typical.at(catalogue[:, None]))[:, 0]
    measured = problem.measured
    if model.load and not model[model.load].unknown:
        load = model.index(model.load)
        measured = measured * typical.cases[..., load, None] / cases[..., load, None]
    if model.time:
        entries, measured = (x - drift(model, x, 0 * x) for x in (entries, measured))
    by_sensor = abs(entries).reshape(len(entries), -1, len(model.sensors), max(1, len(model.time)))
    knee = model.per_reading(0.1 * np.nanmedian(by_sensor.max(axis=(1, 3)), axis=0)) + 1e-300
    entries, measured = (np.arcsinh(x / knee).reshape(len(x), -1) for x in (entries, measured))
    present = np.isfinite(measured)
    distance = present @ (entries**2).T - 2 * np.where(present, measured, 0) @ entries.T
    return np.nan_to_num(distance, nan=np.inf)


def _spread_evenly(count: int, dimensions: int) -> np.ndarray:
    """Points that fill the unit cube, short of its faces, by Roberts's additive recurrence."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    points = 0.5 + np.arange(count)[:, None] / ratio ** np.arange(1, dimensions + 1)
    return 0.05 + 0.9 * (points % 1)
