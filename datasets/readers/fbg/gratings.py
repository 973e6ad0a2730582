"""Which of a log's peaks are gratings, and what they are called."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError
from ...model.notices import Code, Notices, Severity
from ..cells.headings import split_unit
from .logs import Log
from .tracking import Tracks, first_wavelengths, packed, track

NOISE_CHANNEL = Code("noise channel", Severity.CAUTION)
UNMATCHED_HEADER = Code("unmatched header", Severity.CAUTION)

# A heading for a place in the row, and one for a grating, which its design wavelength may follow.
SLOT = re.compile(r"(WL *\d+|wavelength.*)?", re.IGNORECASE)
BRAGGMETER_NAME = re.compile(r"CH\d+S\d+")
_DESIGN_WAVELENGTH = re.compile(r" *\((\d+(?:[.,]\d*)?) *;.*")
# Gratings on one fibre are further apart than this (nm), so nearer peaks are lobes of one.
_SPLIT_NM = 0.6
# On what may be two fibres, such peaks are lobes if one is missing in this share of the rows.
_FLICKER = 0.1
# Splitting moves a peak if the steps into and out of it are this many times the usual step.
_LOBE_STEPS = 5


@dataclass(frozen=True)
class Gratings:
    """Each grating's `wavelengths` (nm), and masks of the samples in which its peak is `split`.

    `spurious` marks the samples with peaks that belong to no grating.
    """

    wavelengths: dict[str, np.ndarray]
    split: dict[str, np.ndarray]
    spurious: np.ndarray


def find_gratings(log: Log, notices: Notices) -> Gratings:
    """Sort the peaks of every channel into gratings, and tell `notices` what is left out."""
    wavelengths, split, spurious = {}, {}, log.bad.copy()
    labels = [split_unit(_DESIGN_WAVELENGTH.sub("", name))[0] for name in log.headings]
    named = sum(not SLOT.fullmatch(label) for label in labels)
    for channel, written in log.peaks.items():
        peaks = packed(written)
        rest, tracks, splits = _follow(peaks, named, one_fibre=channel is not None)
        if not len(rest):
            if np.isfinite(peaks).any():
                where = "The log" if channel is None else f"Channel {channel}"
                notices.add(NOISE_CHANNEL, f"{where} has no steady peak, and is left out as noise.")
            continue
        if channel is None:
            names = _names(log.headings, labels, named, written, rest, notices)
        else:
            names = {index: f"CH{channel}_{index + 1}" for index in range(len(rest))}
        wavelengths |= {name: tracks.wavelengths[:, index] for index, name in names.items()}
        split |= {name: splits[:, index] for index, name in names.items()}
        spurious |= tracks.spurious > 0
    if not wavelengths:
        raise InputError(f"{log.source}: no grating is seen in most rows. Check the export.")
    return Gratings(wavelengths, split, spurious)


def _follow(
    peaks: np.ndarray, named: int, *, one_fibre: bool
) -> tuple[np.ndarray, Tracks, np.ndarray]:
    """Where the gratings start, their tracks, and where each is split, as (sample, grating)."""
    rest = first_wavelengths(peaks)
    near = np.abs(np.diff(rest)) < _SPLIT_NM
    flickers = not named and np.mean(np.isfinite(peaks).sum(axis=1) < len(rest)) > _FLICKER
    if near.any() and (one_fibre or flickers or 0 < named < len(rest)):
        return _follow_lobes(peaks, rest)
    if named and named != len(rest) and len(listed := first_wavelengths(peaks, named)) == named:
        rest = listed
    tracks = track(peaks, rest)
    return rest, tracks, _beside_a_lobe(peaks, tracks)


def _follow_lobes(peaks: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, Tracks, np.ndarray]:
    """The same where a peak is usually split. It is followed by the steadier lobe, or by both."""
    options = []
    for choose in (np.minimum, np.maximum, lambda one, other: (one + other) / 2):
        merged = _merged(rest[None], choose)[0]
        merged = merged[np.isfinite(merged)]
        options.append((merged, track(_merged(peaks, choose), merged)))
    merged, tracks = min(options, key=lambda each: np.nansum(np.diff(each[1].wavelengths.T) ** 2))
    lobes = [
        (np.abs(peaks - line[:, None]) < _SPLIT_NM).sum(axis=1) for line in tracks.wavelengths.T
    ]
    return merged, tracks, np.column_stack(lobes) > 1


def _merged(
    peaks: np.ndarray, choose: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Packed `peaks`, with one in the place of any lobes that stand side by side."""
    near, merged = np.abs(np.diff(peaks, axis=1)) < _SPLIT_NM, peaks.copy()
    for place, rows in reversed(list(enumerate(near.T))):
        merged[rows, place] = choose(merged[rows, place], merged[rows, place + 1])
        merged[rows, place + 1] = np.nan
    return packed(merged)


