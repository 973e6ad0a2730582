"""A load pulse, and the Laplace transforms between its instants and its frequencies.

The path of the inverse transform is that of `layered.dynamic`, s = 0 → η → η + i∞. Only the smooth
difference between two pavements passes through here, so a few low frequencies serve.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

# In durations of the pulse: how long the moduli follow the stress, and the end of that in which
# they fade back to their frozen values.
_FOLLOWED, _FADE = 1.5, 0.4
_INSTANTS, _CUTOFF = 8, 3.2  # samples, and the filter's cycles, in one duration
# Evenly spaced frequencies repeat the motion after a period, in windows, and exp(-decay) as strong.
_PERIOD, _DECAY = 1.6, 5.5
_REAL_LEG = leggauss(2)
# The standard deviation of time, weighted by the square of a sin² pulse of unit duration.
_SPREAD = math.sqrt(1 / 12 - 5 / (8 * math.pi**2))


class Pulse(NamedTuple):
    """A load whose peak is 1, and whose `spectrum` is given at the Laplace variables `laplace`.

    `duration` (s) is that of the sin² pulse of the same width. The moduli follow the stress at a
    few instants around the pulse: `from_instants` transforms values there, and `to_instants` and
    `to_history` are the weights of inverse transforms.
    """

    duration: float
    laplace: np.ndarray
    spectrum: np.ndarray
    from_instants: np.ndarray
    to_instants: np.ndarray
    to_history: np.ndarray

    def at_instants(self, spectra: np.ndarray) -> np.ndarray:
        """Signals as (instant, signal), from their transforms as (s, signal)."""
        return np.ascontiguousarray(np.imag(self.to_instants @ spectra))

    def history(self, spectra: np.ndarray) -> np.ndarray:
        """Signals as (signal, time), from their transforms as (s, signal)."""
        return np.imag(self.to_history @ spectra).T

    def stretched(self, factor: float) -> "Pulse":
        """The same pulse on a clock that runs `factor` times as long."""
        return self._replace(duration=self.duration * factor, laplace=self.laplace / factor)


def transform_pulse(time: np.ndarray, load: np.ndarray, refine: float = 1.0) -> Pulse:
    """The pulse whose `load`, with a peak of 1, is sampled at each evenly spaced `time` (s)."""
    middle = np.average(time, weights=load**2)
    duration = math.sqrt(np.average((time - middle) ** 2, weights=load**2)) / _SPREAD
    per_pulse = math.ceil(_INSTANTS * refine)
    phase = np.arange(1, math.ceil(_FOLLOWED * per_pulse)) / per_pulse
    instants = middle + duration * (phase - 0.5)
    fade = np.sin(np.pi / 2 * np.minimum((_FOLLOWED - phase) / _FADE, 1)) ** 2

    period = _PERIOD * max(time[-1], instants[-1])
    eta, spacing = _DECAY / period, 2 * np.pi / period
    cutoff = 2 * np.pi / duration * _CUTOFF * math.sqrt(refine)
    nodes, weights = _REAL_LEG
    omega = np.arange(spacing / 2, 1.3 * cutoff, spacing)
    laplace = np.concatenate([eta * (1 + nodes) / 2, eta + 1j * omega])
    weights = np.concatenate([eta * weights / 2, np.full(len(omega), 1j * spacing)]) / np.pi
    # Without this filter the short waves, which few instants cannot follow, would grow.
    weights *= np.exp(-((laplace / cutoff) ** 8))
    to_instants, to_history = (np.exp(np.outer(each, laplace)) for each in (instants, time))
    return Pulse(
        duration=duration,
        laplace=laplace,
        spectrum=time[1] * load @ (1 / to_history),
        from_instants=duration / per_pulse * fade / to_instants.T,
        to_instants=to_instants * weights,
        to_history=to_history * weights,
    )
