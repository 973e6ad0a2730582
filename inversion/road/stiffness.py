"""Moduli that follow from a fit, with their intervals: above all a viscoelastic layer's |E*|."""

from typing import Any

import jax
import numpy as np

from ...datasets.model.cases import Cases
from ...datasets.model.model import Model
from ...datasets.model.parameters import Parameter
from ...datasets.model.quantities import DURATION
from ...datasets.model.structure import Pavement, Stratum
from ...datasets.model.units import Unit, unit
from ...fem import Layer
from ...fem.layered.dynamic import RINGING_TIME, sine_squared
from ..posterior import Marginal, Posterior

FREQUENCIES = (10, 25, 50)  # Hz
_DEGREES = Unit("deg", "angle", np.pi / 180)
_SPECTRUM_POINTS, _PULSE_POINTS = 2048, 71
_WEAKEST = 0.1  # of the load's spectrum at rest: above that frequency a drop tells nothing


def modulus_at(layer: Layer, frequency: Any) -> np.ndarray:
    """|E*| (Pa) of a viscoelastic `layer` at the temperature of the test and `frequency` (Hz)."""
    with jax.enable_x64():
        return abs(np.asarray(layer.complex_modulus(2j * np.pi * frequency)))


def dynamic_modulus(posterior: Posterior, stratum: Stratum, frequencies: np.ndarray) -> np.ndarray:
    """|E*| (Pa) as (row; each of `frequencies` in Hz; estimate, low or high).

    The curve's own parameters may each be loose while |E*| near the pulse's frequency is tight.
    """

    def logarithms(model: Model, cases: Cases, rows: np.ndarray) -> np.ndarray:
        layer = stratum.layer({name: own[..., None] for name, own in cases.by_name().items()})
        return np.log(modulus_at(layer, frequencies))

    return np.exp(posterior.derive(logarithms))


def dynamic_moduli(posterior: Posterior, stratum: Stratum) -> dict[int, Marginal]:
    """The |E*| of a viscoelastic `stratum` in every row, by each of `FREQUENCIES`."""
    moduli = dynamic_modulus(posterior, stratum, np.array(FREQUENCIES))
    absent, marginals = posterior.problem.lacks(stratum.name), {}
    for frequency, ends in zip(FREQUENCIES, moduli.swapaxes(0, 1), strict=True):
        parameter = Parameter(stratum.parameter(f"modulus_{frequency}hz"), unit("MPa"))
        marginals[frequency] = Marginal.derived(parameter, ends, absent)
    return marginals


def derived_values(pavement: Pavement, cases: Cases) -> dict[Parameter, np.ndarray]:
    """What engineers know layers by, where a fit solves for something else, in these `cases`.

    That is a phase angle, a k1, or a tied layer's modulus.
    """
    values, found = cases.by_name(), {}
    for stratum in pavement.strata:
        layer: Any = stratum.layer(values)
        if stratum.constant_phase:
            found[Parameter(stratum.parameter("phase"), _DEGREES)] = layer.rheology.phase
        if stratum.typical_stress:
            found[Parameter(stratum.parameter("k1"), log=True)] = layer.stress_law.k1
        elif stratum.tied_to:
            found[stratum.effective_modulus] = layer.modulus
    return found


def layer_values(posterior: Posterior) -> dict[str, Marginal]:
    """The `derived_values` in every row, by name."""
    problem, pavement = posterior.problem, posterior.problem.model.pavement
    assert pavement is not None
    if not (wanted := derived_values(pavement, posterior.stretches[0].cases)):
        return {}

    def logarithms(model: Model, cases: Cases, rows: np.ndarray) -> np.ndarray:
        return np.log(np.stack(list(derived_values(pavement, cases).values()), axis=-1))

    found = np.exp(posterior.derive(logarithms)).swapaxes(0, 1)
    return {
        parameter.name: Marginal.derived(parameter, ends, problem.lacks(parameter.owner))
        for parameter, ends in zip(wanted, found, strict=True)
    }


def informed_band(model: Model, drop: Cases) -> tuple[float, float]:
    """The frequencies (Hz) that the one case in `drop` tells about.

    They run from half a cycle in the window to where the load's spectrum falls to a tenth.
    """
    if drop.pulses is None:
        duration = drop[DURATION.name][0]
        time = np.linspace(0, duration + RINGING_TIME, _PULSE_POINTS)
        load = sine_squared(time, duration)
    else:
        time, load = np.array(model.times), drop.pulses[0]
    spectrum = abs(np.fft.rfft(load, _SPECTRUM_POINTS))
    frequencies = np.fft.rfftfreq(_SPECTRUM_POINTS, time[1])
    return 0.5 / time[-1], float(frequencies[np.argmax(spectrum < _WEAKEST * spectrum[0])])
