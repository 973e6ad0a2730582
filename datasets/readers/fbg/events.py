"""The load events of a log, as a survey with a row for each."""

import numpy as np
import pandas as pd

from ...errors import InputError, option
from ...model.notices import Code, Notices, Severity
from ...model.places import Places
from ...model.sensors import Sensor
from ...model.survey import Survey
from ..cells.times import to_times
from ..options import ReadOptions
from .detection import Event, Kind, detect
from .levels import median, noise
from .logs import (
    HOPPING_PEAK,
    INTERROGATOR_ERROR,
    MICROSTRAIN,
    SPLIT_PEAK,
    STRAIN_DECIMALS,
    StrainLog,
    list_periods,
    runs,
)

GAP_AT_PEAK = Code(
    "gap at the peak",
    Severity.FLAG,
    "The gauge was lost at the event's peak, so it has no reading.",
)
MISSING_SAMPLES = Code(
    "missing samples", Severity.FLAG, "The log skips part of the event, and perhaps its peak."
)
LASTING_CHANGE = Code(
    "lasting change", Severity.FLAG, "The strains do not return to rest, so this may not be a load."
)
EVENTS_FOUND = Code("events found", Severity.NOTE)
POSSIBLE_LOADS = Code("possible loads", Severity.CAUTION)

# By default an event starts at ten times a gauge's noise, and at no less than 5 µε.
_NOISES, _LEAST_THRESHOLD = 10, 5.0
# The top of an event is within this many noises of its peak, and within this share of it.
_TOP_NOISES, _TOP_SHARE = 4, 0.25
# A top of this many samples is a held load, which a shorter gap beside it does not spoil.
_HELD_TOP = 5
# Samples are missing where the clock moves on by this many steps, and this share of the event.
_SKIPPED_STEPS, _SKIPPED_SHARE = 5, 0.25
# Faulty samples can move the level at rest if they are this share of it.
_SPOILT_REST = 1 / 3


def load_events(log: StrainLog, options: ReadOptions) -> Survey:
    """A row for each load event: every gauge's change from rest, at the instant of the peak."""
    if not log.gauges:
        raise InputError(
            f"{log.source}: its only grating is the {option('temperature_gauge')}. Leave that out."
        )
    strains, time = log.microstrain, log.time
    if log.unusable.any():
        strains = np.where(log.unusable[:, None], np.nan, strains)
    scatter = noise(strains)
    if options.event_threshold:
        threshold = np.full(len(log.gauges), 1e6 * options.event_threshold)
    else:
        threshold = np.maximum(_NOISES * scatter, _LEAST_THRESHOLD)
    steps = np.diff(time)
    step = float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0
    found = detect(strains, threshold, time, step)
    events = [event for event in found if event.kind in (Kind.LOAD, Kind.LASTING)]
    notices = log.notices.of(Severity.NOTE, Severity.CAUTION)
    notices += _possible_loads(found, strains, time)
    if not events:
        advice = (
            f"{log.source}: no load event was found, for no gauge changes from rest by "
            f"{threshold.min():.3g} µε or more. Lower {option('event_threshold')}, or see every "
            f"sample with `read_samples` or the read command's {option('histories')}."
        )
        raise InputError(" ".join([advice, *notices.sentences(Severity.CAUTION)]))
    measured = [_measure(event, strains, scatter.max()) for event in events]
    peaks = np.array([peak for peak, _ in measured])
    changes = np.round([change for _, change in measured], STRAIN_DECIMALS)

    labels = pd.DataFrame(log.labels(peaks))
    labels.insert(int(log.files is not None), "event", np.arange(1, len(events) + 1))
    notices.add(
        EVENTS_FOUND,
        f"Load events in {len(time):,} samples: {len(events):,}, each a change of at least "
        f"{threshold.min():.3g} µε. Strains are measured from the rest before each.",
    )
    notices += _flags(events, log, changes, step)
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


