"""Projection of a short series, such as traffic, by GM(1,1) with a Markov correction."""

import numpy as np
from numpy.typing import ArrayLike

LEAST_VALUES = 4


def grey_markov(series: ArrayLike, steps: ArrayLike = 1, states: int = 2) -> np.ndarray:
    """Project short series, such as traffic counts, by GM(1,1) with a Markov correction.

    GM(1,1) fits x_k = -a z_k + b, where z is the running sum's midpoint, and gives
    x̂_{k+1} = (1 - e^a)(x_1 - b/a) e^(-ak). The relative residuals are binned into states, and
    the likeliest state at the step corrects x̂.

    Parameters
    ----------
    series
        At least four evenly spaced values above zero, in any unit, as (..., year).
    steps
        How many of those spaces past the last value to look: one number, or one for each series.
    states
        The number of Markov states. Two are split at zero, and one makes no correction.

    Returns
    -------
    projection
        A value for each series, in its unit, as (...).

    Examples
    --------
    >>> grey_markov([95, 93.1, 90.2, 88.6, 85.1, 83.4]).round(2)
    np.float64(80.73)
    """
    x = np.asarray(series, float)
    if x.shape[-1] < LEAST_VALUES or not (x > 0).all():
        raise ValueError(f"Grey-Markov needs at least {LEAST_VALUES} values, all above zero.")
    steps = np.broadcast_to(steps, x.shape[:-1])[..., None]
    later, z = x[..., 1:], (np.cumsum(x, axis=-1) - x / 2)[..., 1:]
    a = -_mean((z - _mean(z)) * later) / _mean((z - _mean(z)) ** 2)
    b = _mean(later) + a * _mean(z)
    tiny = np.abs(a) < 1e-12
    first = (b - a * x[..., :1]) * np.where(tiny, 1, np.expm1(a) / np.where(tiny, 1, a))
    trend = first * np.exp(-a * (later.shape[-1] + steps))
    if states == 1:
        return trend[..., 0]
    residuals = 1 - first * np.exp(-a * np.arange(1, x.shape[-1])) / later
    return (trend / (1 - _likeliest_residual(residuals, steps, states)))[..., 0]


def _likeliest_residual(residuals: np.ndarray, steps: np.ndarray, states: int) -> np.ndarray:
    """The midpoint of the likeliest state, `steps` after the last of `residuals`."""
    # Equal bins on each side of zero, out to the largest residual on that side.
    share = np.linspace(-1, 1, states + 1)
    below, above = -residuals.min(-1, keepdims=True), residuals.max(-1, keepdims=True)
    edges = share * np.where(share < 0, below, above)
    visited = np.eye(states)[(residuals[..., None] > edges[..., None, 1:-1]).sum(-1)]
    counts = visited[..., :-1, :].mT @ visited[..., 1:, :] + 1e-6 * np.eye(states)
    moves = counts / counts.sum(-1, keepdims=True)
    chances = visited[..., -1, :]
    for step in range(int(steps.max(initial=0))):
        chances = np.where(step < steps, (chances[..., None] * moves).sum(-2), chances)
    midpoints = (edges[..., 1:] + edges[..., :-1]) / 2
    return np.take_along_axis(midpoints, chances.argmax(-1, keepdims=True), -1)


def _mean(values: np.ndarray) -> np.ndarray:
    return values.mean(axis=-1, keepdims=True)
