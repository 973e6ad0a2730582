"""Fixed-point iteration with Anderson's acceleration, whose answer is continuous in its data."""

from collections.abc import Callable

import numpy as np

Step = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_MEMORY = 24  # past steps that the next one draws on
_RIDGE = 1e-4  # keeps the weights smooth where past residuals are nearly parallel


def fixed_point(
    step: Step, state: np.ndarray, tolerance: float, limit: int
) -> tuple[np.ndarray, bool]:
    """The state that `step` leaves alone, and whether it was found within `limit` steps.

    `step` gives the next state and a residual, whose norm must fall below `tolerance`. Stopping
    dead there would make the answer jump wherever the number of steps changes. Instead, a state
    whose residual is within twice the tolerance is blended with those that follow it.
    """
    states, residuals = np.empty((_MEMORY, len(state))), np.empty(0)
    answer, unspent = 0.0, 1.0
    for count in range(limit):
        state, residual = step(state)
        error = float(np.sqrt(residual @ residual))
        if not np.isfinite(error):
            break
        if count == 0:
            residuals = np.empty((_MEMORY, len(residual)))
        states[count % _MEMORY], residuals[count % _MEMORY] = state, residual
        if count and error:
            state = _mixture(residuals[: count + 1]) @ states[: count + 1]
        if error < 2 * tolerance:
            closeness = min(2 - error / tolerance, 1.0)
            share = unspent * closeness**2 * (3 - 2 * closeness)
            answer, unspent = answer + share * state, unspent - share
            if closeness == 1:
                return np.asarray(answer), True
    return state, False


def _mixture(residuals: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 and make the least residual (Walker and Ni, 2011, eq. 1.1)."""
    gram = residuals @ residuals.T
    gram.flat[:: len(gram) + 1] *= 1 + _RIDGE
    weights = np.linalg.solve(gram, np.ones(len(gram)))
    return weights / weights.sum()
