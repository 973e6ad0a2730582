"""Time histories: their peaks and pulse duration, and the long table that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.notices import Code, Notice, Notices, Severity
from ..model.quantities import DURATION, FORCE
from ..model.survey import History, Measurements, Survey
from ..model.units import unit
from .channels import Channel, Role, warn_of_last_row
from .settling.basins import UNPLACED_SENSOR

INCOMPLETE_TRACE = Code(
    "incomplete trace", Severity.FLAG, "The drop's trace is flat or cut off, so it has no peaks."
)
DAMAGED_TRACE = Code(
    "damaged trace", Severity.FLAG, "Part of the drop's trace is missing or cannot be read."
)
FEWEST_SAMPLES = 10


@dataclass(frozen=True)
class Peaks:
    """What the traces of some drops come to, in their own units. NaN marks what is not known.

    `values` is (drop, load + sensors). `duration` (s) and `histories` have an entry for each drop.
    """

    values: np.ndarray
    duration: np.ndarray
    histories: tuple[History | None, ...]
    notices: Notices

    def duration_channel(self, lines: pd.Index) -> Channel:
        """The durations as a channel, for drops that start on `lines`."""
        return Channel(
            role=Role.DURATION,
            values=pd.Series(self.duration, lines),
            unit=unit("s"),
            origin="the width of the load trace",
            name="pulse duration (s)",
            stem="pulse duration",
        )


def pulse_duration(time: np.ndarray, load: np.ndarray) -> float:
    """The T of the sin²(πt/T) pulse that is as wide at half height. NaN if a flank is missing."""
    peak = int(load.argmax())
    half = load[peak] / 2
    low = np.flatnonzero(load < half)
    before, after = low[low < peak], low[low > peak]
    if half <= 0 or not len(before) or not len(after):
        return np.nan
    flanks = [before[-1], before[-1] + 1], [after[0], after[0] - 1]
    rise, fall = (np.interp(half, load[pair], time[pair]) for pair in flanks)
    return float(2 * (fall - rise))


def find_peaks(
    traces: Sequence[np.ndarray | Notice], lines: Sequence[int], sensors: int, source: str
) -> Peaks:
    """The peaks of drops that start on `lines` of `source`.

    A trace is (sample, time + load + sensors), or else the notice of why it could not be read.
    """
    values, duration = np.full((len(traces), 1 + sensors), np.nan), np.full(len(traces), np.nan)
    histories: list[History | None] = [None] * len(traces)
    notices = Notices()
    for row, (samples, line) in enumerate(zip(traces, lines, strict=True)):
        if isinstance(samples, Notice):
            fault = samples
        elif (fault := _unusable(samples, sensors)) is None:
            histories[row] = history = History(samples[:, 0], samples[:, 1], samples[:, 2:].T)
            duration[row] = pulse_duration(history.time, history.load)
            if np.isnan(duration[row]):
                fault = Notice(INCOMPLETE_TRACE, "the load trace is flat or cut off")
            else:
                values[row], fault = samples[:, 1:].max(axis=0), _gaps(history)
        if fault:
            notices.add(fault.code, f"line {line}: {fault}", rows=np.array([row]))
    if not any(histories):
        raise InputError(f"{source}, {notices[0]}. Export or copy the file again.")
    if notices.of(INCOMPLETE_TRACE).mask(len(traces))[-1]:
        warn_of_last_row(notices, source)
    return Peaks(values, duration, tuple(histories), notices)


def _unusable(samples: np.ndarray, sensors: int) -> Notice | None:
    if samples.shape[1] != 2 + sensors:
        return Notice(DAMAGED_TRACE, f"the trace has {samples.shape[1] - 2} sensors, not {sensors}")
    if len(samples) < FEWEST_SAMPLES:
        return Notice(DAMAGED_TRACE, f"the trace has only {len(samples)} samples")
    if np.isnan(samples[:, :2]).any():
        return Notice(DAMAGED_TRACE, "the trace has a missing or unreadable time or load")
    return None


def _gaps(history: History) -> Notice | None:
    """A sensor that is blank throughout is simply not there, but one with gaps is damaged."""
    gaps = np.isnan(history.deflection)
    if (gaps.any(axis=1) & ~gaps.all(axis=1)).any():
        return Notice(DAMAGED_TRACE, "a sensor's trace has unreadable samples")
    return None


def long_form(drops: Survey) -> Measurements:
    """The traces with a row for each sample, which `read_measurements` reads back.

    A drop without a trace keeps one row, with its problem.
    """
    geophones = [sensor.column for sensor in drops.geophones]
    blank = History(np.zeros(1), np.full(1, np.nan), np.full((len(geophones), 1), np.nan))
    histories = [history or blank for history in drops.histories]
    drop_of_sample = np.repeat(np.arange(len(drops)), [len(each.time) for each in histories])

    unplaced = [notice.subject for notice in drops.notices.of(UNPLACED_SENSOR)]
    peaks = [FORCE.column, DURATION.column, *geophones, *unplaced]
    labels = drops.table.drop(columns=peaks, errors="ignore").iloc[drop_of_sample]
    deflection = np.hstack([history.deflection for history in histories])
    table = labels.reset_index(drop=True).assign(
        time_ms=np.round(1e3 * np.concatenate([history.time for history in histories]), 9),
        load_kn=np.round(1e-3 * np.concatenate([history.load for history in histories]), 6),
        **dict(zip(geophones, np.round(1e6 * deflection, 6), strict=True)),
    )
    notices = Notices(
        each if each.rows is None else replace(each, rows=np.isin(drop_of_sample, each.rows))
        for each in drops.notices
    )
    return Measurements(table, drops.source, drops.format, notices)
