"""A recorded load history as the pulse of a simulation."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from .model import Model

# A record starts this long (s) before the load reaches a share of its peak.
LEAD, ONSET = 4e-3, 0.03


def pulse_fault(time: np.ndarray, load: np.ndarray) -> str:
    """Why this is not the record of one whole pulse, or nothing if it is."""
    if len(time) < 10 or len(time) != len(load):
        return "the load trace is too short"
    if not (np.isfinite(load).all() and (np.diff(time) > 0).all()):
        return "the load trace has gaps"
    top = int(load.argmax())
    if (
        load[top] <= 0
        or np.ptp(load) < 0.1 * load[top]
        or abs(np.diff(load)).max() > 0.6 * load[top]
    ):
        return "the load trace is flat"
    if max(load[0], load[top:].min()) > 0.1 * load[top]:
        return "the trace is truncated within the load pulse"
    return ""


def onset(time: np.ndarray, load: np.ndarray) -> float:
    """The time (s) a little before the pulse begins."""
    top = load.argmax()
    quiet = np.flatnonzero(load[:top] < ONSET * load[top])
    return float(time[quiet[-1] if quiet.size else 0]) - LEAD


def under_pulse(model: Model, time: Any, load: Any) -> tuple[Model, np.ndarray]:
    """The model with the pulse's size and length, and the pulse per newton at the model's times.

    The record's own clock is kept, unless it has a long wait before the load.
    """
    time, load = np.asarray(time, float), np.asarray(load, float)
    if fault := pulse_fault(time, load):
        raise InputError(f"The pulse cannot be used: {fault}. Give one whole pulse.")
    model.with_history()  # which refuses a solver without time
    above_half = time[load > load.max() / 2]
    for name, value in (("load.force", load.max()), ("load.duration", 2 * np.ptp(above_half))):
        if not model[name].possible(value):
            raise InputError(f"The pulse's {name[5:]}: {model[name].objection(value)}.")
        model = model.changed(name, value=float(value), bounds=None)
    model, begins = model.with_history(), onset(time, load)
    start = 0.0 if time[0] >= 0 and begins < 0.02 else begins
    wait = max(0, round((begins - start) / model.time[1]))
    clock = model.time[1] * np.arange(wait + len(model.time))
    shape = np.interp(start + clock, time, load, left=0, right=0) / load.max()
    return replace(model, time=tuple(clock.tolist())), shape