def _possible_loads(found: list[Event], strains: np.ndarray, time: np.ndarray) -> Notices:
    """A word on every period in which a load may have passed without getting a row."""

    def periods(kind: Kind) -> list[tuple[int, int]]:
        return [(event.start, event.end) for event in found if event.kind is kind]

    notices = Notices()
    for listed, words in (
        (
            runs(np.isfinite(strains).sum(axis=1) == 0),
            "No gauge can be read, so a load may be missed",
        ),
        (periods(Kind.UNDER_WAY), "The log starts under a load, which is not measured"),
        (periods(Kind.TAIL), "Small swings are taken for the tail of a larger event"),
    ):
        if len(listed):
            notices.add(POSSIBLE_LOADS, f"{words}: {list_periods(time, listed)}.")
    return notices


def _flags(events: list[Event], log: StrainLog, changes: np.ndarray, step: float) -> Notices:
    flags = Notices()
    for gauge, gaps in zip(log.gauges, np.isnan(changes).T, strict=True):
        flags.add(GAP_AT_PEAK, f"{gauge} has a gap at the peak", subject=gauge, rows=gaps)
    lasting = np.array([event.kind is Kind.LASTING for event in events])
    words = "the strains do not return to rest, so this may not be a load"
    flags.add(LASTING_CHANGE, words, rows=lasting)
    skips = np.array([_skips(log.time[event.with_edges], step) for event in events])
    flags.add(MISSING_SAMPLES, "samples are missing during the event", rows=skips & ~lasting)
    for fault in log.notices.of(INTERROGATOR_ERROR, HOPPING_PEAK, SPLIT_PEAK):
        faulty = Notices([fault]).mask(len(log.time))
        # Samples that were left out cannot have moved the rest.
        counted = faulty & ~log.unusable
        spoilt = [
            faulty[event.with_edges].any() or counted[event.before].mean() > _SPOILT_REST
            for event in events
        ]
        flags.add(fault.code, fault.words, subject=fault.subject, rows=np.array(spoilt))
    return flags


def _skips(time: np.ndarray, step: float) -> bool:
    longest = np.diff(time).max(initial=0)
    return bool(longest > max(_SKIPPED_STEPS * step, _SKIPPED_SHARE * np.ptp(time)))


def _measure(event: Event, strains: np.ndarray, scatter: float) -> tuple[int, np.ndarray]:
    """The sample at which an event peaks, and each gauge's change of strain there."""
    change = strains[event.start : event.end] - median(strains[event.before])
    seen = change
    if np.isnan(change).any():
        seen = np.nan_to_num(np.column_stack([_bridged(line) for line in change.T]))
    peak = int(np.linalg.norm(seen, axis=1).argmax())
    size = np.linalg.norm(seen[peak])
    # The highest sample of a held load is the noisiest one, so use all within noise of it.
    margin = min(_TOP_NOISES * scatter, _TOP_SHARE * size)
    top = np.flatnonzero(seen @ seen[peak] >= size * (size - margin) * (1 - 1e-12))
    hidden = _hidden(strains, event.start + peak, event.start + top)
    return event.start + peak, np.where(hidden, np.nan, median(change[top]))


def _bridged(line: np.ndarray) -> np.ndarray:
    """One gauge's readings, with straight lines across the gaps between them."""
    seen = np.flatnonzero(np.isfinite(line))
    if not len(seen):
        return line
    return np.interp(np.arange(len(line)), seen, line[seen], left=np.nan, right=np.nan)


def _hidden(strains: np.ndarray, peak: int, top: np.ndarray) -> np.ndarray:
    """Whether each gauge vanishes next to its highest reading, and may have gone higher unseen."""
    if len(top) < _HELD_TOP:
        return np.isnan(strains[max(peak - 1, 0) : peak + 2]).sum(axis=0) > 0
    # A rounded top is about as long as a gap that could hide a higher one.
    around = np.isnan(strains[max(top[0] - len(top), 0) : top[-1] + 1 + len(top)])
    return 2 * around.sum(axis=0) > len(top)
