"""Load events in a strain series: where the gauges leave their rest and come back to it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, option
from ...model.notices import Code, Notices, Severity
from ...model.places import Places
from ...model.sensors import Sensor
from ...model.survey import Survey
from ..cells.times import to_times
from ..options import ReadOptions
from .logs import MICROSTRAIN, STRAIN_DECIMALS, StrainLog

GAP_AT_PEAK = Code(
    "gap at the peak",
    Severity.FLAG,
    "The gauge was lost at the event's peak, so it has no reading.",
)
LASTING_CHANGE = Code(
    "lasting change", Severity.FLAG, "The strains do not return to rest, so this may not be a load."
)
EVENTS_FOUND = Code("events found", Severity.NOTE)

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
# However slow the log, the hold and the rest have this many samples, and the first rest this many.
_FEWEST_HELD, _FEWEST_AT_REST, _FIRST_REST = 3, 20, 10
# A lasting change has settled once it is steady for this many holds.
_STEADY_HOLDS = 10
# The top of an event is within this many noises of its peak, and within this share of it.
_TOP_NOISES, _TOP_SHARE = 4, 0.25
# A top of this many samples is a held load, which a gap beside its peak does not spoil.
_HELD_TOP = 5
# The standard deviation of normal noise, over its median absolute deviation.
_SD_PER_MAD = 1.4826


@dataclass(frozen=True)
class _Event:
    """Samples `start` to `end` are loaded, and `before` are those at rest just earlier."""

    before: slice
    start: int
    end: int
    returned: bool


def load_events(log: StrainLog, options: ReadOptions) -> Survey:
    """A row for each load event: every gauge's change from rest, at the instant of the peak."""
    strains, time = log.microstrain, log.rounded_time
    if options.event_threshold:
        threshold = np.full(len(log.gauges), 1e6 * options.event_threshold)
    else:
        threshold = np.maximum(_NOISES * _noise(strains), _LEAST_THRESHOLD)
    step = np.median(np.diff(time)) if len(time) > 1 else 0
    events = list(_find(strains, threshold, 1 / step if step > 0 else 1.0))
    if not events:
        raise InputError(
            f"{log.source}: no load event was found, for no gauge changes by "
            f"{threshold.min():.3g} µε or more. Lower {option('event_threshold')}, or see every "
            f"sample with `read_samples` or the read command's {option('histories')}."
        )
    measured = [_measure(event, strains) for event in events]
    peaks = [peak for peak, _ in measured]
    changes = np.round([change for _, change in measured], STRAIN_DECIMALS)

    labels = pd.DataFrame({"event": np.arange(1, len(events) + 1), "time_s": time[peaks]})
    if log.stamps:
        labels["time"] = [log.stamps[peak] for peak in peaks]
    notices = log.notices.of(Severity.NOTE, Severity.CAUTION)
    notices.add(
        EVENTS_FOUND,
        f"Load events in {len(time):,} samples: {len(events):,}, each a change of at least "
        f"{threshold.min():.3g} µε. Strains are measured from the rest before each.",
    )
    notices += _flags(events, log.gauges, changes)
    return Survey(
        source=log.source,
        format=log.format,
        places=Places(len(events)),
        sensors=tuple(Sensor(gauge, MICROSTRAIN) for gauge in log.gauges),
        readings=MICROSTRAIN.to_si(changes),
        recorded={},
        carried=labels,
        times=to_times(labels["time"]) if log.stamps else None,
        notices=notices,
        order=tuple(labels.columns),
    )


def _flags(events: list[_Event], gauges: tuple[str, ...], changes: np.ndarray) -> Notices:
    flags = Notices()
    for gauge, gaps in zip(gauges, np.isnan(changes).T, strict=True):
        flags.add(GAP_AT_PEAK, f"{gauge} has a gap at the peak", subject=gauge, rows=gaps)
    lasting = np.array([not event.returned for event in events])
    words = "the strains do not return to rest, so this may not be a load"
    flags.add(LASTING_CHANGE, words, rows=lasting)
    return flags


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
    return np.nan_to_num(_SD_PER_MAD * _median(np.abs(np.diff(strains, 2, axis=0))) / np.sqrt(6))


def _find(strains: np.ndarray, threshold: np.ndarray, rate: float) -> Iterator[_Event]:
    hold = max(_FEWEST_HELD, round(_HOLD_SECONDS * rate))
    block = max(_FEWEST_AT_REST, round(_REST_SECONDS * rate))
    scaled, quiet, position, trigger = strains / threshold, 0, 0, 1.0
    rest = _median(scaled[:_FIRST_REST])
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
        end = start + (length or _until_steady(scaled[loaded], _STEADY_HOLDS * hold))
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
    margin = min(_TOP_NOISES * _noise(strains[event.before]).max(), _TOP_SHARE * size)
    top = seen @ seen[peak] >= size * (size - margin) * (1 - 1e-12)
    # A gauge that vanishes next to its highest reading may have gone higher unseen.
    beside = np.isnan(change[max(peak - 1, 0) : peak + 2]).any(axis=0) & (top.sum() < _HELD_TOP)
    return event.start + peak, np.where(beside, np.nan, _median(change[top]))
