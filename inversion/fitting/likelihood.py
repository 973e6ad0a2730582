"""Residuals in units of the sensors' noise, for peaks and for whole traces.

Readings are (fit, drop, reading): a fit usually has one drop, but several may share its unknowns.
A reading that is NaN has no weight.
"""

from typing import NamedTuple

import numpy as np

from ...datasets.model.model import Model
from ...datasets.synthetic.noise import drift, trace_errors
from .autocorrelation import noise_covariance

# A misfit in percent is of the reading, or of this share of the basin's largest if that is more.
BASIN_FLOOR = 0.02
# Readings said to have no noise are weighted as if they had this much, relative to the largest.
_LEAST_NOISE = 1e-5
# Shares of a trace's peak: its offset once levelled, its drift, and its misfit before any fit.
_OFFSET, _DRIFT, _FIRST_MISFIT = 0.03, 1.0, 0.03


class PeakWeights(NamedTuple):
    """Independent errors. Near the answer, a residual is (computed - measured)/error.

    The error is `slack` times the sensor's noise. Readings above the `knee` are compared as
    logarithms, which straightens the search.
    """

    knee: np.ndarray
    target: np.ndarray
    scale: np.ndarray
    slack: np.ndarray

    @classmethod
    def of(
        cls, model: Model, measured: np.ndarray, computed: np.ndarray | None = None
    ) -> "PeakWeights":
        """The weights for a first fit or, given what that `computed`, for a basin that misfits.

        A misfit well above the noise is the model's own error, which grows with the reading. The
        fit then tends to the least RMS in percent.
        """
        noise = model.noise(np.nan_to_num(measured))
        if computed is None:
            return cls.with_noise(measured, noise)
        noise = np.maximum(noise, _least_noise(np.nan_to_num(measured)))
        sizes, misfit = np.nan_to_num(abs(measured)), np.nan_to_num(computed - measured)
        sizes = np.maximum(sizes, BASIN_FLOOR * sizes.max(axis=-1, keepdims=True))
        freedom = np.maximum(1, np.isfinite(measured).sum(axis=(1, 2)) - len(model.unknowns))
        # Bisect, in its logarithm, for the relative error that explains the misfit.
        share = np.full(len(measured), 1e-2)
        for factor in 100 ** (0.5 ** np.arange(12)):
            error = np.maximum(noise, share[:, None, None] * sizes)
            too_small = ((misfit / error) ** 2).sum(axis=(1, 2)) > freedom
            share *= np.where(too_small, factor, 1 / factor)
        error = np.maximum(noise, share[:, None, None] * sizes)
        return cls.with_noise(measured, error, knee=1e3)._replace(slack=error / noise)

    @classmethod
    def with_noise(
        cls, measured: np.ndarray, noise: np.ndarray, knee: float = 0.1
    ) -> "PeakWeights":
        """The weights for this `noise`, with the `knee` as a share of the clearest reading."""
        present, measured = np.isfinite(measured), np.nan_to_num(measured)
        noise = np.maximum(noise, _least_noise(measured))
        bend = noise * np.maximum(1, knee * (abs(measured) / noise).max(axis=-1, keepdims=True))
        scale = present * np.hypot(measured, bend) / noise
        return cls(bend, np.arcsinh(measured / bend), scale, np.ones_like(scale))

    def counts(self) -> np.ndarray:
        """The number of readings in each fit."""
        return np.count_nonzero(self.scale, axis=(1, 2))

    def stated_cost(self, residuals: np.ndarray) -> np.ndarray:
        """Each fit's χ² under the model's own noise, from its (fit, residual) `residuals`."""
        return ((residuals * self.slack.reshape(residuals.shape)) ** 2).sum(axis=1)

    def unlike_noise(self, residuals: np.ndarray, unknowns: int) -> np.ndarray:
        """The fits that are too poor for their noise, or too good to have any and yet not exact."""
        misfit = self.stated_cost(residuals) / np.maximum(1, self.counts() - unknowns)
        return (misfit > 2) | ((misfit < 0.02) & (misfit > 1e-9))

    def residuals(self, computed: np.ndarray) -> np.ndarray:
        """For `computed` readings as (trial, fit, drop, reading)."""
        return (np.arcsinh(computed / self.knee) - self.target) * self.scale

    def spread(self, gain: np.ndarray, residual: np.ndarray, widening: np.ndarray) -> np.ndarray:
        """The covariance that noise gives to `gain @ residual`.

        `widening` is each fit's squared misfit over what its weights lead us to expect.
        """
        return gain @ gain.mT * np.maximum(1, widening)[:, None, None]


