"""Recorded histories, made ready to fit: windowed, levelled and put on the model's clock."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...datasets.errors import InputError
from ...datasets.model.model import Model
from ...datasets.model.pulses import LEAD, onset, pulse_fault
from ...datasets.model.survey import History, Measurements
from ...datasets.solvers.layered.file import DELAY
from ...fem.layered.dynamic import RINGING_TIME, sine_squared
from .binding import Drops

STEP = 1e-3  # s
MAX_DROPS = 20_000
_DEFAULT_DELAY = (-2e-3, 2e-3)


def with_traces(
    drops: Drops, measurements: Measurements, clock: Sequence[float] = (), delayed: bool = True
) -> Drops:
    """The drops with whole traces as their readings, and each one's load shape after its values.

    A sensor that screening found dead stays blank. The raw traces are not touched. `clock` sets
    the times (s). If `delayed`, a delay of the sensors is unknown unless the model gives it.
    """
    if not measurements.histories:
        raise InputError(
            f"{measurements.source} was read without time histories. Give a file that has them, "
            "and in Python read it with histories=True."
        )
    if len(drops) > MAX_DROPS:
        raise InputError(f"A fit of histories takes at most {MAX_DROPS:,} drops. Split the survey.")
    model = _with_delay(drops.model.with_history()) if delayed else drops.model.with_history()
    duration = np.nanmedian(drops.cases[:, model.index("load.duration")])
    steps = 5 * math.ceil((np.nan_to_num(duration, nan=0.03) + RINGING_TIME) / (5 * STEP) - 0.1)
    time = np.array(clock) if len(clock) else STEP * np.arange(steps + 1)
    model = replace(model, time=tuple(time.tolist()))

    recorded = [list(measurements.offsets).index(sensor.column) for sensor in model.sensors]
    loads = np.zeros((len(drops), len(time)))
    traces = np.full((len(drops), len(recorded), len(time)), np.nan)
    faults, wanders = np.full(len(drops), "", object), np.zeros(traces.shape[:2], bool)
    for row, history in enumerate(measurements.histories):
        faults[row] = pulse_fault(history.time, history.load) if history else "it has no trace"
        if history and not faults[row]:
            loads[row], deflection = _windowed(history, time)
            traces[row], wanders[row] = deflection[recorded], _wanders(history)[recorded]
    drops.flags.reject(faults != "", faults)

    wanders &= np.isfinite(drops.measured)
    for sensor, rows in zip(model.sensors, wanders.T, strict=True):
        drops.flags.add(rows, f"dead sensor: {sensor.column}")
    traces[np.isnan(drops.measured) | wanders] = np.nan
    swing = np.fmax.reduce(traces, axis=-1) - np.fmin.reduce(traces, axis=-1)
    jitter = np.fmax.reduce(abs(np.diff(traces)), axis=-1)
    # A working sensor swings far more over the pulse than from one sample to the next.
    flat = swing <= np.maximum(1.5 * jitter, 1e-7)
    for sensor, rows in zip(model.sensors, flat.T, strict=True):
        drops.flags.add(rows, f"flat trace: {sensor.column}")
    traces[flat] = np.nan

    cases = np.tile(model.nominal, (len(drops), 1))
    cases[:, : drops.cases.shape[1]] = drops.cases
    force = cases[:, model.index("load.force"), None]
    shapes = loads / np.where(np.isnan(force), loads.max(axis=1, keepdims=True) + 1e-9, force)
    drops.notes.append(
        f"Traces are fitted over {1000 * time[-1]:g} ms from just before the load, every "
        f"{1000 * time[1]:g} ms, under each drop's recorded load. The offset and steady drift of "
        "each trace are fitted along with the pavement, and taken out."
    )
    cases, measured = np.hstack([cases, shapes]), traces.reshape(len(drops), -1)
    return replace(drops, model=model, cases=cases, measured=measured)


def _with_delay(model: Model) -> Model:
    if any(parameter.name == DELAY.name for parameter in model.parameters):
        return model
    delay = replace(DELAY, bounds=_DEFAULT_DELAY)
    defaults = (*model.defaults, f"{delay.name}: {delay.describe()}")
    return replace(model, parameters=(*model.parameters, delay), defaults=defaults)


def _wanders(history: History) -> np.ndarray:
    """The sensors that are already on the move before the load, too fast for it to be drift."""
    before = history.time < onset(history.time, history.load) + LEAD / 2
    if before.sum() < 5:
        return np.zeros(len(history.deflection), bool)
    time, traces = history.time[before], np.nan_to_num(history.deflection)
    speed, start = np.polyfit(time, traces[:, before].T, 1)
    jitter = (traces[:, before].T - start - time[:, None] * speed).std(axis=0)
    moved = abs(speed) * np.ptp(time) > 6 * jitter + 3e-6
    typical = np.median(np.ptp(traces, axis=1))
    return moved & (
        abs(speed) * RINGING_TIME > 0.1 * np.minimum(typical, np.ptp(traces, axis=1)) + 1e-5
    )


def _windowed(history: History, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The load and the deflections at `time` from the window's start, less their resting values."""
    clock, signals = history.time, np.vstack([history.load, history.deflection]).astype(float)
    start = onset(clock, history.load)
    if (resting := abs(clock - start + STEP) < 3 * STEP).any():
        signals = signals - signals[:, resting].mean(axis=1, keepdims=True)
    else:
        signals[1:] -= signals[1:, :1]

    # Means over each step keep noise from aliasing. Load and deflection get the same filter.
    within = time[1] * np.linspace(-0.45, 0.45, 10)
    at = start + time[:, None] + within
    load = np.interp(at, clock, signals[0], left=0, right=0).mean(axis=1)
    traces = [np.interp(at, clock, trace, left=np.nan, right=np.nan) for trace in signals[1:]]
    return load, np.mean(traces, axis=-1)


def under_standard_pulse(model: Model, cases: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """The traces that the model's sin² pulse would have given, which is what a network knows."""
    time = np.array(model.time)
    # Each trace is held at its last value and faded out, as a Fourier transform needs.
    size = 4 * len(time)
    held = pd.DataFrame(measured.reshape(-1, len(time))).reindex(columns=range(size))
    traces = held.ffill(axis=1).bfill(axis=1).to_numpy().reshape(len(cases), -1, size)
    fade = np.exp(-2.5 * np.arange(size) / len(time))
    recorded, wanted = (
        np.fft.rfft(load * fade[: len(time)], size)
        for load in (
            cases[:, None, len(model.parameters) :],
            sine_squared(time, model["load.duration"].value),
        )
    )
    power = abs(recorded) ** 2 + 1e-300
    change = wanted * recorded.conj() / (power + 1e-6 * power.max(axis=-1, keepdims=True))
    standard = np.fft.irfft(np.fft.rfft(traces * fade) * change) / fade
    return standard[..., : len(time)].reshape(measured.shape)
