"""The evidence in each section of a road for a stiff layer under its subgrade.

Ignored rock gives a good fit with wrong moduli, and imagined rock is as bad. A section is summed
up by one basin: that of its median pavement, plus the misfit that its drops have in common. Rock
must explain that basin clearly better than a half-space does, allowing each sensor an error that
does not average out, and better than one faulty sensor would.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...datasets.model.model import Model
from ...datasets.solvers.layered.file import THICKNESS
from ...datasets.solvers.layered.solver import LayeredSolver
from ..checks.binding import Drops
from ..fitting.least_squares import Fits, on_bound, refine
from ..fitting.likelihood import PeakWeights
from ..fitting.problem import Problem
from ..fitting.solution import Solution

SENSOR_BIAS = 0.01
_SUBGRADE = (0.3, 15.0)  # m, the thicknesses searched
_STARTS = 6
# Falls in χ² that chance passes in 0.6% and in 5% of sections without rock.
_CLEAR, _DOUBTFUL = 6.3, 2.7
_SHALLOW = 6.0  # m
WRONG_MODEL = 4.0  # χ² for each degree of freedom


def on_rock(model: Model, solver: LayeredSolver) -> Model:
    """The model on rigid rock, with the subgrade's thickness as one more, last, unknown."""
    thickness = replace(THICKNESS, name=f"{solver.strata[-1].name}.thickness", bounds=_SUBGRADE)
    solver = replace(solver, bottom="rigid")
    parameters = (*model.parameters, thickness)
    return replace(model, parameters=parameters, solver=solver, facts=solver.facts())


def judge_sections(
    drops: Drops, rocky: Model, solution: Solution, section: np.ndarray, rows: np.ndarray
) -> pd.DataFrame:
    """Each section's verdict, the subgrade's thickness if on rock, and that thickness's scatter."""
    summarise = _typical_traces if drops.model.time else _typical_basins
    names, problem, start = summarise(drops, solution, section[rows], rows)
    level = refine(problem, start)

    # The half-space's misfit is the most that rock could explain, so most sections end here.
    verdicts = pd.DataFrame({"verdict": "none", "evidence": 0.0}, index=names)
    verdicts[["thickness", "scatter", "depth_m"]] = np.nan
    inverted = _inversion(drops.model, problem.at(level.shares)[:, 0]) > 2
    open_ = np.flatnonzero((level.cost > _DOUBTFUL) | inverted)
    if not open_.size:
        return verdicts
    level, problem = level.take(open_), problem[open_.repeat(_STARTS)]
    cases = np.insert(problem.cases, len(drops.model.parameters), np.nan, axis=2)
    problem = replace(problem, model=rocky, forward=rocky.forward(), cases=cases)
    depths = np.tile((np.arange(_STARTS) + 0.5) / _STARTS, len(open_))
    tries = refine(problem, np.column_stack([level.shares.repeat(_STARTS, axis=0), depths]))
    best = _STARTS * np.arange(len(open_)) + tries.cost.reshape(-1, _STARTS).argmin(axis=1)
    rock, cases = tries.take(best), problem[best].at(tries.shares[best])[:, 0]

    gain, depth = level.cost - rock.cost, depth_to_rock(rocky, cases)
    halved = rock.cost < level.cost / 2
    if drops.model.time:
        clear, doubtful = halved, rock.cost < 0.8 * level.cost
    else:
        # A soft base on a stiff subgrade mimics rock. Rock that rights them needs less proof.
        righted = inverted[open_] & (_inversion(rocky, cases) < 1)
        shallow = depth < _SHALLOW
        doubtful = ((gain > _DOUBTFUL) & (shallow | halved)) | (righted & (gain > -1))
        needed = np.select([righted, shallow], [_DOUBTFUL, _CLEAR], 4 * _CLEAR)
        clear = (gain > needed) & halved & (rock.cost < _without_one_sensor(level) + 2)
    # Rock that leaves a large misfit may only be making up for some other fault of the model.
    freedom = problem[best].weights.counts() - rock.shares.shape[1]
    allowed = freedom * (1 if drops.model.time else WRONG_MODEL)
    clear &= (rock.cost < allowed) & (abs(rock.shares[:, -1] - 0.5) < 0.499)
    precision = rock.jacobian @ rock.jacobian.mT + 12 * np.eye(rock.shares.shape[1])
    scatter = np.sqrt(np.linalg.inv(precision)[:, -1, -1]) * np.log(_SUBGRADE[1] / _SUBGRADE[0])
    verdicts.loc[names[open_]] = pd.DataFrame(
        {
            "verdict": np.select([clear, doubtful], ["rock", "doubtful"], "none"),
            "evidence": gain.clip(min=0),
            "thickness": cases[:, len(drops.model.parameters)],
            "scatter": scatter.clip(0.02, 0.5),
            "depth_m": depth,
        },
        index=names[open_],
    )
    return verdicts


