"""The unknowns of many rows, with their intervals, by the solver or by a network."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ...datasets.errors import InputError
from ...datasets.model.model import Model
from .intervals import intervals
from .least_squares import Fits, refine
from .problem import Problem
from .starts import search

MAX_GROUP = 200
# Fits go through in blocks of about this many readings, so that memory does not grow with a survey.
_BLOCK_READINGS = 60_000


class Solution(NamedTuple):
    """For each row: its `cases` with the unknowns filled in, and the readings `computed` there.

    `shares`, `low`, `high`, `sd` and `covariance` are in shares of the unknowns' ranges. A row
    that is not solved holds NaN. `cost` is χ² for each drop of the fit, and `improbable` marks one
    that the stated errors cannot explain.
    """

    cases: np.ndarray
    computed: np.ndarray
    shares: np.ndarray
    low: np.ndarray
    high: np.ndarray
    sd: np.ndarray
    covariance: np.ndarray
    cost: np.ndarray
    converged: np.ndarray
    improbable: np.ndarray

    def put(self, rows: np.ndarray, others: "Solution", theirs: np.ndarray) -> None:
        """Take the answers for `rows` from rows `theirs` of `others`."""
        for own, other in zip(self[1:], others[1:], strict=True):
            own[rows] = other[theirs]
        self.cases[rows] = others.cases[theirs, : self.cases.shape[1]]


def solve(
    model: Model,
    cases: np.ndarray,
    measured: np.ndarray,
    groups: np.ndarray,
    proposals: np.ndarray | None = None,
    refined: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Solution:
    """Fit each of `groups`, which is (fit, drop): row numbers, padded with -1.

    `proposals` are (row, unknown) shares to start from. Unless `refined`, they are the answer, and
    the solver only judges them.
    """
    rows, unknowns = len(cases), len(model.unknowns)
    shapes = [cases.shape[1:], measured.shape[1:], *[(unknowns,)] * 4, (unknowns, unknowns), ()]
    numbers = [np.full((rows, *shape), np.nan) for shape in shapes]
    solution = Solution._make([*numbers, np.zeros(rows, bool), np.zeros(rows, bool)])
    if not len(groups):
        return solution
    forward = model.forward(cases[groups[groups >= 0]])

    size = max(1, _BLOCK_READINGS // (groups.shape[1] * measured.shape[1]))
    for start in range(0, len(groups), size):
        block = groups[start : start + size]
        real = block >= 0
        block = np.where(real, block, block[:, :1])
        readings = np.where(real[..., None], measured[block], np.nan)
        problem = Problem.of(model, forward, cases[block], readings)
        starts = None if proposals is None else proposals[block].mean(axis=1)
        problem, fits = _fitted(problem, starts, refined)

        fitted = problem.at(fits.shares)
        solution.cases[block[real]] = fitted[real]
        solution.computed[block[real]] = problem.readings(fitted)[real]
        sound = np.flatnonzero(np.isfinite(fits.cost + fits.jacobian.sum(axis=(1, 2))))
        if sound.size:
            problem, fits, real = problem[sound], fits.take(sound), real[sound]
            *ends, surprise = intervals(problem, fits)
            freedom = (problem.weights.counts() - unknowns).clip(1, 10)
            improbable = surprise * freedom > chdtri(freedom, 1e-3)
            cost = problem.weights.stated_cost(fits.residuals) / real.sum(axis=1)
            answers = fits.shares, *ends, cost, fits.converged, improbable
            for own, answer in zip(solution[2:], answers, strict=True):
                own[block[sound][real]] = answer[np.nonzero(real)[0]]
        if progress:
            progress(min(1, (start + size) / len(groups)))
    return solution


def _fitted(problem: Problem, starts: np.ndarray | None, refined: bool) -> tuple[Problem, Fits]:
    """The fits, and the problem with the weights that they ended on."""
    if starts is not None and not refined:
        residuals = problem.residuals(starts)
        jacobian = problem.jacobian(starts, residuals)
        return problem, Fits(starts, residuals, jacobian, np.ones(len(starts), bool))
    fits = search(problem, starts)
    model, weights = problem.model, problem.weights
    if not model.solver.judged_in_percent:
        return problem, fits
    # Traces always misfit by more than their noise somewhere; peaks only now and then.
    freedom = np.maximum(1, weights.counts() - len(model.unknowns))
    misfits = weights.stated_cost(fits.residuals) > 2 * freedom
    rows = np.flatnonzero((misfits | bool(model.time)) & np.isfinite(fits.cost))
    if rows.size:
        part, shares = problem[rows], fits.shares[rows]
        revised = weights.of(model, part.measured, part.readings(part.at(shares)))
        for own, new in zip(weights, revised, strict=True):
            own[rows] = new
        fits.put(rows, refine(problem[rows], shares))
    return problem, fits


def group_rows(rows: np.ndarray, labels: np.ndarray | None = None) -> np.ndarray:
    """`rows` as (fit, drop), padded with -1. Those with the same whole-number label share a fit."""
    if labels is None or not rows.size:
        return rows[:, None]
    _, fit, sizes = np.unique(labels[rows], return_inverse=True, return_counts=True)
    if sizes.max() > MAX_GROUP:
        raise InputError(
            f"A group has {sizes.max():,} rows, and at most {MAX_GROUP} are fitted together. "
            "Give --group a column that splits them further."
        )
    groups = np.full((len(sizes), sizes.max()), -1)
    groups[np.arange(sizes.max()) < sizes[:, None]] = rows[np.argsort(fit, kind="stable")]
    return groups
