"""A network's own 90% intervals, from its errors on samples that it never saw."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

TAILS = (0.05, 0.95)


class Calibration(NamedTuple):
    """Split conformal intervals whose width follows the estimate.

    The logarithm of the usual error is a quadratic, with `coefficients`, in the estimates and the
    given inputs. `quantiles` are those of the errors, in units of the usual one.
    """

    coefficients: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def learn(cls, places: np.ndarray, errors: np.ndarray) -> "Calibration":
        """From (case, axis) `places` in the unit cube, and (case, target) truth less estimate."""
        terms, size = _quadratic(places), np.abs(errors)
        logs = np.log(size + 0.2 * np.median(size, axis=0) + 1e-12)
        ridge = np.diag([1e-9] + [1.0] * (terms.shape[1] - 1))
        coefficients = np.linalg.solve(terms.T @ terms + ridge, terms.T @ logs)
        scores = errors / np.exp(terms @ coefficients)
        return cls(coefficients, np.quantile(scores, TAILS, axis=0, method="weibull"))

    def margins(self, places: np.ndarray) -> np.ndarray:
        """(end, case, target): what to add to an estimate for the low end, and for the high."""
        return self.quantiles[:, None] * np.exp(_quadratic(places) @ self.coefficients)


def _quadratic(places: np.ndarray) -> np.ndarray:
    columns = [np.ones(len(places)), *(2 * places.clip(0, 1).T - 1)]
    return np.column_stack([a * b for a, b in combinations_with_replacement(columns, 2)])
