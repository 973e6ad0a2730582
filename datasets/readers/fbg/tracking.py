"""Following each grating through a log by its wavelength.

An interrogator lists the peaks that it sees, so a lost or a spurious one moves the others to
other columns. Real peaks keep their order, though, and stay near where they were.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# The furthest that a grating may move between samples (nm): half the way to its neighbour,
# within these limits. It gets a quarter of that if it was lost lately, or is out of its place.
_REACH = (1.0, 4.0)
# After this many rows, a lost grating is no longer expected and a returned one is trusted again.
_PATIENCE = 50
_JITTER = 0.02
# Among noise, a grating is a peak that stays this near (nm) for this many rows.
_STEADY_NM, _STEADY_ROWS = 0.05, 5
_JUDGED_ROWS, _CALM_QUANTILE = 500, 0.75


@dataclass(frozen=True)
class Tracks:
    """`wavelengths` (sample, grating) in nm, NaN in a gap, and the peaks per row left over."""

    wavelengths: np.ndarray
    spurious: np.ndarray


def packed(peaks: np.ndarray) -> np.ndarray:
    """`peaks` (sample, place in the row), with each row's blanks moved to its end."""
    blank = np.isnan(peaks)
    if not (blank[:, :-1] > blank[:, 1:]).any():
        return peaks
    return np.take_along_axis(peaks, np.argsort(blank, axis=1, kind="stable"), axis=1)


def first_wavelengths(peaks: np.ndarray, gratings: int | None = None) -> np.ndarray:
    """Where each grating starts (nm), given packed `peaks`. Noise has no grating.

    Unless given, the number of gratings is the usual number of peaks, at the start or overall.
    """
    counts = np.isfinite(peaks).sum(axis=1)
    if gratings is None or gratings not in counts:
        gratings = max(int(np.bincount(part).argmax()) for part in (counts[:10], counts))
    full = np.flatnonzero(counts == gratings)
    if len(peaks) < _STEADY_ROWS:
        return np.median(peaks[full, :gratings], axis=0)
    stride = max(len(full) // _JUDGED_ROWS, 1)
    moves = np.abs(peaks[full[1::stride], :gratings] - peaks[full[:-1:stride], :gratings])
    if len(moves) and (np.median(moves, axis=0) < _REACH[0]).all():
        return np.median(peaks[full[:_STEADY_ROWS], :gratings], axis=0)
    return _steady_peaks(peaks)


def _steady_peaks(peaks: np.ndarray) -> np.ndarray:
    """The peaks (nm) that stay put from row to row, among others that come and go."""
    rows = np.arange(len(peaks) - _STEADY_ROWS + 1)[:: max(len(peaks) // _JUDGED_ROWS, 1)]
    steady = np.isfinite(peaks[rows])
    for later in range(1, _STEADY_ROWS):
        distance = np.abs(peaks[rows, :, None] - peaks[rows + later, None, :])
        steady &= (distance < _STEADY_NM).any(axis=2)
    counts = steady.sum(axis=1)
    # A load moves real peaks too, so go by the calmer rows.
    first = np.argmax(counts == np.quantile(counts, _CALM_QUANTILE, method="lower"))
    return peaks[rows[first], steady[first]]


def track(peaks: np.ndarray, rest: np.ndarray | None = None) -> Tracks:
    """Sort `peaks` (sample, place in the row; NaN for none) into gratings that start at `rest`."""
    peaks = packed(peaks)
    counts = np.isfinite(peaks).sum(axis=1)
    rest = first_wavelengths(peaks) if rest is None else rest
    gratings = len(rest)
    found = np.full((len(peaks), gratings), np.nan)
    if gratings == 0:
        return Tracks(found, counts)
    reach = float(np.clip(np.abs(np.diff(rest)).min(initial=np.inf) / 2, *_REACH))

    # While the count holds and nothing jumps, every peak stays in its place.
    jumps = (np.abs(np.diff(peaks, axis=0)) > reach / 4).any(axis=1)
    breaks = np.append(np.flatnonzero(jumps | (np.diff(counts) != 0)) + 1, len(peaks))
    last, seen, missed = rest.copy(), np.zeros(gratings, int), np.full(gratings, -np.inf)
    row = 0
    while row < len(peaks):
        values, expected = peaks[row, : counts[row]], np.flatnonzero(row - seen <= _PATIENCE)
        allowed = np.where(row - missed > _PATIENCE, reach, reach / 4)
        # A grating that was lost under load comes back either there or at rest.
        homes = np.where(seen < row - 1, rest, last)
        distance = np.minimum(np.abs(values - last[:, None]), np.abs(values - homes[:, None]))
        owners, places = expected, np.arange(len(values))
        if len(owners) != len(values) or (distance[owners, places] > allowed[owners]).any():
            owners, places = _align(distance, reach)
            in_place = (owners == places) & (owners == np.arange(len(owners)))
            wide = in_place & (len(values) <= gratings)
            near = distance[owners, places] <= np.where(wide, allowed[owners], reach / 4)
            owners, places = owners[near], places[near]
        settled = len(owners) in (gratings, len(values))
        end = breaks[np.searchsorted(breaks, row, side="right")] if settled else row + 1
        found[row:end, owners] = peaks[row:end, places]
        missed[np.isnan(found[row])] = end - 1
        last[owners], seen[owners], row = found[end - 1, owners], end - 1, int(end)
    return Tracks(found, counts - np.isfinite(found).sum(axis=1))


def _align(distance: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Gratings and peaks paired in order: as many as can be, as near as can be, none in doubt.

    `distance` is (grating, peak). This is the longest common subsequence of the two lists.
    """
    # Mostly no peak is near two gratings and no grating near two peaks, so there is no choice.
    owners, places = np.nonzero(distance <= reach)
    in_order = (np.diff(owners) > 0).all() and (np.diff(places) > 0).all()
    if in_order and (2 * distance[owners, places] + _JITTER <= reach).all():
        return owners, places
    gain = np.where(distance <= reach, 2 - distance / reach, -np.inf)
    best = np.zeros((gain.shape[0] + 1, gain.shape[1] + 1))
    for grating, gains in enumerate(gain):
        above = best[grating]
        best[grating + 1, 1:] = np.maximum.accumulate(np.maximum(above[1:], above[:-1] + gains))
    pairs, (grating, peak) = [], gain.shape
    while grating and peak:
        if best[grating, peak] == best[grating - 1, peak]:
            grating -= 1
        elif best[grating, peak] == best[grating, peak - 1]:
            peak -= 1
        else:
            grating, peak = grating - 1, peak - 1
            pairs.insert(0, (grating, peak))
    owners, places = np.array(_unrivalled(pairs, distance, reach / 4), int).reshape(-1, 2).T
    return owners, places


def _unrivalled(
    pairs: Sequence[tuple[int, int]], distance: np.ndarray, reach: float
) -> list[tuple[int, int]]:
    """The pairs for which no free peak or grating, in the same order, would do nearly as well."""
    fences = [(-1, -1), *pairs, distance.shape]
    sure = []
    for before, (grating, peak), after in zip(fences, pairs, fences[2:], strict=False):
        limit = 2 * distance[grating, peak] + _JITTER
        peaks = distance[grating, before[1] + 1 : after[1]] <= limit
        gratings = distance[before[0] + 1 : after[0], peak] <= max(limit, reach)
        if peaks.sum() == gratings.sum() == 1:
            sure.append((grating, peak))
    return sure
