"""Moduli that follow from a fit, with their intervals: above all a viscoelastic layer's |E*|."""

from collections.abc import Callable

import jax
import numpy as np
from scipy.special import ndtri

from ...datasets.model.cases import Cases
from ...datasets.model.parameters import Parameter
from ...datasets.model.quantities import DURATION
from ...datasets.model.structure import Stratum
from ...datasets.model.units import unit
from ...fem.layered.dynamic import RINGING_TIME, sine_squared
from ..fitting.intervals import LEVEL
from ..posterior import Marginal, Posterior, Stretch

FREQUENCIES = (10, 25, 50)  # Hz
DESIGN_FREQUENCY = 25  # Hz
_STEP = 1e-4  # of a range
_SPECTRUM_POINTS, _PULSE_POINTS = 2048, 71
_WEAKEST = 0.1  # of the load's spectrum at rest: above that frequency a drop tells nothing


def with_interval(stretch: Stretch, logarithms: Callable[[Cases], np.ndarray]) -> np.ndarray:
    """Positive functions of the unknowns, as (row; function; estimate, low or high).

    `logarithms` gives theirs as (..., function), for cases of any shape. The intervals come from
    the unknowns' joint covariance.
    """
    unknowns = len(stretch.model.unknowns)
    steps = _STEP * np.eye(1 + unknowns, unknowns, k=-1)[:, None]
    logs = logarithms(stretch.cases.with_values(stretch.model.from_shares(stretch.shares + steps)))
    slopes = (logs[1:] - logs[0]) / _STEP
    sd = np.sqrt(np.einsum("urf,ruv,vrf->rf", slopes, stretch.covariance, slopes))
    reach = ndtri(0.5 + LEVEL / 2) * sd
    return np.exp(np.stack([logs[0], logs[0] - reach, logs[0] + reach], axis=-1))


def dynamic_modulus(stretch: Stretch, stratum: Stratum, frequencies: np.ndarray) -> np.ndarray:
    """|E*| (Pa) at the temperature of the test, as (row; frequency in Hz; estimate, low or high).

    The curve's own parameters may each be loose while |E*| near the pulse's frequency is tight.
    """

    def log_modulus(values: dict[str, jax.Array]) -> jax.Array:
        layer = stratum.layer({name: value[..., None] for name, value in values.items()})
        return jax.numpy.log(abs(layer.complex_modulus(2j * np.pi * frequencies)))

    with jax.enable_x64():
        compiled = jax.jit(log_modulus)
        return with_interval(stretch, lambda cases: np.asarray(compiled(cases.by_name())))


def dynamic_moduli(posterior: Posterior, stratum: Stratum) -> dict[int, Marginal]:
    """The |E*| of a viscoelastic `stratum` in every row, by each of `FREQUENCIES`."""
    moduli = posterior.by_row(lambda each: dynamic_modulus(each, stratum, np.array(FREQUENCIES)))
    absent, marginals = posterior.problem.lacks(stratum.name), {}
    for frequency, ends in zip(FREQUENCIES, moduli.swapaxes(0, 1), strict=True):
        parameter = Parameter(stratum.parameter(f"modulus_{frequency}hz"), unit("MPa"))
        marginals[frequency] = Marginal.derived(parameter, ends, absent)
    return marginals


def informed_band(drop: Stretch) -> tuple[float, float]:
    """The frequencies (Hz) that the first row of `drop` tells about.

    They run from half a cycle in the window to where the load's spectrum falls to a tenth.
    """
    if drop.cases.pulses is None:
        duration = drop.cases[DURATION.name][0]
        time = np.linspace(0, duration + RINGING_TIME, _PULSE_POINTS)
        load = sine_squared(time, duration)
    else:
        time, load = np.array(drop.model.times), drop.cases.pulses[0]
    spectrum = abs(np.fft.rfft(load, _SPECTRUM_POINTS))
    frequencies = np.fft.rfftfreq(_SPECTRUM_POINTS, time[1])
    return 0.5 / time[-1], float(frequencies[np.argmax(spectrum < _WEAKEST * spectrum[0])])
