"""Separate fits that each solve for their own depth to rock."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ..fitting.separate import SeparateFits
from ..fitting.solving import solve
from ..posterior import ENDS
from ..problem import Problem
from ..thresholds import FitLimits
from .common import DEEP_ROCK, Common, depth_to_rock
from .hypotheses import on_rock

MOST_SOIL = 100.0  # m
# Depths of soil (m) from which a search of traces starts, since an echo has many false matches.
_ECHO_STARTS = 0.8, 1.5, 2.5, 4.0, 6.5, 11.0, 60.0


def over_rock(problem: Problem) -> Problem:
    """`problem`, with the soil's thickness over rock as a last unknown."""
    model = on_rock(problem.model, MOST_SOIL)
    return replace(problem, model=model, cases=model.adopt(problem.cases))


def fit_echoes(
    problem: Problem, guesses: np.ndarray | None, progress: Callable[[float], None] | None
) -> tuple[list[SeparateFits], list[Common]]:
    """Traces show the rock's echo, so each drop solves for the depth, from its stretch's start."""
    rocky, rows = over_rock(problem), np.flatnonzero(problem.posed)
    assert problem.stretches is not None
    sizes = pd.Series(np.nanmax(problem.measured[rows], axis=1), rows).groupby(
        problem.stretches[rows]
    )
    typical = np.array([own.sort_values().index[len(own) // 2] for _, own in sizes])
    alone = replace(problem, fits=np.arange(len(problem)))
    deep = solve(alone.without(~np.isin(alone.fits, typical)), guesses)

    tried = deep.rows.repeat(len(_ECHO_STARTS))
    soil = np.tile(rocky.model.unknowns[-1].to_share(np.array(_ECHO_STARTS)), len(deep.rows))
    trials = Problem(
        rocky.model, rocky.cases.take(tried), rocky.measured[tried], np.arange(len(tried))
    )
    ends = solve(
        trials,
        np.column_stack([deep.shares.repeat(len(_ECHO_STARTS), axis=0), soil]),
        restart=False,
    )
    starts = np.full((problem.stretches.max() + 1, len(rocky.model.unknowns)), np.nan)
    worst_first = np.argsort(-ends.cost, kind="stable")
    starts[problem.stretches[tried[ends.rows[worst_first]]]] = ends.shares[worst_first]
    starts = starts[problem.stretches]
    if guesses is not None:
        # A network for deep soil is misled by rock, and the typical drop is then the better start.
        is_deep = rocky.model.unknowns[-1].from_share(starts[:, -1]) > DEEP_ROCK
        starts[is_deep, :-1] = guesses[is_deep]
    fits = solve(rocky, starts, progress=progress)
    return [fits], [own_depths(fits)]


def own_depths(fits: SeparateFits) -> Common:
    """The rock that each of `fits` has solved for."""
    soil = fits.model.unknowns[-1]
    found = fits.marginal(soil, FitLimits())
    cover = depth_to_rock(fits.model, fits.cases) - found.value
    depths = cover[:, None] + np.c_[found.value, found.low, found.high]
    # The chance follows from the interval, taken as lognormal on each side.
    logs = np.log(depths / DEEP_ROCK)
    side = abs(np.where(logs[:, 0] < 0, logs[:, 2], logs[:, 1]) - logs[:, 0]).clip(min=1e-6)
    return Common(fits.rows, depths, ndtr(-ndtri(ENDS[2]) * logs[:, 0] / side))
