"""Deflections under the load plate, static or dynamic, for batches of cases."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from .... import fem
from ....fem.layered.dynamic import SLOW_WAVE, sine_squared
from ...model.cases import Cases
from ...model.model import Forward, Model
from ...model.quantities import DELAY, DURATION, FORCE, RADIUS
from ...model.structure import Pavement
from ..batching import batched, by_plan, on_device

# Plans are made for slowest waves this factor apart, and for pulses that are rounded to a step (s).
_SOFTNESS_STEP = 1.5
_SHORT_PULSE, _SHORT_PULSE_STEP, _PULSE_STEP = 0.020, 1e-3, 5e-3
_SAMPLES_PER_PULSE = 30


def basin_forward(model: Model) -> Forward:
    """The map from cases to the readings of the geophones of `model`."""
    pavement, dynamic, times = model.pavement, model.solver.dynamic, model.times
    assert pavement is not None
    plan = partial(_plan, tuple(s.offset for s in model.sensors if s.in_basin), times)

    def run(cases: Cases) -> np.ndarray:
        recorded = cases.pulses is not None
        solve = _kernel(pavement, cases.names, dynamic, times, recorded)
        settings = _pulse_settings(pavement, cases) if dynamic else cases[RADIUS.name][:, None]
        rows = cases.values if cases.pulses is None else np.hstack([cases.values, cases.pulses])
        return by_plan(solve, rows, settings, plan)

    return run


def _pulse_settings(pavement: Pavement, cases: Cases) -> np.ndarray:
    """Each case's radius, pulse and slowest wave, rounded so that many cases share a plan.

    They depend on the case alone, so its readings do not change with its company.
    """
    values, duration = cases.by_name(), cases[DURATION.name]
    step = np.where(duration < _SHORT_PULSE, _SHORT_PULSE_STEP, _PULSE_STEP)
    slowest = np.full(len(cases), SLOW_WAVE)
    for stratum in pavement.strata:
        # A viscoelastic layer is far stiffer under a pulse than its long-term modulus.
        if not stratum.viscoelastic:
            slowest = np.minimum(slowest, stratum.layer(values).shear_wave_speed)
    softness = np.ceil(np.log(SLOW_WAVE / slowest) / math.log(_SOFTNESS_STEP))
    rounded = step * np.round(duration / step), SLOW_WAVE / _SOFTNESS_STEP**softness
    return np.array([cases[RADIUS.name], *rounded]).T


@lru_cache(maxsize=64)
def _plan(
    offsets: tuple[float, ...],
    times: tuple[float, ...],
    radius: float,
    duration: float | None = None,
    slowest_wave: float = SLOW_WAVE,
) -> Any:
    if duration is None:
        return on_device(fem.plan_static(radius, offsets))
    clock: dict[str, Any] = {}
    if times:
        substeps = math.ceil(_SAMPLES_PER_PULSE * times[1] / duration - 1e-9)
        clock = {"window": times[-1], "step": times[1] / substeps}
    plan = fem.plan_dynamic(radius, offsets, duration, slowest_wave=slowest_wave, **clock)
    return on_device(plan)


@lru_cache(maxsize=32)
def _kernel(
    pavement: Pavement,
    names: tuple[str, ...],
    dynamic: bool,
    times: tuple[float, ...],
    recorded: bool,
) -> Callable[[np.ndarray, Any], np.ndarray]:
    """The batched solver, of rows that hold the values of `names` and then any `recorded` pulse."""

    def solve(row: Any, plan: Any) -> Any:
        values = {name: row[place] for place, name in enumerate(names)}
        layers, force = pavement.layers(values), values[FORCE.name]
        if not dynamic:
            return fem.static_deflection(layers, force, plan)
        if not times:
            return fem.peak_deflection(layers, force, plan, values[DURATION.name])
        clock = plan.time - values.get(DELAY.name, 0.0)
        if recorded:
            # Band-limited interpolation, so that the readings stay smooth in the delay.
            load = jnp.sinc((clock[:, None] - np.array(times)) / times[1]) @ row[len(names) :]
        else:
            load = sine_squared(clock, values[DURATION.name])
        substeps = (len(plan.time) - 1) // (len(times) - 1)
        return fem.deflection_history(layers, force * load, plan)[:, ::substeps].ravel()

    return batched(solve, chunk=16 if dynamic else 2048)
