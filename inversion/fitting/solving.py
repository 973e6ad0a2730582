"""A problem solved by the solver, a block of fits at a time."""

from collections.abc import Callable
from dataclasses import fields

import numpy as np
from scipy.special import chdtrc, ndtri

from ...datasets.model.model import Forward
from ..posterior import Stretch
from ..problem import Problem
from .batch import Batch
from .intervals import LEVEL, intervals
from .least_squares import Fits, refine
from .starts import search

# Fits go through in blocks of about this many readings, so that memory does not grow with a survey.
_BLOCK_READINGS = 60_000
# Real errors are not independent, so more readings than this make a misfit no less probable.
_MOST_FREEDOM = 10


def solve(
    problem: Problem,
    guesses: np.ndarray | None = None,
    *,
    refined: bool = True,
    forward: Forward | None = None,
    progress: Callable[[float], None] | None = None,
) -> Stretch:
    """The estimates and intervals of every row that is posed, and for which the solver has numbers.

    Parameters
    ----------
    guesses
        Where to start, as (row, unknown) shares of the ranges. NaN leaves a row to the search.
    refined
        If false, the guesses are the answer, and the solver only judges them.
    forward
        The model's map, where the caller has already prepared one.
    progress
        Is called with the share of the work that is done.
    """
    groups, parts = _padded_groups(problem), [_nothing_solved(problem)]
    if len(groups):
        forward = forward or problem.model.forward(problem.cases.take(problem.posed))
        size = max(1, _BLOCK_READINGS // (groups.shape[1] * problem.measured.shape[1]))
        for start in range(0, len(groups), size):
            parts += _solve_block(problem, forward, groups[start : start + size], guesses, refined)
            if progress:
                progress(min(1, (start + size) / len(groups)))
    return joined(problem, parts)


def joined(problem: Problem, parts: list[Stretch]) -> Stretch:
    """One stretch of the rows of `problem` that its `parts` hold, in the survey's order."""
    arrays = {
        field.name: np.concatenate([getattr(part, field.name) for part in parts])
        for field in fields(Stretch)
        if field.name not in ("model", "cases")
    }
    estimates = problem.model.from_shares(arrays["shares"])
    cases = problem.cases.take(arrays["rows"]).with_values(estimates)
    return Stretch(model=problem.model, cases=cases, **arrays).take(np.argsort(arrays["rows"]))


def unjudged(problem: Problem, shares: np.ndarray, low: np.ndarray, high: np.ndarray) -> Stretch:
    """The posed rows at estimates that no solver can check, so that nothing is `computed`.

    `shares`, and the `low` and `high` ends of their intervals, are (row, unknown).
    """
    rows = np.flatnonzero(problem.posed)
    sd = (high - low)[rows] / (2 * ndtri(0.5 + LEVEL / 2))
    return Stretch(
        model=problem.model,
        rows=rows,
        cases=problem.cases.take(rows).with_values(problem.model.from_shares(shares[rows])),
        computed=np.full(problem.measured[rows].shape, np.nan),
        shares=shares[rows],
        low=low[rows],
        high=high[rows],
        sd=sd,
        covariance=sd[..., None] ** 2 * np.eye(sd.shape[1]),
        cost=np.zeros(len(rows)),
        chance=np.ones(len(rows)),
        converged=np.ones(len(rows), bool),
    )


def _padded_groups(problem: Problem) -> np.ndarray:
    """The posed rows as (fit, drop), padded with -1."""
    rows = np.flatnonzero(problem.posed)
    _, fit, sizes = np.unique(problem.fits[rows], return_inverse=True, return_counts=True)
    groups = np.full((len(sizes), sizes.max(initial=1)), -1)
    groups[np.arange(groups.shape[1]) < sizes[:, None]] = rows[np.argsort(fit, kind="stable")]
    return groups


def _solve_block(
    problem: Problem,
    forward: Forward,
    groups: np.ndarray,
    guesses: np.ndarray | None,
    refined: bool,
) -> list[Stretch]:
    """The rows of (fit, drop) `groups` as a stretch, or nothing if the solver gave no numbers."""
    real = groups >= 0
    rows = np.where(real, groups, groups[:, :1])
    measured = np.where(real[..., None], problem.measured[rows], np.nan)
    batch = Batch.of(problem.model, forward, problem.cases.take(rows), measured)
    starts = None if guesses is None else guesses[rows].mean(axis=1)
    fits = _fitted(batch, starts) if refined or starts is None else Fits.at(batch, starts)

    sound = np.flatnonzero(np.isfinite(fits.cost + fits.jacobian.sum(axis=(1, 2))))
    if not sound.size:
        return []
    batch, fits, rows, real = batch[sound], fits.take(sound), rows[sound], real[sound]
    found, cases = intervals(batch, fits), batch.at(fits.shares)
    freedom = (batch.likelihood.counts() - len(problem.model.unknowns)).clip(1, _MOST_FREEDOM)
    cost = batch.likelihood.stated_cost(fits.residuals) / real.sum(axis=1)
    fit_of_row = np.nonzero(real)[0]
    stretch = Stretch(
        model=problem.model,
        rows=rows[real],
        cases=cases.take(real),
        computed=batch.readings(cases)[real],
        shares=fits.shares[fit_of_row],
        low=found.low[fit_of_row],
        high=found.high[fit_of_row],
        sd=found.sd[fit_of_row],
        covariance=found.covariance[fit_of_row],
        cost=cost[fit_of_row],
        chance=chdtrc(freedom, freedom * found.reduced_chi2)[fit_of_row],
        converged=(fits.converged | (not refined))[fit_of_row],
    )
    return [stretch]


def _fitted(batch: Batch, starts: np.ndarray | None) -> Fits:
    """The best fits. Those that misfit get wider errors in `batch`, and are fitted again."""
    fits = search(batch, starts)
    model, likelihood = batch.model, batch.likelihood
    rows = np.flatnonzero(likelihood.misfits(model, fits.residuals) & np.isfinite(fits.cost))
    if rows.size:
        part, shares = batch[rows], fits.shares[rows]
        revised = likelihood.of(model, part.measured, part.readings(part.at(shares)))
        for own, new in zip(likelihood, revised, strict=True):
            own[rows] = new
        fits.put(rows, refine(batch[rows], shares))
    return fits


def _nothing_solved(problem: Problem) -> Stretch:
    blank = np.zeros((len(problem), len(problem.model.unknowns)))
    return unjudged(problem.without(problem.posed), blank, blank, blank)
