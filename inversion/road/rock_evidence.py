"""The evidence in each section of a road for a stiff layer under its subgrade.

Ignored rock gives a good fit with wrong moduli, and imagined rock is as bad. A section is summed
up by one basin: that of its median pavement, plus the misfit that its drops have in common. Rock
must explain that basin clearly better than a half-space does, allowing each sensor an error that
does not average out, and better than one faulty sensor would.
"""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from ...datasets.model.cases import Cases
from ...datasets.model.model import Model
from ...datasets.model.quantities import thickness_of
from ...datasets.model.structure import Pavement
from ..fitting.batch import Batch
from ..fitting.least_squares import Fits, refine
from ..fitting.likelihood import PeakLikelihood
from ..posterior import Stretch, on_bound
from ..thresholds import RockTest

_STARTS = 6  # depths to search from
_MEDIAN_ERROR = 1.25  # the standard error of a median, over that of a mean
_RANGE_PRECISION = 12  # what a range alone tells: one over the variance of a uniform share
_SCATTER_LIMITS = (0.02, 0.5)  # on the coefficient of variation of the soil's thickness
_END_OF_RANGE = 1e-3  # rock this near an end of the depths searched has not been found
# In χ²: rock may fit this much worse than a faulty sensor does, and than a half-space does where
# it puts a soft base right.
_SENSOR_MARGIN, _RIGHTED_MARGIN = 2.0, 1.0


class Verdict(IntEnum):
    """What a section's drops say of rock."""

    NONE = 0
    DOUBTFUL = 1
    ADOPTED = 2


@dataclass(frozen=True)
class Evidence:
    """Each array has an entry for each of the `sections` that were tested.

    `fall` is that in χ² which rock brings. The `soil`'s thickness above it (m), that thickness's
    coefficient of variation `scatter`, and the `depth` (m) are NaN where rock was not tried.
    """

    sections: np.ndarray
    verdict: np.ndarray
    fall: np.ndarray
    soil: np.ndarray
    scatter: np.ndarray
    depth: np.ndarray


def on_rock(model: Model, pavement: Pavement, test: RockTest) -> Model:
    """The model on rigid rock, with the subgrade's thickness as one more, last, unknown."""
    soil = replace(thickness_of(pavement.strata[-1].name), bounds=test.soil_thickness)
    rigid = replace(pavement, bottom="rigid")
    return replace(model, parameters=(*model.parameters, soil), pavement=rigid)


def depth_to_rock(pavement: Pavement, cases: Cases) -> np.ndarray:
    """The thickness (m) of all the layers of `pavement`, in each of `cases` on rock."""
    return np.sum([cases[stratum.parameter("thickness")] for stratum in pavement.strata], axis=0)


def weigh_rock(
    stretch: Stretch, measured: np.ndarray, section: np.ndarray, pavement: Pavement, test: RockTest
) -> Evidence:
    """The evidence in each section of a `stretch` that was fitted on a half-space.

    `measured` and `section` have an entry for each row of the stretch.
    """
    summarise = _typical_traces if stretch.model.times else _typical_basins
    sections, batch, start = summarise(stretch, measured, section, test)
    deep = refine(batch, start)
    blank = np.full(len(sections), np.nan)
    evidence = Evidence(
        sections=sections,
        verdict=np.full(len(sections), Verdict.NONE),
        fall=np.zeros(len(sections)),
        soil=blank.copy(),
        scatter=blank.copy(),
        depth=blank.copy(),
    )
    # The half-space's misfit is the most that rock could explain, so most sections end here.
    inverted = _inversion(pavement, batch.at(deep.shares).flat()) > test.inverted
    tried = np.flatnonzero((deep.cost > test.doubtful) | inverted)
    if not tried.size:
        return evidence

    deep, rocky = deep.take(tried), on_rock(stretch.model, pavement, test)
    batch, rock = _best_on_rock(batch[tried], rocky, deep.shares)
    cases = batch.at(rock.shares).flat()
    depth = depth_to_rock(pavement, cases)
    freedom = batch.likelihood.counts() - len(rocky.unknowns)
    if rocky.times:
        clear = (rock.cost < test.clear_share * deep.cost) & (rock.cost < freedom)
        doubtful = rock.cost < test.doubtful_share * deep.cost
    else:
        righted = inverted[tried] & (_inversion(pavement, cases) < 1)
        clear, doubtful = _judge_basins(deep, rock, depth, righted, test)
        clear &= rock.cost < test.wrong_model * freedom
    clear &= abs(rock.shares[:, -1] - 0.5) < 0.5 - _END_OF_RANGE

    precision = rock.jacobian @ rock.jacobian.mT + _RANGE_PRECISION * np.eye(len(rocky.unknowns))
    thinnest, thickest = test.soil_thickness
    scatter = np.sqrt(np.linalg.inv(precision)[:, -1, -1]) * np.log(thickest / thinnest)
    evidence.verdict[tried] = np.select([clear, doubtful], [Verdict.ADOPTED, Verdict.DOUBTFUL])
    evidence.fall[tried] = (deep.cost - rock.cost).clip(min=0)
    evidence.soil[tried] = cases[rocky.unknowns[-1].name]
    evidence.scatter[tried] = scatter.clip(*_SCATTER_LIMITS)
    evidence.depth[tried] = depth
    return evidence


