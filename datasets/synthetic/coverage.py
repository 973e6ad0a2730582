"""Whether a model's solver can be trusted over all that a database or a study will ask of it."""

import numpy as np

from ..errors import InputError
from ..model.cases import Cases
from ..model.model import Model
from .sampling import quantile

# An uncertain value has no ends, so these quantiles stand for them.
_TAILS = np.array([0.025, 0.975])


def require_covered(model: Model, cases: Cases | None = None) -> None:
    """Raise if the ranges, values or scatter of `model`, or else `cases`, are beyond its solver."""
    if cases is None:
        ends = {p.name: p.bounds or quantile(p, _TAILS) for p in model.varying()}
        cases = model.nominal_cases(2).with_values(ends)
    for notice in model.outside(cases):
        raise InputError(
            f"{model.source}: {notice.words}. Keep {notice.subject} to that, scatter included, "
            "or train a network that covers it."
        )
