"""What a study needs where its readings are time histories. Peaks are histories of one instant."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..model.schema import Schema
from ..model.units import Unit
from ..output.plots import Picture, picture, plain
from .plots import evenly, panels

AT_PEAKS = "The summary takes each trace at its peak. results.csv has every instant."
# Before the wave arrives, and where a trace crosses zero, a ratio would be one of rounding errors.
_QUIET = 0.01  # of the trace's largest value
_MOST_PANELS = 9


def reading_labels(schema: Schema, repeats: int) -> dict[str, np.ndarray]:
    """The columns that name each reading, for a table that runs through them `repeats` times."""
    labels = {"reading": np.tile(schema.per_reading([s.column for s in schema.sensors]), repeats)}
    if schema.times:
        times = np.round(1000 * np.array(schema.times), 9)
        labels["time_ms"] = np.tile(times, repeats * len(schema.sensors))
    return labels


def reading_units(schema: Schema) -> list[Unit]:
    """The unit of each reading."""
    return [sensor.unit for sensor in schema.sensors for _ in range(schema.samples)]


def peak_places(schema: Schema, readings: np.ndarray) -> np.ndarray:
    """For each sensor, where its largest value lies among one case's `readings`."""
    instants = np.nan_to_num(abs(schema.by_sensor(readings))).argmax(axis=-1)
    return schema.samples * np.arange(len(schema.sensors)) + instants


def is_quiet(schema: Schema, values: np.ndarray) -> np.ndarray:
    """Which of the (..., reading) `values` are too small beside their trace's to divide by."""
    sizes = abs(schema.by_sensor(values))
    return (sizes < _QUIET * sizes.max(axis=-1, keepdims=True)).reshape(values.shape)


def against_time(
    schema: Schema, draw: Callable[[Any, np.ndarray, int], object], caption: str
) -> Picture:
    """A panel for each of a few sensors, which `draw(panel, time_ms, sensor's place)` fills."""
    shown = evenly(len(schema.sensors), _MOST_PANELS)
    figure, axes = panels(len(shown), 3, 2.4)
    for panel, place in zip(axes, shown, strict=True):
        draw(panel, 1000 * np.array(schema.times), place)
        panel.set_title(plain(schema.sensors[place].column), size=10)
        panel.set_xlabel("time (ms)")
    axes[-1].legend(fontsize=7)
    return picture(figure, caption)
