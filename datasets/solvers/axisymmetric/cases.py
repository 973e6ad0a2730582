"""A batch of cases through the finite elements, which take one pavement at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ....fem.axisymmetric import Solution, solve_batch
from ....fem.axisymmetric.solver import Case, Plan
from ...model.cases import Cases
from ...model.structure import Pavement

# A case's load, from its SI values by name and its recorded pulse, if it has one.
Load = Callable[[dict[str, float], np.ndarray | None], Any]


def solve_each(
    pavement: Pavement, cases: Cases, plan: Plan, load: Load, read: Callable[[Solution], np.ndarray]
) -> np.ndarray:
    """For each case, what is `read` from its solution and then its layers' effective moduli (Pa).

    The row of a case that does not settle is all NaN.
    """

    def posed() -> Iterator[Case]:
        for place, row in enumerate(cases.values):
            values = dict(zip(cases.names, row.tolist(), strict=True))
            pulse = None if cases.pulses is None else cases.pulses[place]
            yield pavement.layers(values), load(values, pulse)

    solutions = solve_batch(posed(), plan)
    return np.array([np.append(read(each), each.effective_moduli) for each in solutions])
