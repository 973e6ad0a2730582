"""The finite-element runs that road networks learn. A run that does not settle is all NaN."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.model.quantities import DURATION, FORCE, RADIUS
from ...datasets.solvers.layered.critical import critical_strains, layout
from ...datasets.synthetic.generation import Progress
from ...fem import Layer
from ...fem.axisymmetric import SineSquared, plan_pulse, plan_wheels, solve_batch
from .features import feature, layers_of

# The design wheels' features. Closeness is a diameter over the spacing, and zero for one wheel.
WHEEL_FORCE, WHEEL_RADIUS, CLOSENESS = "wheels.force", "wheels.radius", "wheels.closeness"

_PULSE_NOTCH = 1.25  # pulses within this factor share a plan
_SLOWEST_WAVE = 27.0  # m/s, in a clay that has softened to 4 MPa
# Half the usual spans move a strain by under 0.1% in the median, and take a third of the time.
_STRAIN_REFINEMENT = 0.5

_STAGE = "Running the finite elements"


def basin_runs(
    cases: pd.DataFrame,
    count: int,
    offsets: Sequence[float],
    rigid_plate: bool,
    progress: Progress | None = None,
) -> np.ndarray:
    """For each row of features of `count` layers: peaks, and then the layers' stiffening.

    Peaks at `offsets` are per unit load (m/N). Stiffening is a layer's effective modulus over its
    `modulus` feature.
    """
    answers, tick = np.ones((len(cases), len(offsets) + count)), _counter(len(cases), progress)
    notch = np.round(np.log(cases[DURATION.name]) / np.log(_PULSE_NOTCH))
    for (radius, step), rows in _alike(cases[RADIUS.name], notch):
        plan = plan_pulse(
            radius, offsets, _PULSE_NOTCH**step, rigid_plate=rigid_plate, slowest_wave=_SLOWEST_WAVE
        )
        records, stacks = _stacks(cases.iloc[rows], count)
        loads = (SineSquared(each[FORCE.name], each[DURATION.name]) for each in records)
        solved = solve_batch(zip(map(_listed, stacks), loads, strict=True), plan)
        for row, record, stack, solution in zip(rows, records, stacks, solved, strict=True):
            answers[row, : len(offsets)] = solution.deflection / record[FORCE.name]
            for place, modulus in zip(stack, solution.effective_moduli, strict=True):
                answers[row, len(offsets) + place] = modulus / record[feature(place, "modulus")]
            tick()
    return answers


def strain_runs(
    cases: pd.DataFrame, count: int, levels: tuple[int, int], progress: Progress | None = None
) -> np.ndarray:
    """For each row of features of `count` layers: tension and compression per unit load (1/N).

    They are static, under the layer at the first of `levels` and on top of that at the second.
    """
    answers, tick = np.empty((len(cases), 2)), _counter(len(cases), progress)
    records, stacks = _stacks(cases, count)
    # A layer that is not there moves those below it up.
    asphalt = [max(sum(place <= levels[0] for place in stack) - 1, 0) for stack in stacks]
    subgrade = [sum(place < levels[1] for place in stack) for stack in stacks]
    for (radius, closeness, *at), rows in _alike(
        cases[WHEEL_RADIUS], cases[CLOSENESS], asphalt, subgrade
    ):
        spacing = 2 * radius / closeness if closeness else 0.0
        plan = plan_wheels(*layout(radius, spacing, *map(int, at)), refine=_STRAIN_REFINEMENT)
        posed = ((_listed(stacks[row], static=True), records[row][WHEEL_FORCE]) for row in rows)
        for row, solution in zip(rows, solve_batch(posed, plan), strict=True):
            assert solution.response is not None
            answers[row] = critical_strains(solution.response.strain)
            answers[row] /= records[row][WHEEL_FORCE]
            tick()
    return answers


def _counter(total: int, progress: Progress | None) -> Callable[[], None]:
    done = itertools.count(1)
    return lambda: progress(_STAGE, next(done) / total) if progress else None


def _stacks(cases: pd.DataFrame, count: int) -> tuple[list[Any], list[dict[int, Layer]]]:
    records = cases.to_dict("records")
    return records, [layers_of(record, count) for record in records]


def _listed(stack: dict[int, Layer], static: bool = False) -> list[Layer]:
    return [layer._replace(rheology=None) if static else layer for layer in stack.values()]


def _alike(*keys: Any) -> Iterator[tuple[list[float], np.ndarray]]:
    """Each combination of `keys`, with the numbers of its rows."""
    kinds, kind = np.unique(np.column_stack(keys), axis=0, return_inverse=True)
    return ((each, np.flatnonzero(kind == number)) for number, each in enumerate(kinds.tolist()))