def _best_on_rock(batch: Batch, rocky: Model, shares: np.ndarray) -> tuple[Batch, Fits]:
    """The batch on rock, and its best fits from the half-space's `shares` at several depths."""
    batch = replace(batch, model=rocky, forward=rocky.forward(), cases=rocky.adopt(batch.cases))
    fits = np.arange(len(batch))
    depths = np.tile((np.arange(_STARTS) + 0.5) / _STARTS, len(batch))
    starts = np.column_stack([shares.repeat(_STARTS, axis=0), depths])
    tries = refine(batch[fits.repeat(_STARTS)], starts)
    return batch, tries.take(_STARTS * fits + tries.cost.reshape(-1, _STARTS).argmin(axis=1))


def _judge_basins(
    deep: Fits, rock: Fits, depth: np.ndarray, righted: np.ndarray, test: RockTest
) -> tuple[np.ndarray, np.ndarray]:
    """Where rock is clear, and where it is at least doubtful.

    A soft base on a stiff subgrade mimics rock, so rock that has `righted` them needs less proof.
    """
    fall, shallow = deep.cost - rock.cost, depth < test.shallow
    explains_most = rock.cost < test.clear_share * deep.cost
    beats_chance = (fall > test.doubtful) & (shallow | explains_most)
    no_worse = righted & (fall > -_RIGHTED_MARGIN)

    needed = np.select(
        [righted, shallow], [test.doubtful, test.clear], test.deep_factor * test.clear
    )
    beats_faulty_sensor = rock.cost < _without_one_sensor(deep) + _SENSOR_MARGIN
    return (fall > needed) & explains_most & beats_faulty_sensor, beats_chance | no_worse


def _typical_basins(
    stretch: Stretch, measured: np.ndarray, section: np.ndarray, test: RockTest
) -> tuple[np.ndarray, Batch, np.ndarray]:
    """The sections' numbers, a batch with one basin for each, and where to start it."""
    model, forward = stretch.model, stretch.model.forward()
    values, shares = (
        pd.DataFrame(each).groupby(section).median().to_numpy()
        for each in (stretch.cases.values, stretch.shares)
    )
    cases = Cases(model.names, values[:, None])
    misfit = pd.DataFrame((measured - stretch.computed) / abs(stretch.computed)).groupby(section)
    basin = forward(cases.flat())
    basin += abs(basin) * misfit.median().to_numpy()  # the median is robust to a bad drop
    count = misfit.count().to_numpy().clip(min=1)
    random = model.noise(basin) * np.where(count > 2, _MEDIAN_ERROR, 1) / np.sqrt(count)
    error = np.nan_to_num(np.hypot(test.sensor_bias * basin, random), nan=1)
    likelihood = PeakLikelihood.with_noise(model, basin[:, None], error[:, None])
    return np.unique(section), Batch(model, forward, cases, basin[:, None], likelihood), shares


def _typical_traces(
    stretch: Stretch, measured: np.ndarray, section: np.ndarray, test: RockTest
) -> tuple[np.ndarray, Batch, np.ndarray]:
    """As `_typical_basins`. Traces cannot be averaged, so the drop of median misfit stands in."""
    costs = pd.Series(stretch.cost)
    off_median = (costs - costs.groupby(section).transform("median")).abs()
    rows, model = off_median.groupby(section).idxmin().to_numpy(), stretch.model
    batch = Batch.of(
        model, model.forward(), stretch.cases.take(rows[:, None]), measured[rows, None]
    )
    return np.unique(section), batch, stretch.shares[rows]


def _without_one_sensor(fits: Fits) -> np.ndarray:
    """The least cost that is left when any one reading is dropped, to first order."""
    jacobian = fits.jacobian * ~on_bound(fits.shares)[..., None]
    curvature = jacobian @ jacobian.mT + 1e-2 * np.eye(jacobian.shape[1])
    leverage = np.einsum("fur,fur->fr", jacobian, np.linalg.solve(curvature, jacobian))
    return (fits.cost - (fits.residuals**2 / (1.001 - leverage)).max(axis=1)).clip(min=0)


def _inversion(pavement: Pavement, cases: Cases) -> np.ndarray:
    """The subgrade's modulus over that of the base above it; zero if there is no base."""
    if len(pavement.strata) < 3:
        return np.zeros(len(cases))
    *_, base, subgrade = pavement.stiffnesses
    return cases[subgrade] / cases[base]
