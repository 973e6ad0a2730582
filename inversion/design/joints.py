"""Load transfer across the joints of a concrete pavement, and voids beneath them."""

import numpy as np
import pandas as pd

from ...datasets.model.units import unit
from .concrete import PERCENT
from .survey import Findings, Survey, both

USUAL_OFFSET = 0.15  # m, from the plate's centre to a joint that its rim touches
# No unbroken slab loses this share of its deflection across the gap between two near sensors.
_BROKEN = 0.25
_REACH, _ASYMMETRY = 0.31, 0.03  # m
_AHEAD = ("yes", "y", "true", "x", "1", "1.0", "ahead", "approach")
_BEHIND = ("behind", "leave")
_NEITHER = ("", "no", "n", "false", "0", "0.0", "nan", "none", "<na>", "-", "mid", "centre")


def add_joints(survey: Survey, findings: Findings) -> np.ndarray:
    """Load transfer efficiency, and the void intercept. Returns the rows that are at a joint."""
    stated = survey.design.joint_offset
    distance = abs(stated or USUAL_OFFSET)
    pairs = {side: _straddling(survey.offsets, side * distance) for side in (1, -1)}
    ratios = {
        side: survey.deflections[:, pair[1]] / survey.deflections[:, pair[0]]
        for side, pair in pairs.items()
        if pair
    }
    sides = _marked_sides(survey, findings)
    if sides is None and stated:
        sides = np.full(len(survey.force), np.sign(stated))
    elif sides is None:
        sides = np.zeros(len(survey.force))
        for side, ratio in reversed(ratios.items()):
            sides[(ratio < 1 - _BROKEN) & (survey.roles[0] == "concrete")] = side
        findings.notes.append(
            "No drop is marked as a joint test, so load transfer is given only where the basin "
            f"breaks by over {_BROKEN:.0%} beside the plate ({np.count_nonzero(sides):,} drops). "
            'That misses sound joints. Mark tests with "ahead" or "behind" in a column named '
            "joint or, if every drop is one, give joint_offset under [design]."
        )

    transfer = np.full(len(sides), np.nan)
    for side, pair in pairs.items():
        if not (rows := sides == side).any():
            continue
        where = (
            f"a joint {both(distance, 'mm', 'in')} {'ahead of' if side > 0 else 'behind'} the load"
        )
        if pair is None:
            findings.notes.append(f"No two sensors lie evenly about {where}, for load transfer.")
            continue
        transfer[rows] = ratios[side][rows]
        loaded, unloaded = 1e3 * survey.offsets[list(pair)]
        findings.notes.append(
            f"Load transfer at {where} is d{unloaded:g} over d{loaded:g} (offsets in mm), with no "
            "bending factor. Warm joints lock, and read high."
        )
    findings.add("load_transfer", transfer, PERCENT)
    findings.add("void_intercept", _void_intercepts(survey, sides), unit("um"), 85)
    if "void_intercept" in findings.quantities:
        findings.notes.append(
            "The void intercept is d0 carried along a straight line to zero load, at each joint "
            "tested at several loads. Over about 50 µm (2 mils) suggests a gap, or a curled slab."
        )
    return sides != 0


def _straddling(offsets: np.ndarray, joint: float) -> tuple[int, int] | None:
    """The nearest loaded and unloaded sensors that lie equally far from a joint."""
    beyond = (offsets - joint) * np.sign(joint)
    pairs = [
        (far - near, loaded, unloaded)
        for loaded, near in enumerate(beyond)
        for unloaded, far in enumerate(beyond)
        if -_REACH < near < 0 < far and abs(near + far) <= _ASYMMETRY
    ]
    return min(pairs)[1:] if pairs else None


def _marked_sides(survey: Survey, findings: Findings) -> np.ndarray | None:
    """From a column named joint: 1 for a joint ahead of the load, -1 behind it, and 0 for none."""
    column = next((c for c in survey.table.columns if str(c).strip().lower() == "joint"), None)
    if column is None:
        return None
    row, marks = pd.factorize(survey.table[column], use_na_sentinel=False)
    words = [str(mark).strip().lower() for mark in marks]
    usual = np.sign(survey.design.joint_offset or 1)
    sides = dict.fromkeys(_AHEAD, usual) | {"ahead": 1, "approach": 1} | dict.fromkeys(_BEHIND, -1)
    if strange := [word for word in words if word not in sides and word not in _NEITHER]:
        findings.notes.append(
            f'The column {column} holds "{strange[0][:40]}", which does not count as a joint test. '
            'Write "ahead" or "behind" for where the joint was, and nothing at mid-slab.'
        )
    return np.array([sides.get(word, 0) for word in words])[row]


def _void_intercepts(survey: Survey, sides: np.ndarray) -> np.ndarray:
    """The centre deflection at zero load, on the line through each joint test's drops."""
    distances, basins = survey.radial()
    tested = (sides != 0) & (distances[0] == 0) & survey.used & np.isfinite(basins[:, 0])
    force, centre = (np.where(tested, each, np.nan) for each in (survey.force, basins[:, 0]))
    moments = pd.DataFrame({"x": force, "y": centre, "xx": force**2, "xy": force * centre})
    place = next((name for name in ("station_m", "station") if name in survey.table), None)
    if place is None:
        return force * np.nan
    labels = [survey.table[name].to_numpy() for name in ("section", place)]
    x, y, xx, xy = moments.groupby([*labels, sides]).transform("mean").to_numpy().T
    # Loads that differ by less would leave the intercept to the sensors' noise.
    variance = np.where(tested & (xx - x * x > (0.15 * x) ** 2), xx - x * x, np.nan)
    return y - x * (xy - x * y) / variance
