"""The classical analysis: each drop has its own linear moduli, on ground that its stretch shares.

A sample of each stretch's stations is pooled, to learn the rock, the pulse and the sensors' gains.
What stays uncertain about those is an error that all the stretch's drops have in common.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from ...datasets.model.model import Model
from ...datasets.model.quantities import DURATION, FORCE
from ..fitting.separate import SeparateFits
from ..fitting.solving import solve
from ..posterior import ENDS
from ..problem import Problem
from ..thresholds import FitLimits, Ground
from .common import DEEP_ROCK, Common, depth_to_rock, in_common
from .hypotheses import leaves_bottom_open, on_rock
from .physics import with_quicker_solver
from .pooled import PooledFits, pool

_SAMPLED_STATIONS, _SAMPLES = 24, 120
_NEAR_LOAD = 0.04  # in the logarithm
_MOST_SOIL = 100.0  # m
# Depths of soil (m) from which a search of traces starts, since an echo has many false matches.
_ECHO_STARTS = 0.8, 1.5, 2.5, 4.0, 6.5, 11.0, 60.0
_FLOOR = 0.02  # of a basin's largest reading: an error in a smaller one is a share of this

Report = Callable[[float], None] | None


def fit_drops(
    problem: Problem,
    guesses: np.ndarray | None,
    ground: Ground,
    progress: Report,
) -> tuple[list[SeparateFits], list[Common]]:
    """The fits of `problem`, from any `guesses`, and what their stretches have in common.

    The other arguments are those of `pool`.
    """
    model = problem.model
    can_explore = model.solver.extensible and not model.solver.failure and problem.posed.any()
    if model.times and can_explore and leaves_bottom_open(model):
        return _fit_echoes(problem, guesses, progress)
    if model.times or not (can_explore and model.basin.any()):
        return [solve(with_calibration(problem), guesses, progress=progress)], []

    assert problem.stretches is not None
    basin = np.flatnonzero(model.basin)
    geophones = model.with_sensors([model.sensors[place] for place in basin])
    sample = replace(
        problem,
        model=geophones,
        cases=geophones.adopt(problem.cases),
        measured=problem.measured[:, basin],
        fits=_sampled_stations(problem),
    )
    errors = with_calibration(problem).shared_errors
    assert errors is not None
    cases, soil = problem.cases.with_values({}), np.full((len(problem), 2), np.nan)
    posed, found = np.flatnonzero(problem.posed), []
    members = pd.Series(posed).groupby(problem.stretches[posed]).indices
    for fits in pool(with_quicker_solver(sample, ground), ground, most_samples=_SAMPLES):
        stretch = problem.stretches[fits.rows[0]]
        rows = posed[members[stretch]]
        common = in_common(fits, geophones, rows)
        rocky = common.rock_chance is not None and common.rock_chance[0] > 0.5
        if rocky:
            soil[rows] = _soil_prior(fits, model)
        if common.pulse is not None:
            cases[DURATION.name][rows] = common.pulse[0]
        own = _left_over(fits, geophones, common, rocky)
        errors[stretch][:, basin] = 0
        errors[stretch][: len(own), basin[fits.sensors]] = own
        gains = np.full(len(model.sensors), np.nan)
        gains[basin] = common.gains
        found.append(replace(common, gains=gains))

    problem = replace(problem, cases=cases, shared_errors=errors)
    is_rocky = np.isfinite(soil[:, 0])
    stretches = [solve(problem.without(is_rocky), guesses, progress=progress)]
    if is_rocky.any():
        rocky = _over_rock(problem.without(~is_rocky))
        rocky = replace(rocky, priors={rocky.model.unknowns[-1].name: soil})
        starts = None if guesses is None else np.column_stack([guesses, soil[:, 0]])
        stretches.append(solve(rocky, starts, progress=progress))
        found.append(_own_depths(stretches[-1]))
    return stretches, found


def with_calibration(problem: Problem) -> Problem:
    """`problem`, with the errors of calibration that its model states for peaks."""
    model, (gain, load_cell) = problem.model, problem.model.calibration
    if model.times or not (gain or load_cell or model.basin.any()):
        return problem
    sources = np.vstack([gain * np.diag(model.basin), np.full(len(model.sensors), load_cell)])
    count = 1 if problem.stretches is None else problem.stretches.max() + 1
    return replace(problem, shared_errors=np.tile(sources, (count, 1, 1)))


def _sampled_stations(problem: Problem) -> np.ndarray:
    """Numbers for fits of a sample of each stretch's drops, and -1 for the rest.

    They have much the same load, since linear layers would misfit any change with it.
    """
    model = problem.model
    basins = problem.measured[:, model.basin]
    usable = problem.posed & np.isfinite(basins).any(axis=1)
    force = np.nan_to_num(problem.cases[FORCE.name], nan=1.0)
    drops = pd.DataFrame(
        {
            "stretch": problem.stretches,
            "load": np.log(force),
            "size": np.nansum(basins, axis=1) / force,
            "counted": problem.counted,
        }
    )[usable]
    drops = drops[drops["counted"] | ~drops.groupby("stretch")["counted"].transform("any")]
    usual = drops.groupby("stretch")["load"].transform("quantile", 0.5, "nearest")
    nearness = ((drops["load"] - usual).abs() / _NEAR_LOAD).round()
    rank = nearness.groupby(drops["stretch"]).rank(method="min")
    drops = drops[rank <= _SAMPLED_STATIONS]
    # Spread over the range of the basins' sizes, so that the order of the rows plays no part.
    by_stretch = drops.groupby("stretch")["size"]
    place, count = by_stretch.rank(method="first"), by_stretch.transform("size")
    chosen = np.floor(place * _SAMPLED_STATIONS / count + 0.5)
    chosen = chosen != np.floor((place - 1) * _SAMPLED_STATIONS / count + 0.5)
    fits = np.full(len(problem), -1)
    fits[drops.index[chosen]] = problem.fits[drops.index[chosen]]
    # The other drops of a group come too, as they tell how well drops repeat.
    return np.where(usable & np.isin(problem.fits, fits), problem.fits, -1)


def _left_over(fits: PooledFits, stated: Model, common: Common, rocky: bool) -> np.ndarray:
    """(source, sensor) relative errors: how the samples differ from what the drops are fitted with.

    On `rocky` ground each drop solves for its own depth, so no error is left there.
    """
    model, samples = fits.model, fits.by_station()
    count, stations = samples.shape
    true = samples.take((np.arange(count), np.arange(count) % stations))
    changes = {}
    if common.pulse is not None:
        changes[DURATION.name] = common.pulse[0]
    if common.rock_depth is not None and not rocky:
        soil = model.unknowns[-1]
        changes[soil.name] = soil.from_share(1.0)
    sensors = len(fits.sensors)
    errors = fits.errors[:, :sensors] + fits.errors[:, -1:]
    if changes:
        real, assumed = fits.physics.forward(true), fits.physics.forward(true.with_values(changes))
        errors += (real - assumed) / np.maximum(
            assumed, _FLOOR * assumed.max(axis=1, keepdims=True)
        )
    _, sizes, shapes = np.linalg.svd(np.nan_to_num(errors), full_matrices=False)
    return sizes[:, None] * shapes / np.sqrt(count)


def _over_rock(problem: Problem) -> Problem:
    model = on_rock(problem.model, _MOST_SOIL)
    return replace(problem, model=model, cases=model.adopt(problem.cases))


def _soil_prior(fits: PooledFits, stated: Model) -> tuple[float, float]:
    """The centre and scatter of the soil's thickness over rock, as shares of its range."""
    soil = on_rock(stated, _MOST_SOIL).unknowns[-1]
    shares = soil.to_share(fits.by_station()[soil.name]).clip(max=1)
    return float(np.median(shares)), float(shares.std())


def _fit_echoes(
    problem: Problem, guesses: np.ndarray | None, progress: Report
) -> tuple[list[SeparateFits], list[Common]]:
    """Traces show the rock's echo, so each drop solves for the depth, from its stretch's start."""
    rocky, rows = _over_rock(problem), np.flatnonzero(problem.posed)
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
    return [fits], [_own_depths(fits)]


def _own_depths(fits: SeparateFits) -> Common:
    """The rock that each of `fits` has solved for."""
    soil = fits.model.unknowns[-1]
    found = fits.marginal(soil, FitLimits())
    cover = depth_to_rock(fits.model, fits.cases) - found.value
    depths = cover[:, None] + np.c_[found.value, found.low, found.high]
    # The chance follows from the interval, taken as lognormal on each side.
    logs = np.log(depths / DEEP_ROCK)
    side = abs(np.where(logs[:, 0] < 0, logs[:, 2], logs[:, 1]) - logs[:, 0]).clip(min=1e-6)
    return Common(fits.rows, depths, ndtr(-ndtri(ENDS[2]) * logs[:, 0] / side))
