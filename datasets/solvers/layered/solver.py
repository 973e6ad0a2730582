"""The layered solvers as a forward model."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from .... import fem
from ....fem.layered.dynamic import RINGING_TIME, SLOW_WAVE, sine_squared
from ....fem.viscoelastic import arrhenius_shift
from ...errors import InputError
from ...model.model import POSITION_TOLERANCE, SCALE_IS_LOST, Forward, Model, Sensor, Solver
from ...model.parameters import Parameter
from ...model.survey import Measurements, deflection_column
from ...model.units import unit
from ..batching import batched, by_plan, on_device

HISTORY_STEP = 0.5e-3  # s
_SOFTNESS_STEP = 1.5


@dataclass(frozen=True)
class Stratum:
    """What is fixed about a layer. Its numbers are the model's parameters."""

    name: str
    material: str | None = None
    slipping: bool = False

    def is_viscoelastic(self, parameter_names: Container[str]) -> bool:
        keys = ("prony.1.time", "master_curve.time")
        return any(f"{self.name}.{key}" in parameter_names for key in keys)

    def layer(self, values: Mapping[str, Any]) -> fem.Layer:
        """The layer, with its numbers taken from `values` by parameter name."""
        start = len(self.name) + 1
        own = {key[start:]: v for key, v in values.items() if key.startswith(self.name + ".")}
        rheology = None
        if "master_curve.time" in own:
            curve = {key.removeprefix("master_curve."): value for key, value in own.items()}
            shift = arrhenius_shift(
                own["temperature"], curve["reference_temperature"], curve["activation_energy"]
            )
            rheology = fem.MasterCurve(*(curve[key] for key in fem.MasterCurve._fields))
            rheology = rheology._replace(time=rheology.time * shift)
        elif arms := [value for key, value in own.items() if key.startswith("prony.")]:
            rheology = fem.Prony(arms[0::2], arms[1::2])
        numbers = {key: own[key] for key in fem.Layer._fields if key in own}
        return fem.Layer(**numbers, rheology=rheology, bond=0.0 if self.slipping else None)


