"""What sensors add to the true readings."""

import numpy as np

from ..model.pulses import LEAD
from ..model.schema import Schema

# A geophone's integrated trace starts off zero and drifts, by about this many times its noise.
DRIFT = 5.0
# Samples before the load, up to this time (s), fix the start of a drift this much more firmly.
_AT_REST, _REST_WEIGHT = LEAD + 1e-3, 100.0


def add_noise(schema: Schema, readings: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(case, reading) `readings`, as the model's sensors would report them."""
    if not schema.times:
        return readings + schema.noise(readings) * random.standard_normal(readings.shape)
    traces = schema.by_sensor(readings)
    absolute = np.array([[sensor.absolute_noise] for sensor in schema.sensors])
    modes = trace_errors(schema, traces)
    shared = (modes @ random.standard_normal((*traces.shape[:2], modes.shape[-1], 1)))[..., 0]
    return (traces + shared + absolute * random.standard_normal(traces.shape)).reshape(
        readings.shape
    )


def trace_errors(schema: Schema, traces: np.ndarray) -> np.ndarray:
    """The errors that run through a whole trace, at one standard deviation each.

    For (case, sensor, time) `traces` they are (case, sensor, time, 3): a wrong gain, which is
    the sensor's relative noise, then a baseline's offset and its slope.
    """
    relative = np.array([[sensor.relative_noise] for sensor in schema.sensors])
    offset = DRIFT * np.array([[sensor.absolute_noise] for sensor in schema.sensors])
    slope = offset * np.linspace(0, 1, traces.shape[-1])
    return np.stack(np.broadcast_arrays(relative * traces, offset, slope), axis=-1)


def drift(schema: Schema, measured: np.ndarray, computed: np.ndarray) -> np.ndarray:
    """The straight line in the misfit of each trace, for readings along the last axis.

    Its start is held to the first samples, which come before the load.
    """
    misfit = (measured - computed).reshape(-1, len(schema.times))
    line = np.vander(np.linspace(0, 1, len(schema.times)), 2)
    trust = np.isfinite(misfit) * np.where(np.array(schema.times) < _AT_REST, _REST_WEIGHT, 1.0)
    weighted = (trust[..., None] * line).mT
    ends = np.linalg.solve(
        weighted @ line + 1e-9 * np.eye(2), weighted @ np.nan_to_num(misfit)[..., None]
    )
    return (line @ ends).reshape(measured.shape)