def _beside_a_lobe(peaks: np.ndarray, tracks: Tracks) -> np.ndarray:
    """Whether a left-over peak is close to each grating, or to where that was last seen."""
    split = np.zeros(tracks.wavelengths.shape, bool)
    if len(rows := np.flatnonzero(tracks.spurious)):
        lines, extra = pd.DataFrame(tracks.wavelengths).ffill().to_numpy()[rows], peaks[rows]
        for line in tracks.wavelengths[rows].T:
            extra[extra == line[:, None]] = np.nan
        for grating, line in enumerate(lines.T):
            split[rows, grating] = (np.abs(extra - line[:, None]) < _SPLIT_NM).any(axis=1)
    return split


def without_lobe_steps(line: np.ndarray, split: np.ndarray) -> np.ndarray:
    """A grating's wavelengths, blank in its rarer state if it steps as it splits and joins."""
    if not split.any():
        return line
    seen = np.isfinite(line)
    steps, changes = np.abs(np.diff(line[seen])), np.diff(split[seen])
    if not changes.any() or np.median(steps[changes]) <= _LOBE_STEPS * np.median(steps):
        return line
    return np.where(split == (split.mean() > 0.5), line, np.nan)


def _names(
    headings: Sequence[str],
    labels: Sequence[str],
    named: int,
    written: np.ndarray,
    rest: np.ndarray,
    notices: Notices,
) -> dict[int, str]:
    """Names for the gratings that start at `rest`, by their number. A stray peak has none."""
    labels = [label.replace(" ", "") for label in labels]
    names = dict(enumerate(labels[: len(rest)]))
    wanted = len(rest)
    if named and named != len(rest):
        names = _nearest(_expected(headings, written), labels, rest)
        wanted = min(named, len(rest))
        notices.add(
            UNMATCHED_HEADER,
            f"The header names {named} gratings, and the rows hold {len(rest)} steady peaks. "
            "Check the names against the wavelengths.",
        )
    if len(set(names.values()) - {""}) < wanted:
        return {index: f"FBG{index + 1}" for index in range(len(rest))}
    return names


def _expected(headings: Sequence[str], written: np.ndarray) -> np.ndarray:
    """Each heading's wavelength (nm): the one that it states, or else the first below it."""
    stated = [_DESIGN_WAVELENGTH.search(heading) for heading in headings]
    below = pd.DataFrame(written).bfill().to_numpy()[0]
    return np.array(
        [
            float(found[1].replace(",", ".")) if found else first
            for found, first in zip(stated, below, strict=False)
        ]
    )


def _nearest(expected: np.ndarray, labels: Sequence[str], rest: np.ndarray) -> dict[int, str]:
    """Each label given to a grating, the nearest pairs first."""
    distance = np.abs(rest[:, None] - expected)
    names = {}
    while np.isfinite(distance).any():
        grating, label = np.unravel_index(np.nanargmin(distance), distance.shape)
        names[int(grating)] = labels[int(label)]
        distance[grating] = distance[:, label] = np.nan
    return dict(sorted(names.items()))
