"""Bounded Levenberg-Marquardt least squares, for thousands of small fits side by side."""

from typing import NamedTuple

import numpy as np

from .problem import Problem

ITERATIONS = 80
_LONGEST_STEP = 0.3  # of a range


class Fits(NamedTuple):
    """Where each fit ended, as shares of the unknowns' ranges, and its residuals there."""

    shares: np.ndarray
    residuals: np.ndarray
    jacobian: np.ndarray
    converged: np.ndarray

    @property
    def cost(self) -> np.ndarray:
        return squared(self.residuals)

    def take(self, rows: np.ndarray) -> "Fits":
        return self._make(each[rows] for each in self)

    def put(self, rows: np.ndarray, others: "Fits") -> None:
        for own, other in zip(self, others, strict=True):
            own[rows] = other


def squared(residuals: np.ndarray) -> np.ndarray:
    """The sum of squares along the last axis; infinite where the solver gave no number."""
    total = np.einsum("...i,...i", residuals, residuals)
    return np.where(np.isnan(total), np.inf, total)


def on_bound(shares: np.ndarray) -> np.ndarray:
    """Whether each of `shares` is at an end of its range."""
    return abs(shares - 0.5) > 0.4999


def refine(problem: Problem, start: np.ndarray, tolerance: float = 1e-4) -> Fits:
    """The nearest minimum to each `start`, inside the bounds.

    A fit ends when a full step would lower its cost by less than a share `tolerance`. It then
    leaves the batch, so that the slowest fit does not set the price of all.
    """
    shares = start.copy()
    residuals = problem.residuals(shares)
    fits = Fits(shares, residuals, problem.jacobian(shares, residuals), np.zeros(len(start), bool))
    rows = np.flatnonzero(np.isfinite(fits.cost))
    damping = np.full(len(start), 1e-2)
    for _ in range(ITERATIONS):
        now = fits.take(rows)
        cost, gradient = now.cost, np.einsum("fur,fr->fu", now.jacobian, now.residuals)
        # An unknown that presses on its bound stays there for this step.
        free = np.where(gradient > 0, now.shares > 0, now.shares < 1)
        jacobian = now.jacobian * free[..., None]
        curvature, gradient = jacobian @ jacobian.mT, gradient * free
        promise = -np.einsum("fu,fu->f", gradient, _step(curvature, gradient, 1e-3 * cost))
        done = (promise <= tolerance * cost + 1e-12) | (damping[rows] > 1e8)
        fits.converged[rows[done]] = promise[done] < 0.1 + 0.01 * cost[done]
        if done.all():
            break
        rows, shares, cost, jacobian, curvature, gradient = (
            each[~done] for each in (rows, now.shares, cost, jacobian, curvature, gradient)
        )

        part, brake = problem[rows], damping[rows] * cost
        trial = (shares + _step(curvature, gradient, brake)).clip(0, 1)
        residuals = part.residuals(trial)
        # A step along a curved valley climbs its wall. A second, stiffer one comes back down.
        if (again := np.flatnonzero(squared(residuals) > 0.9 * cost)).size:
            slope = np.einsum("fur,fr->fu", jacobian[again], residuals[again])
            stiffer = brake[again] + 30 * squared(residuals[again]).clip(max=1e30)
            second = (trial[again] + _step(curvature[again], slope, stiffer)).clip(0, 1)
            found = part[again].residuals(second)
            gained = squared(found) < squared(residuals[again])
            trial[again[gained]], residuals[again[gained]] = second[gained], found[gained]

        better = squared(residuals) < cost
        damping[rows] = np.where(better, damping[rows] / 4, np.maximum(10 * damping[rows], 10))
        if better.any():
            trial, residuals = trial[better], residuals[better]
            slopes = part[better].jacobian(trial, residuals)
            fits.put(rows[better], Fits(trial, residuals, slopes, np.zeros(len(trial), bool)))
    return fits


def _step(curvature: np.ndarray, gradient: np.ndarray, damping: np.ndarray) -> np.ndarray:
    floor = 1e-13 * np.einsum("fuu->f", curvature) + 1e-20
    damped = curvature + (damping + floor)[:, None, None] * np.eye(gradient.shape[1])
    step = -np.linalg.solve(damped, gradient[..., None])[..., 0]
    return step * (_LONGEST_STEP / np.maximum(abs(step).max(axis=1, keepdims=True), _LONGEST_STEP))
