"""Many least-squares problems at once: one model, and each fit's known values and readings."""

from dataclasses import dataclass, replace

import numpy as np

from ...datasets.model.model import Forward, Model
from .likelihood import PeakWeights, TraceWeights, Weights

# A step for finite differences, as a share of an unknown's range. They cost one run for each
# unknown, as forward differentiation does, but compile nothing and serve any function.
_STEP = 1e-5


@dataclass(frozen=True)
class Problem:
    """`cases` is (fit, drop, value) and `measured` is (fit, drop, reading), both in SI.

    The drops of a fit share its unknowns, which are given as shares of their ranges.
    """

    model: Model
    forward: Forward
    cases: np.ndarray
    measured: np.ndarray
    weights: Weights

    @classmethod
    def of(
        cls, model: Model, forward: Forward, cases: np.ndarray, measured: np.ndarray
    ) -> "Problem":
        weights = (TraceWeights if model.time else PeakWeights).of(model, measured)
        return cls(model, forward, cases, measured, weights)

    def __len__(self) -> int:
        return len(self.cases)

    def __getitem__(self, fits: np.ndarray | slice) -> "Problem":
        weights = self.weights._make(each[fits] for each in self.weights)
        return replace(self, cases=self.cases[fits], measured=self.measured[fits], weights=weights)

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The cases with unknowns at (..., fit, unknown) `shares`."""
        cases = np.empty(shares.shape[:-2] + self.cases.shape)
        cases[...] = self.cases
        for axis, (place, unknown) in enumerate(self.model.unknown_places.items()):
            cases[..., place] = unknown.from_share(shares[..., axis, None])
        return cases

    def readings(self, cases: np.ndarray) -> np.ndarray:
        """The solver's readings for cases of any leading shape."""
        return self.forward(cases.reshape(-1, cases.shape[-1])).reshape(*cases.shape[:-1], -1)

    def residuals_of(self, cases: np.ndarray) -> np.ndarray:
        """(trial, fit, residual), for (trial, fit, drop, value) `cases`."""
        return self.weights.residuals(self.readings(cases)).reshape(*cases.shape[:2], -1)

    def residuals(self, shares: np.ndarray) -> np.ndarray:
        """(fit, residual), for (fit, unknown) `shares`."""
        return self.residuals_of(self.at(shares[None]))[0]

    def jacobian(self, shares: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """The derivatives of `residuals` as (fit, unknown, residual). Steps stay in bounds."""
        steps = np.where(shares < 0.999, _STEP, -_STEP)
        trials = shares + steps * np.eye(shares.shape[1])[:, None]
        return (self.residuals_of(self.at(trials)) - residuals).swapaxes(0, 1) / steps[..., None]

    def scatter(self, shares: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """(fit, source, residual): the effect of one standard deviation of each uncertain value.

        Each drop has its own error of load; all share the pavement's.
        """
        cases, effects = self.at(shares), [np.zeros((len(self), 0, residuals.shape[1]))]
        drops = cases.shape[1]
        for place, parameter in enumerate(self.model.parameters):
            if parameter.uncertain:
                value, trial = cases[..., place], cases.copy()
                nudge = 1e-3 * parameter.scatter(value)
                trial[..., place] += np.where(value + nudge < parameter.limits[1], nudge, -nudge)
                effect = 1e3 * (self.residuals_of(trial[None])[0] - residuals)[:, None]
                if parameter.of_load:
                    effect = effect * np.eye(drops).repeat(residuals.shape[1] // drops, axis=1)
                effects.append(effect)
        return np.concatenate(effects, axis=1)
