"""Many least-squares fits side by side: their residuals, and the derivatives of those."""

from dataclasses import dataclass, replace

import numpy as np

from ...datasets.model.cases import Cases
from ...datasets.model.model import Forward, Model
from .likelihood import Likelihood, likelihood_for

# A step for finite differences, as a share of an unknown's range. They cost one run for each
# unknown, as forward differentiation does, but compile nothing and serve any function.
_STEP = 1e-5
_NEAR_TOP = 0.999  # of a range: above it, the step is taken downward
_NUDGE = 1e-3  # of an uncertain value's standard deviation


@dataclass(frozen=True)
class Batch:
    """`cases` run over (fit, drop), and `measured` is (fit, drop, reading), in SI.

    The drops of a fit share its unknowns, which are given as shares of their ranges.
    """

    model: Model
    forward: Forward
    cases: Cases
    measured: np.ndarray
    likelihood: Likelihood

    @classmethod
    def of(cls, model: Model, forward: Forward, cases: Cases, measured: np.ndarray) -> "Batch":
        """The batch whose errors are those of the model's sensors."""
        return cls(model, forward, cases, measured, likelihood_for(model).of(model, measured))

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, fits: np.ndarray | slice) -> "Batch":
        return replace(
            self,
            cases=self.cases.take(fits),
            measured=self.measured[fits],
            likelihood=self.likelihood._make(each[fits] for each in self.likelihood),
        )

    def at(self, shares: np.ndarray) -> Cases:
        """The cases with unknowns at (..., fit, unknown) `shares`."""
        return self.cases.with_values(self.model.from_shares(shares[..., None, :]))

    def readings(self, cases: Cases) -> np.ndarray:
        """The solver's readings for `cases` of any shape."""
        return self.forward(cases.flat()).reshape(*cases.shape, -1)

    def residuals_of(self, cases: Cases) -> np.ndarray:
        """(..., fit, residual), for `cases` that run over (..., fit, drop)."""
        return self.likelihood.residuals(self.readings(cases)).reshape(*cases.shape[:-1], -1)

    def residuals(self, shares: np.ndarray) -> np.ndarray:
        """(..., fit, residual), for (..., fit, unknown) `shares`."""
        return self.residuals_of(self.at(shares))

    def jacobian(self, shares: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The derivatives of `residuals` as (fit, unknown, residual). Steps stay in bounds."""
        steps = np.where(shares < _NEAR_TOP, _STEP, -_STEP)
        trials = shares + steps * np.eye(shares.shape[1])[:, None]
        return (self.residuals(trials) - residuals).swapaxes(0, 1) / steps[..., None]

    def scatter(self, shares: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """(fit, source, residual): the effect of one standard deviation of each uncertain value.

        Each drop has its own error of load; all share the pavement's.
        """
        cases, effects = self.at(shares), [np.zeros((len(self), 0, residuals.shape[1]))]
        drops = cases.shape[1]
        own_residuals = np.eye(drops).repeat(residuals.shape[1] // drops, axis=1)
        for parameter in self.model.parameters:
            if parameter.uncertain:
                value = cases[parameter.name]
                nudge = _NUDGE * parameter.scatter(value)
                nudged = value + np.where(value + nudge < parameter.limits[1], nudge, -nudge)
                changed = self.residuals_of(cases.with_values({parameter.name: nudged}))
                effect = (changed - residuals)[:, None] / _NUDGE
                effects.append(effect * own_residuals if parameter.of_load else effect)
        return np.concatenate(effects, axis=1)
