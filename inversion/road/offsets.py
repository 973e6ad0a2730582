"""Finding a sensor that misfits all along the road, as one at a wrong offset does."""

import numpy as np

from ..checks.binding import Drops
from ..fitting.least_squares import refine
from ..fitting.problem import Problem
from ..fitting.solution import Solution

_SAMPLE = 24
_LEAST_ROWS = 5


def check_offsets(drops: Drops, solution: Solution, rows: np.ndarray) -> None:
    """Flag the one sensor, if any, without which the misfit of `rows` largely goes away.

    Each sensor is left out in turn from a sample of the drops. It stays in the results.
    """
    model, count = drops.model, len(drops.model.sensors)
    freedom = count - len(model.unknowns)
    if freedom < 3 or len(rows) < _LEAST_ROWS or np.median(solution.cost[rows]) < 1.5 * freedom:
        return
    sample = np.unique(rows[np.linspace(0, len(rows) - 1, _SAMPLE).astype(int)])
    again = np.tile(sample, count)
    left_out = np.eye(count, dtype=bool).repeat(len(sample), axis=0)
    readings = np.where(left_out, np.nan, drops.measured[again])
    problem = Problem.of(model, model.forward(), drops.cases[again, None], readings[:, None])
    fits = refine(problem, solution.shares[again])
    costs = np.median(fits.cost.reshape(count, -1), axis=1)

    place = int(costs.argmin())
    computed = problem.readings(problem.at(fits.shares)).reshape(count, len(sample), count)[place]
    excess = drops.measured[sample, place] / computed[:, place] - 1
    excess = excess[np.isfinite(excess)]
    if costs[place] > 0.3 * np.median(solution.cost[sample]) or not excess.size:
        return
    usual = np.median(excess)
    if abs(usual) < 0.03 or np.mean(np.sign(excess) == np.sign(usual)) < 0.9:
        return
    column = model.sensors[place].column
    distances = [abs(sensor.position[0]) for sensor in model.sensors]
    if distances[place] == 0:
        return  # the centre sensor cannot be misplaced; its misfit tells of the top layer
    # Rock, too, lowers the outermost reading.
    rocky = usual < 0 and distances[place] == max(distances)
    drops.flags.add(rows, f"suspect offset: {column}")
    drops.cautions.append(
        f"{column} reads {100 * abs(usual):.0f}% {'more' if usual > 0 else 'less'} than the other "
        f"sensors imply, all along the road, as if it were {'nearer' if usual > 0 else 'farther'} "
        f"than its stated offset{', or there were rock' if rocky else ''}. Check its offset and "
        f"calibration. If one is wrong, give --offsets, or --ignore {column}."
    )
