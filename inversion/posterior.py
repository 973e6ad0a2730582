"""What the readings say about the unknowns: stretch by stretch, each with its own model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from ..datasets.model.cases import Cases
from ..datasets.model.model import Model
from ..datasets.model.parameters import Parameter
from .problem import Problem
from .thresholds import FitLimits

_ON_BOUND = 1e-4  # of a range


@dataclass(frozen=True)
class Stretch:
    """The solved rows that one model stands for. Each array has an entry for each of its `rows`.

    Attributes
    ----------
    model, rows
        The model that was fitted, and the rows' numbers in the survey.
    cases, computed
        The rows' values with the estimates filled in, and the SI readings that those give.
    shares, low, high
        The estimates and their 90% intervals, as (row, unknown) shares of the unknowns' ranges.
    sd, covariance
        In shares too: what the readings alone allow, and the joint scatter within the bounds.
    cost
        χ² for each drop of the row's fit.
    chance
        How often the stated errors would give as large a misfit.
    converged
        Whether the search reached a minimum.
    """

    model: Model
    rows: np.ndarray
    cases: Cases
    computed: np.ndarray
    shares: np.ndarray
    low: np.ndarray
    high: np.ndarray
    sd: np.ndarray
    covariance: np.ndarray
    cost: np.ndarray
    chance: np.ndarray
    converged: np.ndarray

    def take(self, index: np.ndarray) -> "Stretch":
        """The part at a NumPy `index` into its own rows."""
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        taken = {name: a[index] for name, a in arrays.items() if isinstance(a, np.ndarray)}
        return replace(self, cases=self.cases.take(index), **taken)


@dataclass(frozen=True)
class Marginal:
    """One `parameter` in every row: its SI `value`, and the `low` and `high` of its 90% interval.

    They are NaN where there is no answer. `loose` marks the rows whose readings hardly determine
    it, and `on_bound` those where it is at an end of its range.
    """

    parameter: Parameter
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    loose: np.ndarray
    on_bound: np.ndarray

    @staticmethod
    def derived(parameter: Parameter, ends: np.ndarray, absent: np.ndarray) -> "Marginal":
        """What follows from the unknowns, from (row; value, low or high). Blank where `absent`."""
        value, low, high = np.where(absent, np.nan, ends.T)
        never = np.zeros(len(ends), bool)
        return Marginal(parameter, value, low, high, loose=never, on_bound=never)


@dataclass(frozen=True)
class Posterior:
    """The answer to a `problem`. No row is in two `stretches`, and an unsolved one is in none.

    `limits` say when an unknown counts as loose. Every stretch has the problem's unknowns.
    """

    problem: Problem
    stretches: tuple[Stretch, ...]
    limits: FitLimits = field(default_factory=FitLimits)

    def by_row(self, part: Callable[[Stretch], np.ndarray], blank: float = np.nan) -> np.ndarray:
        """Some `part` of each stretch, in the survey's order, with `blank` in unsolved rows."""
        parts = [part(stretch) for stretch in self.stretches]
        gathered = np.full((len(self.problem), *parts[0].shape[1:]), blank)
        for stretch, values in zip(self.stretches, parts, strict=True):
            gathered[stretch.rows] = values
        return gathered

    @cached_property
    def solved(self) -> np.ndarray:
        """Whether each row has an answer."""
        return np.isfinite(self.by_row(lambda stretch: stretch.cost))

    @cached_property
    def computed(self) -> np.ndarray:
        """The solver's SI readings at the estimates, as (row, reading)."""
        return self.by_row(lambda stretch: stretch.computed)

    def values(self, name: str) -> np.ndarray:
        """Each row's SI value of the parameter `name`, known or fitted. NaN where it has none."""
        stated = self.problem.cases
        values = stated[name].copy() if name in stated else np.full(len(stated), np.nan)
        for stretch in self.stretches:
            if name in stretch.cases:
                values[stretch.rows] = stretch.cases[name]
        return values

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        """Each unknown by name. A layer that a row lacks has no estimates there."""
        shares = self.by_row(lambda s: np.stack([s.shares, s.low, s.high, s.sd], axis=-1))
        marginals = {}
        for axis, unknown in enumerate(self.problem.model.unknowns):
            absent = self.problem.lacks(unknown.owner)
            share, low, high, sd = np.where(absent, np.nan, shares[:, axis].T)
            marginals[unknown.name] = Marginal(
                parameter=unknown,
                value=unknown.from_share(share),
                low=unknown.from_share(low),
                high=unknown.from_share(high),
                loose=is_loose(unknown, sd, self.limits),
                on_bound=on_bound(share),
            )
        return marginals

    def at(self, row: int) -> Stretch:
        """The one `row` of that number, which must be solved, with the model that it was given."""
        return next(each.take(each.rows == row) for each in self.stretches if row in each.rows)

    def revised(self, stretch: Stretch) -> "Posterior":
        """The posterior with the answers of `stretch` in place of its own, for those rows."""
        kept = (each.take(~np.isin(each.rows, stretch.rows)) for each in self.stretches)
        return replace(self, stretches=tuple(s for s in (*kept, stretch) if s.rows.size))


def on_bound(shares: np.ndarray) -> np.ndarray:
    """Whether each of `shares` is at an end of its range."""
    return abs(shares - 0.5) > 0.5 - _ON_BOUND


def is_loose(unknown: Parameter, sd: np.ndarray, limits: FitLimits) -> np.ndarray:
    """Whether a standard deviation `sd`, in shares of its range, leaves `unknown` undetermined."""
    loose = sd > limits.loose_range
    if unknown.log and unknown.bounds:
        low, high = unknown.bounds
        loose = loose | (sd * math.log(high / low) > limits.loose_value)
    return loose
