"""Which inputs drive each reading: Sobol indices over their ranges, and derivatives at a point."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, option
from ..model.cases import Cases
from ..model.model import Model
from ..model.notices import Notices
from ..model.parameters import Parameter
from ..model.units import Unit
from ..output.pages import Block
from ..output.plots import Picture, plain
from ..synthetic.sampling import quantile
from .plots import matrix
from .setting import STUDY_NOTE, Setting, require_samples, settle
from .study import Study, ratio, unit_columns
from .traces import AT_PEAKS, against_time, is_quiet, peak_places, reading_labels, reading_units

_USUAL_SAMPLES = 4096
# Sobol points are not independent, so a bootstrap overstates their error. Whole sequences with
# scrambles of their own are independent, and the scatter between those gives the error.
_SCRAMBLES = 8
_ROUGH = 0.05  # a standard error at which indices are no longer worth ranking
_STEP = 1e-3  # of an unknown's range, or of its value on a logarithmic scale
_SCATTER_STEP = 0.02  # standard deviations


@dataclass(frozen=True, eq=False)
class Sensitivity(Study):
    """`table` has a row for each input and each reading. Indices come from `count` base samples.

    `first_order` is the share of the reading's variance that the input causes alone, and `total`
    adds its interactions; each has a standard error, `_se`. `elasticity` is the reading's change,
    in percent, for 1% more of the input. An unknown that was fixed has derivatives only.
    `peaks` are the places among the readings at which the summary takes each sensor.
    """

    title = "Sensitivity analysis"

    count: int
    peaks: np.ndarray = field(repr=False)

    def headline(self) -> str:
        error = self._at_peaks()[["first_order_se", "total_se"]].max(axis=None)
        if np.isnan(error):
            return "Nothing varies, so there are derivatives but no Sobol indices."
        return f"Sobol indices from {self.count:,} base samples, with errors up to {error:.2g}."

    def summary(self) -> pd.DataFrame:
        """For each reading, the input with the largest total index, or else elasticity."""
        size = self._grid("total" if self.table["total"].notna().any() else "elasticity")
        leading = np.nan_to_num(abs(size), nan=-1).argmax(axis=0)
        rows = self._at_peaks().iloc[leading * size.shape[1] + np.arange(size.shape[1])]
        shown = rows.filter(
            ["reading", "time_ms", "parameter", "first_order", "total", "elasticity"]
        )
        return shown.rename(columns={"parameter": "leading_input"}).round(3)

    def findings(self) -> dict[str, list[Block]]:
        sensors = self.model.sensors
        names = self._at_peaks()["parameter"].to_numpy()[:: len(sensors)]
        varied = np.isfinite(self._grid("total")[:, 0])
        captions = {
            "total": "Total indices: the share of each reading's variance that involves the input.",
            "first_order": "First-order indices: the share that the input causes alone.",
        }
        indices: list[Block] = [
            matrix(self._grid(column)[varied], names[varied].tolist(), sensors, caption, top=1)
            for column, caption in captions.items()
            if varied.any()
        ]
        if self.model.times and varied.any():
            indices.append(self._through_time(names, varied))
        caption = "Elasticities: each reading's change, in percent, for 1% more of the input."
        return {
            "Over the ranges": indices,
            "At one point": [matrix(self._grid("elasticity"), names.tolist(), sensors, caption, 1)],
            "Table": [self._at_peaks()],
        }

    def _at_peaks(self) -> pd.DataFrame:
        rows = np.arange(len(self.table)).reshape(-1, len(self.model.sensors) * self.model.samples)
        return self.table.iloc[rows[:, self.peaks].ravel()]

    def _through_time(self, names: np.ndarray, varied: np.ndarray) -> Picture:
        total = self.model.by_sensor(self.table["total"].to_numpy().reshape(len(names), -1))

        def draw(panel: Any, time: np.ndarray, place: int) -> None:
            panel.plot(time, total[varied, place].T, label=list(map(plain, names[varied])))
            panel.set_ylim(0, 1.1)

        return against_time(self.model, draw, "Total indices, instant by instant.")

    def _grid(self, column: str) -> np.ndarray:
        return self._at_peaks()[column].to_numpy().reshape(-1, len(self.model.sensors))


def sensitivity(
    model: Model,
    count: int | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    history: bool = False,
    seed: int = 0,
    client: Any = None,
) -> Sensitivity:
    """Sobol indices over the unknowns' ranges and the uncertain scatter, and local derivatives.

    An unknown is spread evenly on its own scale, which for a modulus is logarithmic.

    Parameters
    ----------
    model
        With at least one unknown or uncertain parameter.
    count
        Base samples, rounded up to a power of two: 4,096 unless given. Each takes two runs, and
        one more for each input.
    values
        As for `sweep`. For derivatives, an unknown without one is at the middle of its range.
    history
        Study whole time histories, in place of peaks.
    seed
        Fixes the samples.
    client
        A Dask client, or a scheduler's address, to do the solving.
    """
    setting, asked = settle(model, values, history), _USUAL_SAMPLES if count is None else count
    model, inputs = setting.model, setting.ranged.varying()
    if not inputs:
        raise InputError(
            f"{model.source}: nothing varies. Give a parameter a range or a scatter, as in "
            'modulus = { min = "1 GPa", max = "20 GPa" }.'
        )
    require_samples(asked, 8 * _SCRAMBLES, seed)
    count, varied = 1 << (int(asked) - 1).bit_length(), model.varying()
    setting.require_room(count * (len(varied) + 2))

    notices = setting.middles("For the derivatives only. ")
    readings, slopes = _derivatives(setting, inputs, notices)
    indices = np.full((4, *slopes.shape), np.nan)
    if varied:
        runs = setting.solve(_saltelli_cases(setting, varied, count, seed), client, notices)
        runs = _without_failures(runs, model)
        indices[:, [model[each.name] in varied for each in inputs]] = _indices_and_errors(runs)
        indices[..., is_quiet(model, runs[0].std(axis=0))] = np.nan

    units = [_per(unit, parameter) for parameter in inputs for unit in reading_units(model)]
    at_point = np.array([setting.point[parameter.name] for parameter in inputs])
    names = "first_order", "first_order_se", "total", "total_se"
    columns = {
        "parameter": np.repeat([parameter.name for parameter in inputs], len(readings)),
        **reading_labels(model, len(inputs)),
        **{name: each.ravel() for name, each in zip(names, indices, strict=True)},
        "elasticity": ratio(
            slopes * at_point[:, None], readings * ~is_quiet(model, readings)
        ).ravel(),
        **unit_columns(units, derivative=slopes),
    }
    peaks = peak_places(model, readings)
    if model.times:
        notices.add(STUDY_NOTE, AT_PEAKS)
    if (indices[1::2, :, peaks] > _ROUGH).any():
        words = f"Some indices have a standard error over {_ROUGH}. Raise {option('count')}."
        notices.add(STUDY_NOTE, words)
    return Sensitivity(model, pd.DataFrame(columns), notices, count, peaks)


def _saltelli_cases(setting: Setting, varied: list[Parameter], count: int, seed: int) -> Cases:
    """As (matrix, sample): A, B, then A with each input from B (Saltelli et al. 2010)."""
    from scipy.stats import qmc

    scrambles = np.random.default_rng(seed).spawn(_SCRAMBLES)
    draws = [qmc.Sobol(2 * len(varied), rng=each).random(count // _SCRAMBLES) for each in scrambles]
    shares = np.concatenate(draws).T.reshape(2, len(varied), count)
    cases = setting.point.repeated(len(varied) + 2, count)
    for axis, parameter in enumerate(varied):
        share, values = shares[:, axis], cases[parameter.name]
        a, b = parameter.from_share(share) if parameter.unknown else quantile(parameter, share)
        values[...] = a
        values[[1, 2 + axis]] = b
    return cases


def _without_failures(runs: np.ndarray, model: Model) -> np.ndarray:
    """`runs`, where a base sample with a failed run repeats a whole one: the count must stay."""
    whole = np.isfinite(runs).all(axis=(0, 2))
    if whole.mean() < 0.5:
        raise InputError(
            f"{model.source}: in most base samples, {model.solver.failure}. Narrow its ranges."
        )
    runs[:, ~whole] = runs[:, np.flatnonzero(whole)[: np.count_nonzero(~whole)]]
    return runs


def _indices_and_errors(runs: np.ndarray) -> np.ndarray:
    """First-order indices, their errors, total indices and theirs, as (4, input, reading)."""
    first, total = _indices(runs)
    repeats = [_indices(part) for part in np.split(runs, _SCRAMBLES, axis=1)]
    first_error, total_error = np.std(repeats, axis=0, ddof=1) / np.sqrt(_SCRAMBLES)
    return np.array([first, first_error, total, total_error])


def _indices(runs: np.ndarray) -> np.ndarray:
    """(first order or total, input, reading), for (matrix, sample, reading) `runs`."""
    from scipy.stats import sobol_indices

    # SciPy fails on one reading of one input, so a spare reading goes in.
    outputs = np.pad(runs.swapaxes(1, 2), [(0, 0), (0, 1), (0, 0)])
    matrices = {"f_A": outputs[0], "f_B": outputs[1], "f_AB": outputs[2:]}
    found = sobol_indices(func=matrices, n=runs.shape[1])
    both = np.reshape([found.first_order, found.total_order], (2, outputs.shape[1], -1))
    return both[:, :-1].swapaxes(1, 2)


def _derivatives(
    setting: Setting, inputs: list[Parameter], notices: Notices
) -> tuple[np.ndarray, np.ndarray]:
    """The readings at the point, and their (input, reading) slopes by central differences."""
    point = setting.point
    cases = point.repeated(3, len(inputs))
    for row, parameter in enumerate(inputs):
        value = float(point[parameter.name])
        low, high = parameter.bounds or parameter.limits
        if parameter.unknown:
            step = _STEP * (value if parameter.log and value > 0 else high - low)
        else:
            step = _SCATTER_STEP * parameter.scatter(value) or _STEP
        cases[parameter.name][1:, row] = max(value - step, low), min(value + step, high)
    centre, below, above = setting.solve(cases, None, notices)
    steps = (cases.values[2] - cases.values[1]).sum(axis=1, keepdims=True)
    return centre[0], (above - below) / steps


def _per(reading: Unit, parameter: Parameter) -> Unit:
    """The unit of a derivative, whose column ends as in `_um_per_mpa`."""
    unit = parameter.unit
    symbol = "/".join(filter(None, [reading.symbol, unit.symbol and f"per/{unit.symbol}"]))
    return Unit(symbol, "derivative", reading.size / unit.size)