def _typical_basins(
    drops: Drops, solution: Solution, section: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, Problem, np.ndarray]:
    """The sections' names, a problem with one basin for each, and where to start it."""
    model, forward = drops.model, drops.model.forward()
    cases, shares = (
        pd.DataFrame(x[rows]).groupby(section).median() for x in (solution.cases, solution.shares)
    )
    computed = solution.computed[rows]
    misfit = pd.DataFrame((drops.measured[rows] - computed) / abs(computed)).groupby(section)
    # The median is robust to a bad drop, and has 1.25 times the mean's standard error.
    basin = forward(cases.to_numpy())
    basin += abs(basin) * misfit.median().to_numpy()
    count = misfit.count().to_numpy().clip(min=1)
    random = model.noise(basin) * np.where(count > 2, 1.25, 1) / np.sqrt(count)
    error = np.nan_to_num(np.hypot(SENSOR_BIAS * basin, random), nan=1)[:, None]
    weights = PeakWeights.with_noise(basin[:, None], error)
    problem = Problem(model, forward, cases.to_numpy()[:, None], basin[:, None], weights)
    return cases.index.to_numpy(), problem, shares.to_numpy()


def _typical_traces(
    drops: Drops, solution: Solution, section: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, Problem, np.ndarray]:
    """As `_typical_basins`. Traces cannot be averaged, so the drop of median misfit stands in."""
    costs = pd.Series(solution.cost[rows], rows)
    chosen = (costs - costs.groupby(section).transform("median")).abs().groupby(section).idxmin()
    model, row = drops.model, chosen.to_numpy()
    problem = Problem.of(model, model.forward(), drops.cases[row, None], drops.measured[row, None])
    return chosen.index.to_numpy(), problem, solution.shares[row]


def _without_one_sensor(fits: Fits) -> np.ndarray:
    """The least cost that is left when any one reading is dropped, to first order."""
    jacobian = fits.jacobian * ~on_bound(fits.shares)[..., None]
    curvature = jacobian @ jacobian.mT + 1e-2 * np.eye(jacobian.shape[1])
    leverage = np.einsum("fur,fur->fr", jacobian, np.linalg.solve(curvature, jacobian))
    return (fits.cost - (fits.residuals**2 / (1.001 - leverage)).max(axis=1)).clip(min=0)


def _inversion(model: Model, cases: np.ndarray) -> np.ndarray:
    """The subgrade's modulus over that of the base above it; zero if there is no base."""
    moduli = [i for i, p in enumerate(model.parameters) if p.name.partition(".")[2] == "modulus"]
    if len(moduli) < 3:
        return np.zeros(len(cases))
    return cases[:, moduli[-1]] / cases[:, moduli[-2]]


def depth_to_rock(model: Model, cases: np.ndarray) -> np.ndarray:
    return cases[
        :, [i for i, p in enumerate(model.parameters) if p.name.endswith(".thickness")]
    ].sum(1)
