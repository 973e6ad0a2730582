"""A network's own 90% intervals, from its errors on samples that it never saw."""

import math
from typing import Any, NamedTuple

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
        terms, size = _quadratic(places, places.shape[1]), np.abs(errors)
        logs = np.log(size + 0.2 * np.median(size, axis=0) + 1e-12)
        ridge = np.diag([1e-9] + [1.0] * (terms.shape[1] - 1))
        coefficients = np.linalg.solve(terms.T @ terms + ridge, terms.T @ logs)
        scores = errors / np.exp(terms @ coefficients)
        return cls(coefficients, np.quantile(scores, TAILS, axis=0, method="weibull"))

    def margins(self, places: Any, xp: Any = np) -> list[Any]:
        """As (case, target): what to add to an estimate for the low end, and for the high."""
        # With n axes there are (n + 1)(n + 2)/2 terms.
        axes = math.isqrt(2 * len(self.coefficients)) - 1
        usual = xp.exp(_quadratic(places, axes, xp) @ self.coefficients)
        return [usual * quantile for quantile in self.quantiles]


def _quadratic(places: Any, axes: int, xp: Any = np) -> Any:
    ones = xp.take(places, np.array([0]), axis=1) * 0 + 1
    columns = xp.concatenate([ones, 2 * xp.clip(places, 0, 1) - 1], axis=1)
    first, second = np.triu_indices(1 + axes)
    return xp.take(columns, first, axis=1) * xp.take(columns, second, axis=1)
