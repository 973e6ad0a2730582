"""How well each row is fitted, and the flags that follow."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.model.notices import NOT_SOLVED, Code, Notices, Severity
from ..posterior import Posterior
from .likelihood import likelihood_for, sizes

POOR_FIT = Code(
    "poor fit",
    Severity.FLAG,
    "The misfit is far more than the stated errors explain, or too large for a basin.",
)
NOT_CONVERGED = Code(
    "not converged", Severity.FLAG, "The search stopped before it reached a minimum."
)
ON_BOUND = Code(
    "on a bound", Severity.FLAG, "The estimate is at an end of its range. The truth may lie beyond."
)
NOT_IDENTIFIABLE = Code(
    "not identifiable",
    Severity.FLAG,
    "The readings hardly depend on it. Trust the interval, or fix its value.",
)


@dataclass(frozen=True)
class Quality:
    """How the fits compare with the readings.

    Attributes
    ----------
    measured
        The SI readings as they were fitted, as (row, reading): traces are without their drift.
    rms
        Each row's root mean square misfit, as a share of the readings' `sizes`.
    failed
        Whether a row's basin misfits by too much, or its search did not end.
    """

    measured: np.ndarray
    rms: np.ndarray
    failed: np.ndarray


def judge(posterior: Posterior, notices: Notices) -> Quality:
    """The misfit of every row. What is wrong with a fit joins `notices`."""
    problem, limits = posterior.problem, posterior.limits
    model, computed = problem.model, posterior.computed
    measured = likelihood_for(model).levelled(model, problem.measured, computed)
    size = sizes(model, measured)
    squares = ((computed - measured) / np.where(size > 0, size, np.nan)) ** 2
    too_far = 100 * _root_mean(squares[:, model.per_reading(model.basin)]) > limits.poor_rms
    improbable = posterior.by_row(lambda stretch: stretch.chance) < limits.improbable
    unfinished = posterior.by_row(lambda stretch: ~stretch.converged, blank=False)

    notices.add(NOT_SOLVED, "the solver gave no number for it", rows=~posterior.solved)
    notices.add(POOR_FIT, rows=too_far | improbable)
    notices.add(NOT_CONVERGED, rows=unfinished)
    for name, marginal in posterior.marginals.items():
        notices.add(ON_BOUND, subject=name, rows=marginal.on_bound)
        notices.add(NOT_IDENTIFIABLE, subject=name, rows=marginal.loose)
    return Quality(measured, _root_mean(squares), too_far | unfinished)


def flag_extrapolation(posterior: Posterior, notices: Notices) -> None:
    """Flag the rows whose known or fitted values are beyond what their solver was made for."""
    for stretch in posterior.stretches:
        for flag in stretch.model.outside(stretch.cases).of(Severity.FLAG):
            notices.add(flag.code, flag.words, subject=flag.subject, rows=stretch.rows[flag.rows])


def _root_mean(squares: np.ndarray) -> np.ndarray:
    return np.sqrt(pd.DataFrame(squares).mean(axis=1).to_numpy(float))
