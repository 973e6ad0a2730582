"""Peaks that hop: the interrogator takes a side lobe for a while, and then the main one again.

A hop is instant, and moves one grating. A load takes several samples, or moves others with it.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ...model.notices import Code, Notices, Severity
from .levels import noise
from .logs import HOPPING_PEAK, flag_samples, list_periods, runs

HOPS_LEFT_OUT = Code("hops left out", Severity.CAUTION)

# A lone jump of this size (nm) may be a hop, and one of this size is, if it is later undone.
_POSSIBLE_HOP, _CERTAIN_HOP = 0.15, 0.3
# The steps on either side of a jump are under this share of it: less for a small one, which could
# as well be an impact. Its return may leave the larger share over.
_SMALL_SHARE, _TINY_SHARE = 0.25, 0.05
# It may span this many rows, since the peak can be lost as it changes lobe.
_JUMP_ROWS = 3
# Another grating jumps along if its step is this many noises, and this much (nm), over twice
# those on either side.
_WITNESS_NOISES, _WITNESS_NM = 5, 0.002
# The others are calm if they move by under this share of the jump, in this many samples around it.
_CALM_SHARE, _CALM_SAMPLES = 0.1, 2


def without_hops(
    wavelengths: Mapping[str, np.ndarray],
    unstrained: str | None,
    time: np.ndarray,
    notices: Notices,
) -> dict[str, np.ndarray]:
    """`wavelengths` (nm), blank during hops. Those, and jumps that may be hops, are flagged."""
    sound = dict(wavelengths)
    jitter = None
    for index, (name, line) in enumerate(wavelengths.items()):
        earlier, later = _jumps(line)
        if not len(later):
            continue
        lines = np.column_stack(list(wavelengths.values()))
        jitter = noise(lines) if jitter is None else jitter
        others = np.array([each != unstrained for each in wavelengths])
        others[index] = False
        lone = ~_jump_along(lines[:, others], jitter[others], earlier, later)
        earlier, later = earlier[lone], later[lone]
        sizes = line[later] - line[earlier]
        calm = _movement(lines[:, others], earlier, later) < _CALM_SHARE * np.abs(sizes)
        certain = calm & (np.abs(sizes) >= _CERTAIN_HOP)
        hopped = _hopped(later, sizes, certain, len(line))

        suspect = hopped.copy()
        # A jump into or out of the blanked samples needs no flag of its own.
        suspect[later[~hopped[earlier] & ~hopped[later]]] = True
        words = f"{name} jumps alone, as a hopping peak does"
        flag_samples(notices, HOPPING_PEAK, words, suspect, name)
        if hopped.any():
            sound[name] = np.where(hopped, np.nan, line)
            words = f"{name} hops to another peak, and is left out"
            notices.add(
                HOPS_LEFT_OUT, f"{words}: {list_periods(time, runs(hopped))}.", subject=name
            )
    return sound


def _beside(step: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The larger of the steps on either side of `step`. One that undoes it counts as none."""
    sizes = [np.fmin(np.abs(other), np.abs(other + step)) for other in (before, after)]
    return np.nan_to_num(np.fmax(*sizes))


def _jumps(line: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples before and after each large and instant step of one grating."""
    seen = np.flatnonzero(np.isfinite(line))
    steps = np.pad(np.diff(line[seen]), 1)
    large = np.flatnonzero(np.abs(steps) >= _POSSIBLE_HOP)
    step, earlier, later = steps[large], seen[large - 1], seen[large]
    share = np.where(np.abs(step) < _CERTAIN_HOP, _TINY_SHARE, _SMALL_SHARE)
    instant = _beside(step, steps[large - 1], steps[large + 1]) < share * np.abs(step)
    jumps = instant & (later - earlier <= _JUMP_ROWS)
    return earlier[jumps], later[jumps]


def _jump_along(
    others: np.ndarray, jitter: np.ndarray, earlier: np.ndarray, later: np.ndarray
) -> np.ndarray:
    """Whether any of the `others` (sample, grating) also jumps between each pair of samples."""
    around = others.take([earlier - 1, earlier, later, later + 1], axis=0, mode="clip")
    before, step, after = np.diff(around, axis=0)
    least = np.maximum(_WITNESS_NOISES * jitter, _WITNESS_NM)
    return (np.abs(step) > least + 2 * _beside(step, before, after)).any(axis=1)


def _movement(others: np.ndarray, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The most (nm) that the `others` move around each jump, or NaN if none is there to tell."""
    around = [earlier - _CALM_SAMPLES, later + _CALM_SAMPLES]
    first, last = others.take(around, axis=0, mode="clip")
    return np.fmax.reduce(np.abs(last - first), axis=1, initial=np.nan)


def _hopped(jumps: np.ndarray, sizes: np.ndarray, certain: np.ndarray, count: int) -> np.ndarray:
    """Which of `count` samples are on the wrong peak, given the first sample after each jump."""
    hopped = np.zeros(count, bool)
    # Stretch i lies between bounds i and i + 1, and ends with jump i.
    bounds, sure = np.concatenate([[0], jumps, [count]]), np.pad(certain, 1, constant_values=True)
    undone = np.abs(sizes[1:] + sizes[:-1]) < _SMALL_SHARE * np.abs(sizes[1:])
    for first, last in runs(undone):
        # Jumps to and fro change between two peaks. The true one is held for longer.
        stretches = list(pairwise(range(first, last + 3)))
        rarer = min(
            (stretches[1::2], stretches[::2]),
            key=lambda part: sum(bounds[end] - bounds[start] for start, end in part),
        )
        for start, end in rarer:
            enclosed = (start > first or start == 0) and (end < last + 2 or bounds[end] == count)
            if enclosed and sure[start] and sure[end]:
                hopped[bounds[start] : bounds[end]] = True
    return hopped