@dataclass(frozen=True)
class LayeredSolver(Solver):
    """`bottom` is None where the model file leaves it open. `delay` applies to histories alone."""

    dynamic: bool
    strata: tuple[Stratum, ...]
    bottom: str | None
    relative_noise: float
    absolute_noise: float
    delay: Parameter | None = None

    judged_in_percent = True

    def facts(self) -> dict[str, str]:
        slipping = [stratum.name for stratum in self.strata if stratum.slipping]
        return {
            "solver": "dynamic" if self.dynamic else "static",
            "layers": ", ".join(stratum.name for stratum in self.strata),
            "bottom": self.bottom or "halfspace",
            "interfaces": f"slipping under {', '.join(slipping)}" if slipping else "bonded",
        }

    def sensors(self, offsets: Sequence[float]) -> tuple[Sensor, ...]:
        noise = self.relative_noise, self.absolute_noise
        return tuple(Sensor(deflection_column(r), unit("um"), *noise, (r,)) for r in offsets)

    def reading_options(self, model: Model) -> dict[str, Any]:
        offsets = [sensor.position[0] for sensor in model.sensors if len(sensor.position) == 1]
        return {"default_offsets": offsets or None, "default_radius": model["load.radius"].value}

    def adapt(self, model: Model, measurements: Measurements) -> Model:
        """The model with the file's sensors, once the two agree on them and on the plate."""
        found = self.sensors(list(measurements.offsets.values()))
        found = tuple(
            replace(s, column=c) for s, c in zip(found, measurements.offsets, strict=True)
        )
        if not found:
            raise InputError(
                f"{measurements.source} has no deflections. Name each column by its offset in mm "
                "and its unit, as in d0_um and d300_um."
            )
        absent = [s.column for s in model.sensors if not any(map(s.same_as, found))]
        extra = [s.column for s in found if not any(map(s.same_as, model.sensors))]
        if model.sensors and (absent or extra):
            faults = [f"lacks the column {name}" for name in absent]
            faults += [f"has {name}, which the model does not" for name in extra]
            raise InputError(
                f"{measurements.source} and {model.source} disagree on the sensors' offsets: the "
                f"file {'; '.join(faults)}. Correct or remove sensors.offsets in the model or, if "
                "the file is wrong, give --offsets."
            )
        radius, table = model["load.radius"], measurements.table
        if radius.value is not None and radius.column in table:
            given = radius.unit.to_si(table[radius.column].median())
            if abs(given - radius.value) > POSITION_TOLERANCE:
                raise InputError(
                    f"The plate radius is {radius.unit.show(given)} in {measurements.source} but "
                    f"{radius.unit.show(radius.value)} in {model.source}. Correct or remove "
                    "load.radius in the model or, if the file is wrong, give --radius."
                )
        return replace(model, sensors=found)

    def explain(self, model: Model) -> list[str]:
        scaled = ["load.force"] + [f"{stratum.name}.modulus" for stratum in self.strata]
        if self.dynamic or not all(model[name].unknown for name in scaled):
            return []
        return [SCALE_IS_LOST]

    def with_history(self, model: Model) -> Model:
        if not self.dynamic:
            return super().with_history(model)
        duration = model["load.duration"]
        window = (duration.value or max(duration.bounds or ())) + RINGING_TIME
        time = HISTORY_STEP * np.arange(1 + math.ceil(window / HISTORY_STEP - 1e-9))
        parameters = model.parameters + ((self.delay,) if self.delay else ())
        return replace(model, parameters=parameters, time=tuple(time.tolist()))

    def layers(self, model: Model, values: Any) -> list[fem.Layer]:
        """The pavement for `values`, whose first axis runs over the model's parameters."""
        by_name = {parameter.name: values[i] for i, parameter in enumerate(model.parameters)}
        return [stratum.layer(by_name) for stratum in self.strata]

    def forward(self, model: Model, cases: np.ndarray | None) -> Forward:
        """With histories, a recorded load (per newton, at `model.time`) may follow the values."""
        names = tuple(parameter.name for parameter in model.parameters)
        offsets = tuple(sensor.position[0] for sensor in model.sensors)
        solve = _kernel(self.strata, names, self.dynamic, model.time)
        plan = partial(_plan, offsets, model.time)
        return lambda values: by_plan(solve, values, self._plan_settings(names, values), plan)

    def _plan_settings(self, names: tuple[str, ...], values: np.ndarray) -> np.ndarray:
        """Each case's radius, pulse and slowest wave, rounded so that many cases share a plan.

        They depend on the case alone, so its readings do not change with its company.
        """
        column = dict(zip(names, values.T, strict=False))
        if not self.dynamic:
            return column["load.radius"][:, None]
        duration = column["load.duration"]
        notch = np.where(duration < 0.020, 1e-3, 5e-3)
        slowest = np.full(len(values), SLOW_WAVE)
        for stratum in self.strata:
            # A viscoelastic layer is far stiffer under a pulse than its long-term modulus.
            if not stratum.is_viscoelastic(names):
                slowest = np.minimum(slowest, stratum.layer(column).shear_wave_speed)
        softness = np.ceil(np.log(SLOW_WAVE / slowest) / math.log(_SOFTNESS_STEP))
        settings = (
            column["load.radius"],
            notch * np.round(duration / notch),
            SLOW_WAVE / _SOFTNESS_STEP**softness,
        )
        return np.array(settings).T


@lru_cache(maxsize=64)
def _plan(
    offsets: tuple[float, ...],
    time: tuple[float, ...],
    radius: float,
    duration: float | None = None,
    slowest_wave: float = SLOW_WAVE,
) -> Any:
    if duration is None:
        return on_device(fem.plan_static(radius, offsets))
    clock: dict[str, Any] = {}
    if time:
        clock = {"window": time[-1], "step": time[1] / math.ceil(30 * time[1] / duration - 1e-9)}
    return on_device(
        fem.plan_dynamic(radius, offsets, duration, slowest_wave=slowest_wave, **clock)
    )


@lru_cache(maxsize=32)
def _kernel(
    strata: tuple[Stratum, ...], names: tuple[str, ...], dynamic: bool, time: tuple[float, ...]
) -> Callable[[np.ndarray, Any], np.ndarray]:
    def solve(values: Any, plan: Any) -> Any:
        value = {name: values[place] for place, name in enumerate(names)}
        layers = [stratum.layer(value) for stratum in strata]
        force = value["load.force"]
        if not dynamic:
            return fem.static_deflection(layers, force, plan)
        if not time:
            return fem.peak_deflection(layers, force, plan, value["load.duration"])
        delay = value.get("sensors.delay", 0.0)
        if len(values) > len(names):
            # Band-limited interpolation, so that the readings stay smooth in the delay.
            shape = jnp.sinc((plan.time[:, None] - delay - np.array(time)) / time[1])
            load = shape @ values[len(names) :]
        else:
            load = sine_squared(plan.time - delay, value["load.duration"])
        history = fem.deflection_history(layers, force * load, plan)
        return history[:, :: (len(plan.time) - 1) // (len(time) - 1)].ravel()

    return batched(solve, chunk=16 if dynamic else 2048)
