"""Changes to a test, ranked by how much each would lessen the errors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...datasets.model.model import Forward, Model
from .candidates import Candidates, candidates
from .errors import predict, prepared, true_shares

KINDS = ("add a sensor", "move a sensor", "add a load position", "measure a parameter")
_NEARBY = 0.002  # of a range


class Change(NamedTuple):
    """`sd` is each unknown's scatter after the change, and `gain` the share by which it fell."""

    kind: str
    words: str
    sd: np.ndarray
    gain: float


def rank_changes(model: Model, cases: np.ndarray) -> list[Change]:
    """Every single change to the test of (drop, parameter) `cases`, with the best first."""
    offered, drops = candidates(model, cases[0]), len(cases)
    wide = offered.model
    trials = np.tile(wide.nominal, (drops + len(offered.loads), 1))
    trials[:, : cases.shape[1]] = cases[0]
    trials[:drops, : cases.shape[1]] = cases
    for trial, load in zip(trials[drops:], offered.loads.values(), strict=True):
        trial[[wide.index(name) for name in load]] = list(load.values())
    wide = prepared(wide, _local_forward(wide, trials))

    present = np.zeros((len(trials), len(wide.sensors)), bool)
    present[:drops, : len(model.sensors)] = True
    layouts = list(_layouts(offered, present, drops, len(model.sensors)))
    before, *after = predict(wide, trials, np.array([present, *(used for *_, used in layouts)])).sd
    found = [(kind, words, sd) for (kind, words, _), sd in zip(layouts, after, strict=True)]
    for parameter in model.parameters:
        if parameter.uncertain:
            exact = wide.changed(parameter.name, cov=0.0, sd=0.0)
            sd = predict(exact, trials, present[None]).sd[0]
            found.append((KINDS[3], f"know {parameter.name} exactly", sd))
    changes = [Change(kind, words, sd, _gain(before, sd)) for kind, words, sd in found]
    return sorted(changes, key=lambda change: -round(np.nan_to_num(change.gain, nan=-1e9), 6))


def _layouts(
    offered: Candidates, present: np.ndarray, drops: int, own: int
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each change of layout, with the (drop, sensor) readings that the test would then take."""
    sensors = offered.model.sensors
    for new, place in enumerate(offered.places, start=own):
        added = present.copy()
        added[:drops, new] = True
        yield KINDS[0], f"add {place}", added
        for old in range(own):
            if sensors[old].unit == sensors[new].unit:
                moved = added.copy()
                moved[:, old] = False
                yield KINDS[1], f"replace {sensors[old].column} with {place}", moved
    for drop, place in enumerate(offered.loads, start=drops):
        added = present.copy()
        added[drop, :own] = True
        yield KINDS[2], f"test again with {place}", added


def _local_forward(model: Model, cases: np.ndarray) -> Forward:
    """One map for every candidate. Slopes are all that it must give, so its ranges are narrow."""
    shares = true_shares(model, cases)
    for unknown, share in zip(model.unknowns, shares, strict=True):
        ends = unknown.from_share(np.clip([share - _NEARBY, share + _NEARBY], 0, 1))
        model = model.changed(unknown.name, bounds=tuple(ends.tolist()))
    forward = model.forward(cases)

    def once_each(trials: np.ndarray) -> np.ndarray:
        """Layouts differ in the readings that they take, and hardly ever in their cases."""
        rows = np.ascontiguousarray(trials).view(f"V{trials[0].nbytes}").ravel()
        _, first, same = np.unique(rows, return_index=True, return_inverse=True)
        return forward(trials[first])[same]

    return once_each


def _gain(before: np.ndarray, after: np.ndarray) -> float:
    """The share by which the geometric mean of the unknowns' scatters falls.

    A range alone gives a variance of 1/12, so nothing is gained by an unknown that stays hopeless.
    """
    return float(1 - np.exp(np.log((before**-2 + 12) / (after**-2 + 12)).mean() / 2))