class TraceWeights(NamedTuple):
    """Errors that run through a trace (gain, offset, drift), and noise that is correlated in time.

    `modes` are the first kind, orthonormal, and `shrink` is how much of each is discounted.
    Real traces misfit by far more than their noise. Weighted by the noise alone, a fit would rather
    blame the gain and shrink to nothing, so the weights allow for misfit: `slack` times the noise.
    """

    target: np.ndarray  # (fit, drop, sensor, time)
    scale: np.ndarray
    slack: np.ndarray
    modes: np.ndarray
    shrink: np.ndarray

    @classmethod
    def of(
        cls, model: Model, measured: np.ndarray, computed: np.ndarray | None = None
    ) -> "TraceWeights":
        """The weights for a first fit or, given what that `computed`, for the final one."""
        shape = (*measured.shape[:2], len(model.sensors), -1)
        present, traces = (
            np.isfinite(measured).reshape(shape),
            np.nan_to_num(measured).reshape(shape),
        )
        absolute = np.array([[sensor.absolute_noise] for sensor in model.sensors])
        noise = np.maximum(absolute, _least_noise(np.nan_to_num(measured))[..., None])
        peak = abs(traces).max(axis=-1, keepdims=True)
        if computed is None:
            misfit = _FIRST_MISFIT * peak
        else:
            left = np.nan_to_num(measured - computed - drift(model, measured, computed)).reshape(
                shape
            )
            count = present.sum(axis=-1, keepdims=True).clip(min=1)
            misfit = np.sqrt((left**2).sum(axis=-1, keepdims=True) / count)
        scale = present / np.maximum(noise, misfit)
        errors = trace_errors(model, traces)
        errors[..., 1] += _OFFSET * peak
        errors[..., 2] += _DRIFT * peak * np.linspace(0, 1, traces.shape[-1])
        modes, size, _ = np.linalg.svd(errors * scale[..., None], full_matrices=False)
        shrink = 1 - 1 / np.hypot(1, size)[..., None]
        return cls(traces, scale, np.maximum(1, misfit / noise), modes, shrink)

    def stated_cost(self, residuals: np.ndarray) -> np.ndarray:
        traces = residuals.reshape(self.target.shape)[..., None]
        shared = self.modes.mT @ traces
        rest = (traces - self.modes @ shared) * self.slack[..., None]
        return (rest**2).sum(axis=(1, 2, 3, 4)) + (shared**2).sum(axis=(1, 2, 3, 4))

    def counts(self) -> np.ndarray:
        return np.count_nonzero(self.scale, axis=(1, 2, 3))

    def unlike_noise(self, residuals: np.ndarray, unknowns: int) -> np.ndarray:
        """The fits whose residuals still have a shape: they resemble themselves two samples on."""
        traces = residuals.reshape(self.target.shape)
        likeness = (traces[..., 2:] * traces[..., :-2]).sum(axis=(1, 2, 3))
        return likeness > 0.25 * (traces**2).sum(axis=(1, 2, 3))

    def residuals(self, computed: np.ndarray) -> np.ndarray:
        plain = (computed.reshape(-1, *self.target.shape) - self.target) * self.scale
        plain = np.moveaxis(plain, 0, -1)
        weighed = plain - self.modes @ (self.shrink * (self.modes.mT @ plain))
        return np.moveaxis(weighed, -1, 0).reshape(computed.shape)

    def spread(self, gain: np.ndarray, residual: np.ndarray, widening: np.ndarray) -> np.ndarray:
        """The noise's size and memory are read from each fit's own residual."""
        fits, *_, times = shape = self.target.shape
        gain = np.moveaxis(gain.reshape(*gain.shape[:2], *shape[1:]), 1, -1)
        covariance = noise_covariance(
            residual.reshape(fits, -1, times),
            self.modes.reshape(fits, -1, *self.modes.shape[-2:]),
            np.count_nonzero(self.scale, axis=-1).reshape(fits, -1),
        )[:, None, None]
        shared = self.modes.mT @ gain
        rest = gain - self.modes @ shared
        return (shared.mT @ shared + rest.mT @ covariance @ rest).sum(axis=(1, 2))


Weights = PeakWeights | TraceWeights


def _least_noise(measured: np.ndarray) -> np.ndarray:
    return _LEAST_NOISE * abs(measured).max(axis=-1, keepdims=True) + 1e-300
