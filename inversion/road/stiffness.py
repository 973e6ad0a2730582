"""A viscoelastic layer's dynamic modulus |E*|, with its interval, from a fit."""

import jax
import numpy as np
from scipy.special import ndtri

from ...datasets.model.model import Model
from ...datasets.solvers.layered.solver import Stratum
from ...fem.layered.dynamic import RINGING_TIME, sine_squared
from ..fitting.intervals import LEVEL
from ..fitting.solution import Solution

FREQUENCIES = (10, 25, 50)  # Hz
_STEP = 1e-4


def dynamic_modulus(
    model: Model, stratum: Stratum, solution: Solution, frequencies: np.ndarray
) -> np.ndarray:
    """|E*| (Pa) at the temperature of the test, as (estimate, low or high; row; frequency in Hz).

    The curve's own parameters may each be loose while |E*| near the pulse's frequency is tight,
    so the interval comes from their joint covariance.
    """
    unknowns = len(model.unknowns)
    cases = np.tile(solution.cases[:, : len(model.parameters)], (1 + unknowns, 1, 1))
    for axis, (place, unknown) in enumerate(model.unknown_places.items()):
        cases[1 + axis, :, place] = unknown.from_share(solution.shares[:, axis] + _STEP)

    def log_modulus(cases: jax.Array) -> jax.Array:
        layer = stratum.layer({p.name: cases[..., i, None] for i, p in enumerate(model.parameters)})
        modulus = layer.complex_modulus(2j * np.pi * frequencies)
        return jax.numpy.log(abs(modulus))

    with jax.enable_x64():
        logs = np.asarray(jax.jit(log_modulus)(cases))
    slopes = (logs[1:] - logs[0]) / _STEP
    sd = np.sqrt(np.einsum("urf,ruv,vrf->rf", slopes, solution.covariance, slopes))
    return np.exp(logs[0] + ndtri(0.5 + LEVEL / 2) * sd * np.array([0, -1, 1])[:, None, None])


def modulus_columns(model: Model, stratum: Stratum, solution: Solution) -> dict[str, np.ndarray]:
    """Columns such as `asphalt_modulus_25hz_mpa`, each with its low and high."""
    moduli = dynamic_modulus(model, stratum, solution, np.array(FREQUENCIES)) / 1e6
    return {
        f"{stratum.name}_modulus_{frequency}hz{end}_mpa": moduli[number, :, place]
        for place, frequency in enumerate(FREQUENCIES)
        for number, end in enumerate(("", "_low", "_high"))
    }


def informed_band(model: Model, case: np.ndarray) -> tuple[float, float]:
    """The frequencies (Hz) that one drop tells about.

    They run from half a cycle in the window to where the load's spectrum falls to a tenth.
    """
    duration = case[model.index("load.duration")]
    time = np.array(model.time) if model.time else np.linspace(0, duration + RINGING_TIME, 71)
    load = case[len(model.parameters) :] if model.time else sine_squared(time, duration)
    spectrum = abs(np.fft.rfft(load, 2048))
    return 0.5 / time[-1], float(
        np.fft.rfftfreq(2048, time[1])[np.argmax(spectrum < 0.1 * spectrum[0])]
    )
