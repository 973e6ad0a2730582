"""Finding a geophone that misfits all along the road, as one at a wrong offset does."""

import numpy as np

from ...datasets.errors import option
from ...datasets.model.notices import Code, Notices, Severity
from ..fitting.batch import Batch
from ..fitting.least_squares import refine
from ..posterior import Stretch
from ..thresholds import OffsetTest
from .stress_laws import unknown_exponents

_SAMPLE = 24  # drops

SUSPECT_OFFSET = Code("suspect offset", Severity.FLAG, "This sensor misfits all along the road.")
CHECK_OFFSET = Code("check the offset", Severity.CAUTION)
NOT_CHECKED = Code("offsets not checked", Severity.NOTE)


def check_offsets(
    stretch: Stretch, measured: np.ndarray, notices: Notices, test: OffsetTest
) -> None:
    """Flag the one geophone, if any, without which the misfit of `stretch` largely goes away.

    `measured` holds the peaks of its rows. Each sensor is left out in turn from a sample of the
    drops. It stays in the results.
    """
    model, count, rows = stretch.model, len(stretch.model.sensors), len(stretch.rows)
    if unknown_exponents(model):
        if not notices.of(NOT_CHECKED):
            notices.add(
                NOT_CHECKED,
                "The check for a misplaced sensor was left out: it refits single drops, in which "
                "k2 and k3 can absorb the fault. See each sensor's median misfit, under Fit.",
            )
        return
    freedom = count - len(model.unknowns)
    if model.times or freedom < test.least_freedom or rows < test.least_rows:
        return
    if np.median(stretch.cost) < test.misfit * freedom:
        return
    # Spread over the range of misfits, so that the order of the rows plays no part.
    sample = np.argsort(stretch.cost)[np.unique(np.linspace(0, rows - 1, _SAMPLE).astype(int))]
    again = np.tile(sample, count)
    left_out = np.eye(count, dtype=bool).repeat(len(sample), axis=0)
    readings = np.where(left_out, np.nan, measured[again])
    batch = Batch.of(model, model.forward(), stretch.cases.take(again[:, None]), readings[:, None])
    fits = refine(batch, stretch.shares[again])
    costs = np.median(fits.cost.reshape(count, -1), axis=1)

    place = int(costs.argmin())
    sensor = model.sensors[place]
    computed = batch.readings(batch.at(fits.shares)).reshape(count, len(sample), count)[place]
    excess = measured[sample, place] / computed[:, place] - 1
    excess = excess[np.isfinite(excess)]
    if costs[place] > test.left_share * np.median(stretch.cost[sample]) or not excess.size:
        return
    usual = np.median(excess)
    steady = np.mean(np.sign(excess) == np.sign(usual)) >= test.steadiness
    # The centre sensor cannot be misplaced; its misfit tells of the top layer.
    movable = sensor.in_basin and sensor.offset != 0
    if not (movable and steady and abs(usual) >= test.least_excess):
        return

    more, nearer = ("more", "nearer") if usual > 0 else ("less", "farther")
    cause = f"as if it were {nearer} than its stated offset"
    if usual < 0 and abs(sensor.offset) == np.nanmax([abs(s.offset) for s in model.sensors]):
        cause += ", or there were rock"  # which also lowers the outermost reading
    notices.add(SUSPECT_OFFSET, subject=sensor.column, rows=stretch.rows)
    notices.add(
        CHECK_OFFSET,
        f"{sensor.column} reads {100 * abs(usual):.0f}% {more} than the other sensors imply, all "
        f"along the road, {cause}. Check its offset and calibration. If one is wrong, give "
        f"{option('offsets')}, or {option('ignore', [sensor.column])}.",
        subject=sensor.column,
    )
