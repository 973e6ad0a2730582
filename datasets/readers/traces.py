"""Time histories: their peaks and pulse duration, and the long table that holds them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.survey import History, Measurements
from .cells.frames import to_numbers
from .names import Layout
from .options import ReadOptions
from .records import Record

# Heavydyn's pulse time is the time spent above 5% of the peak load, as its own traces show.
# A sin²(πt/T) pulse spends this share of T there.
PULSE_TIME_SHARE = 1 - 2 * np.arcsin(np.sqrt(0.05)) / np.pi
PULSE_TIME_NOTE = (
    "The recorded pulse time is taken as the time above 5% of the peak load, so the duration of "
    f"the whole pulse is {1 / PULSE_TIME_SHARE:.3f} times as long."
)
_FEWEST_SAMPLES = 10


@dataclass(frozen=True)
class Trace:
    """A drop that starts on `line`. `samples` is (sample, time + load + sensors), or a fault."""

    line: int
    values: dict[str, Any]
    samples: np.ndarray | str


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


def peak_record(traces: Sequence[Trace], names: list[str], source: str, kind: str) -> Record:
    """A row of peaks for each trace. `names` are those of the load and then of the sensors."""
    rows, histories = [], []
    for trace in traces:
        samples, problem = trace.samples, _fault(trace.samples, len(names))
        if problem or isinstance(samples, str):
            rows.append(trace.values | {"problem": f"line {trace.line}: {problem}"})
            histories.append(None)
            continue
        history = History(samples[:, 0], samples[:, 1], samples[:, 2:].T)
        row = trace.values | dict(zip(names, samples[:, 1:].max(axis=0), strict=True))
        row["pulse duration (s)"] = duration = pulse_duration(history.time, history.load)
        gaps = np.isnan(history.deflection)
        if np.isnan(duration):
            row["problem"] = f"line {trace.line}: the load trace is flat or cut off"
            row |= dict.fromkeys(names, np.nan)
        elif (gaps.any(axis=1) & ~gaps.all(axis=1)).any():
            row["problem"] = f"line {trace.line}: a sensor's trace has unreadable samples"
        rows.append(row)
        histories.append(history)
    table = pd.DataFrame(rows, index=pd.Index([trace.line for trace in traces], name="line"))
    if not any(histories):
        raise InputError(f"{source}, {table['problem'].iloc[0]}. Export or copy the file again.")
    table = table[[*(name for name in table if name not in names), *names]]
    return Record(table, source, kind, traces=tuple(histories))


def _fault(samples: np.ndarray | str, channels: int) -> str | None:
    if isinstance(samples, str):
        return samples
    if samples.shape[1] != 1 + channels:
        return f"the trace has {samples.shape[1] - 2} sensors, not {channels - 1}"
    if len(samples) < _FEWEST_SAMPLES:
        return f"the trace has only {len(samples)} samples"
    if np.isnan(samples[:, :2]).any():
        return "the trace has a missing or unreadable time or load"
    return None


def holds_traces(table: pd.DataFrame, layout: Layout) -> bool:
    """Whether rows are instants and not drops: time runs on, and the load falls to nothing."""
    if not (layout.sensors and {"time", "load"} <= layout.roles.keys()):
        return False
    clock = layout.roles["time"]
    time, load = (to_numbers(table[column.name])[0] for column in (clock, layout.roles["load"]))
    time, load = time[np.isfinite(time)], np.abs(load[np.isfinite(load)])
    if min(len(time), len(load)) < _FEWEST_SAMPLES or (np.diff(time) > 0).mean() < 0.8:
        return False
    in_milliseconds = clock.unit is not None and clock.unit.size < 1
    return in_milliseconds or bool(np.mean(load <= 0.05 * load.max()) > 0.05)


def trace_record(record: Record, layout: Layout, options: ReadOptions) -> Record:
    """The drops in a long table. A new one starts wherever time goes back, or a label changes."""
    table, clock = record.table, layout.roles["time"]
    unit = options.unit("time_unit") or clock.unit
    if unit is None and options.histories:
        raise InputError(
            f"{record.source}: column {clock.name} has no unit. Give --time-unit s or ms."
        )
    names = [layout.roles["load"].name, *(sensor.name for sensor in layout.sensors)]
    samples = np.column_stack([to_numbers(table[name])[0] for name in [clock.name, *names]])
    samples[:, 0] *= unit.size if unit else 1
    for channels in (samples[:, 1:2], samples[:, 2:]):
        # Some machines count downward as negative. The sample of greatest load tells.
        loaded = np.nan_to_num(np.abs(samples[:, 1])).argmax()
        channels *= -1 if np.nansum(np.sign(channels[loaded])) < 0 else 1
    time = pd.Series(samples[:, 0]).ffill().to_numpy()
    breaks = np.diff(time) < 0
    for role in layout.roles.keys() & {"station", "drop"}:
        labels = table[layout.roles[role].name].ffill().factorize()[0]
        breaks |= np.diff(labels) != 0
    starts = [0, *(np.flatnonzero(breaks) + 1)]
    firsts = table.drop(columns=[clock.name, *names]).iloc[starts]
    traces = [
        Trace(line, dict(zip(firsts.columns, values, strict=True)), block)
        for (line, *values), block in zip(
            firsts.itertuples(), np.split(samples, starts[1:]), strict=True
        )
    ]
    found = peak_record(traces, names, record.source, "table of time histories")
    # A duration that the table states is better than one measured from its samples.
    if unit is None or "duration" in layout.roles:
        del found.table["pulse duration (s)"]
    return found


def long_form(drops: Measurements) -> Measurements:
    """The traces with a row for each sample, which `read_measurements` reads back.

    A drop without a trace keeps one row, with its problem.
    """
    table, sensors = drops.table, list(drops.offsets)
    blank = History(np.zeros(1), np.full(1, np.nan), np.full((len(sensors), 1), np.nan))
    histories = [history or blank for history in drops.histories]
    labels = table.drop(columns=["load_kn", "duration_ms", *sensors], errors="ignore")
    labels = labels.drop(columns=[name for name in labels if name.startswith("unplaced")])
    long = labels.iloc[np.repeat(table.index, [len(history.time) for history in histories])]
    deflection = np.hstack([history.deflection for history in histories])
    long = long.reset_index(drop=True).assign(
        time_ms=np.round(1e3 * np.concatenate([history.time for history in histories]), 9),
        load_kn=np.round(1e-3 * np.concatenate([history.load for history in histories]), 6),
        **dict(zip(sensors, np.round(1e6 * deflection, 6), strict=True)),
    )
    return replace(drops, table=long, histories=())
