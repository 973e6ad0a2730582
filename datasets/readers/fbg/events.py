"""Load events in a strain series: where the gauges leave their rest and come back to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.survey import Measurements
from ..options import ReadOptions

# By default an event starts at ten times a gauge's noise, and at no less than 5 µε.
_NOISES, _LEAST_THRESHOLD = 10, 5.0
# It is over once the strains have stayed under a quarter of their peak for half a second.
_RETURN, _HOLD_SECONDS = 0.25, 0.5
# The tail of an event can fake a small one, so the next must reach this share of its peak.
_AFTERMATH = 0.1
# The level at rest is renewed this often, so that temperature drift is not taken for a load.
_REST_SECONDS = 60.0
# A load that has not come off after this long is a lasting change.
_LONGEST_SECONDS = 3600.0


@dataclass(frozen=True)
class _Event:
    """Samples `start` to `end` are loaded, and `before` are those at rest just earlier."""

    before: slice
    start: int
    end: int
    returned: bool


def load_events(series: Measurements, options: ReadOptions) -> Measurements:
    """A row for each load event: every gauge's change from rest, at the instant of the peak."""
    table = series.table
    gauges = [name for name in table if name.endswith("_ue")]
    time, strains = table["time_s"].to_numpy(), table[gauges].to_numpy(float)
    if options.event_threshold:
        threshold = np.full(len(gauges), 1e6 * options.event_threshold)
    else:
        threshold = np.maximum(_NOISES * _noise(strains), _LEAST_THRESHOLD)
    step = np.median(np.diff(time)) if len(time) > 1 else 0
    rows = []
    for event in _find(strains, threshold, 1 / step if step > 0 else 1.0):
        peak, values = _measure(event, strains)
        problems = [
            f"{gauges[i][:-3]} has a gap at the peak" for i in np.flatnonzero(np.isnan(values))
        ]
        if not event.returned:
            problems.append("the strains do not return to rest, so this may not be a load")
        stamp = {"time": table["time"].iloc[peak]} if "time" in table else {}
        readings = dict(zip(gauges, np.round(values, 3), strict=True))
        rows.append({"time_s": time[peak]} | stamp | readings | {"problem": "; ".join(problems)})
    if not rows:
        raise InputError(
            f"{series.source}: no load event was found, for no gauge changes by "
            f"{threshold.min():.3g} µε or more. Lower --event-threshold, or see every sample with "
            "pavinv read --history."
        )
    events = pd.DataFrame(rows)
    events.insert(0, "event", events.index + 1)
    events = events if any(events["problem"]) else events.drop(columns="problem")
    note = (
        f"Load events in {len(table):,} samples: {len(events):,}, each a change of at least "
        f"{threshold.min():.3g} µε. Strains are measured from the rest before each."
    )
    return replace(series, table=events, notes=(*series.notes, note))


def _median(strains: np.ndarray) -> np.ndarray:
    """Each gauge's median outside its gaps, or NaN."""
    ordered = np.sort(strains, axis=0)  # gaps sort last
    count, gauges = np.isfinite(ordered).sum(axis=0), np.arange(strains.shape[1])
    return (ordered[(count - 1) // 2, gauges] + ordered[count // 2, gauges]) / 2


def _level(change: np.ndarray) -> np.ndarray:
    """The largest change of any gauge, at each sample. NaN only where every gauge has a gap."""
    return np.fmax.reduce(np.abs(change), axis=1)


def _noise(strains: np.ndarray) -> np.ndarray:
    """Each gauge's standard deviation, from second differences, which a slow load leaves alone."""
    if len(strains) < 3:
        return np.zeros(strains.shape[1])
    return np.nan_to_num(1.4826 * _median(np.abs(np.diff(strains, 2, axis=0))) / np.sqrt(6))


def _find(strains: np.ndarray, threshold: np.ndarray, rate: float) -> Iterator[_Event]:
    hold = max(3, round(_HOLD_SECONDS * rate))
    block = max(20, round(_REST_SECONDS * rate))
    scaled, quiet, position, trigger = strains / threshold, 0, 0, 1.0
    rest = _median(scaled[:10])
    while position < len(scaled):
        onset = _until_load(scaled[position : position + block], rest, trigger, hold)
        if onset is None:
            rest = _median(scaled[position : position + block][-block // 2 :])
            position, trigger = position + block, 1.0
            continue
        start = position + onset
        before = slice(max(quiet, start - block), max(start, quiet + 1))
        rest = _median(scaled[before])
        loaded = slice(start, start + max(block, round(_LONGEST_SECONDS * rate)))
        length = _until_return(strains[loaded], rest * threshold, hold)
        end = start + (length or _until_steady(scaled[loaded], 10 * hold))
        yield _Event(before, start, end, returned=length is not None)
        trigger = np.fmax.reduce(_AFTERMATH * _level(scaled[start:end] - rest), initial=1.0)
        if length is None:
            rest = _median(scaled[end - 1 : end + hold])
        quiet = position = end


def _spans(first: int, total: int) -> Iterator[int]:
    """Lengths that double up to `total`, so that a search looks little further than it must."""
    while first < total:
        yield first
        first *= 2
    yield total


def _until_load(scaled: np.ndarray, rest: np.ndarray, trigger: float, hold: int) -> int | None:
    """How many samples pass before the strains rise by `trigger`, above any tail dying away."""
    for span in _spans(4 * hold, len(scaled)):
        level = _level(scaled[:span] - rest)
        if len(rising := np.flatnonzero(level - np.fmin.accumulate(level) > trigger)):
            return int(rising[0])
    return None


def _until_return(strains: np.ndarray, rest: np.ndarray, hold: int) -> int | None:
    """How many samples pass before the load is off, if it ever is."""
    for span in _spans(4 * hold, len(strains)):
        level = _level(strains[:span] - rest)
        low = level < _RETURN * np.fmax.accumulate(level)
        # At the end of the log, the last sample stands for those that would have followed.
        beyond = np.full(hold if span == len(strains) else 0, low[-1])
        runs = np.cumsum(np.concatenate([[0], low, beyond]))
        if len(calm := np.flatnonzero(runs[hold:] - runs[:-hold] == hold)):
            return int(calm[0])
    return None


def _until_steady(scaled: np.ndarray, span: int) -> int:
    """How many samples pass before the strains have settled at a new level."""
    for start in range(0, len(scaled), span):
        window = scaled[start : start + span]
        if not (np.fmax.reduce(window) - np.fmin.reduce(window) > 1).any():
            return min(start + span // 2, len(scaled))
    return len(scaled)


def _measure(event: _Event, strains: np.ndarray) -> tuple[int, np.ndarray]:
    """The sample at which an event peaks, and each gauge's change of strain there."""
    change = strains[event.start : event.end] - _median(strains[event.before])
    seen = change
    if np.isnan(change).any():
        seen = pd.DataFrame(change).interpolate(limit_area="inside").fillna(0).to_numpy()
    peak = int(np.linalg.norm(seen, axis=1).argmax())
    size = np.linalg.norm(seen[peak])
    # The highest sample of a held load is the noisiest one, so use all within noise of it.
    margin = min(4 * _noise(strains[event.before]).max(), size / 4)
    top = seen @ seen[peak] >= size * (size - margin) * (1 - 1e-12)
    # A gauge that vanishes next to its highest reading may have gone higher unseen.
    beside = np.isnan(change[max(peak - 1, 0) : peak + 2]).any(axis=0) & (top.sum() < 5)
    return event.start + peak, np.where(beside, np.nan, _median(change[top]))
