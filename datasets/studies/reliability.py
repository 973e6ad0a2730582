"""How far the readings scatter when the uncertain parameters do, one at a time and together.

This is the reliability analysis of Yi, Kim, Mun and Kim (2010).
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..model.model import Model
from ..output.pages import Block
from ..output.plots import Picture, picture, plain
from ..synthetic.sampling import latin_hypercube, quantile
from .plots import evenly, matrix, panels
from .setting import STUDY_NOTE, require_samples, settle
from .study import Study, ratio, unit_columns
from .traces import AT_PEAKS, against_time, is_quiet, peak_places, reading_labels, reading_units

TOGETHER = "all"
_USUAL_SAMPLES = 2000
_PERCENTILES = {"p5": 5, "p50": 50, "p95": 95}


@dataclass(frozen=True, eq=False)
class Reliability(Study):
    """`table` has a row for each of the `sources` of scatter, the last being "all", and reading.

    `samples` is (sample, reading) in SI, with everything scattering together.
    """

    title = "Reliability analysis"

    sources: list[str]
    samples: np.ndarray = field(repr=False)

    def headline(self) -> str:
        return (
            f"Drew {len(self.samples):,} samples of each uncertain parameter, alone and together. "
            "Sensor noise is not included."
        )

    def summary(self) -> pd.DataFrame:
        cov = self._cov()
        together = (
            self._at_peaks().tail(cov.shape[1]).filter(regex="^(reading|time_ms|mean|sd|cov)")
        )
        largest = np.array(self.sources)[np.nan_to_num(cov[:-1]).argmax(axis=0)]
        return together.assign(largest_source=np.where(cov[-1] > 0, largest, ""))

    def findings(self) -> dict[str, list[Block]]:
        caption = "The coefficient of variation of each reading (%), by the source of its scatter."
        return {
            "Sources of scatter": [matrix(self._cov(), self.sources, self.model.sensors, caption)],
            "Histories": [self._bands()] if self.model.times else [],
            "Distributions": [self._histograms()],
            "Table": [self._at_peaks()],
        }

    def _peaks(self) -> np.ndarray:
        return peak_places(self.model, self.samples.mean(axis=0))

    def _at_peaks(self) -> pd.DataFrame:
        rows = np.arange(len(self.table)).reshape(len(self.sources), -1)
        return self.table.iloc[rows[:, self._peaks()].ravel()]

    def _bands(self) -> Picture:
        ends = self.model.by_sensor(np.percentile(self.samples, [5, 50, 95], axis=0))

        def draw(panel: Any, time: np.ndarray, place: int) -> None:
            low, middle, high = self.model.sensors[place].unit.from_si(ends[:, place])
            panel.plot(time, middle, label="median")
            panel.fill_between(time, low, high, alpha=0.3, label="5th to 95th percentile")

        return against_time(self.model, draw, "The traces, with everything scattering together.")

    def _cov(self) -> np.ndarray:
        return self._at_peaks()["cov_pct"].to_numpy().reshape(-1, len(self.model.sensors))

    def _histograms(self) -> Picture:
        shown = evenly(len(self.model.sensors), 12)
        figure, axes = panels(len(shown), 3, 1.9)
        for panel, place in zip(axes, shown, strict=True):
            sensor = self.model.sensors[place]
            values = sensor.unit.from_si(self.samples[:, self._peaks()[place]])
            # In single precision, rounding error is not taken for scatter.
            panel.stairs(*np.histogram(values.astype(np.float32).astype(float), 30), fill=True)
            for end in np.percentile(values, [5, 95]):
                panel.axvline(end, color="#555555", linestyle=":")
            panel.set(xlabel=plain(sensor.column), yticks=[])
            panel.locator_params(axis="x", nbins=5)
        return picture(figure, "Everything together, with the 5th and 95th percentiles.")


def reliability(
    model: Model,
    count: int | None = None,
    *,
    values: Mapping[str, Any] | None = None,
    history: bool = False,
    seed: int = 0,
    client: Any = None,
) -> Reliability:
    """The Monte Carlo scatter of each reading from each uncertain parameter, and from them all.

    Parameters
    ----------
    model
        With at least one uncertain parameter.
    count
        Latin hypercube samples for each source: 2,000 unless given.
    values
        As for `sweep`. An unknown without one is taken at the middle of its range.
    history
        Study whole time histories, in place of peaks.
    seed
        Fixes the samples.
    client
        A Dask client, or a scheduler's address, to do the solving.
    """
    setting, count = settle(model, values, history), _USUAL_SAMPLES if count is None else count
    model = setting.model
    uncertain = [parameter for parameter in model.parameters if parameter.uncertain]
    if not uncertain:
        raise InputError(
            f"{model.source}: nothing is uncertain, so nothing scatters. Give a parameter a "
            'scatter, as in thickness = { value = "300 mm", cov = 0.05 }.'
        )
    require_samples(count, 10, seed)
    setting.require_room(count * (len(uncertain) + 1))

    chances = latin_hypercube(count, len(uncertain), np.random.default_rng(seed))
    cases = setting.point.repeated(len(uncertain) + 1, count)
    for source, parameter in enumerate(uncertain):
        cases[parameter.name][[source, -1]] = quantile(parameter, chances[:, source])
    notices = setting.middles()
    readings = setting.solve(cases, client, notices)  # (source, sample, reading)

    # Measured from one sample, a reading that does not move has no scatter at all.
    mean = np.nanmean(readings, axis=1)
    sd = np.nanstd(readings - np.nanmin(readings, axis=1, keepdims=True), axis=1, ddof=1)
    # Skipping gaps takes several times as long, and most solvers leave none.
    percentile = np.nanpercentile if np.isnan(readings).any() else np.percentile
    ends = percentile(readings, list(_PERCENTILES.values()), axis=1)
    sources = [parameter.name for parameter in uncertain] + [TOGETHER]
    units = reading_units(model) * len(sources)
    columns = {
        "source": np.repeat(sources, readings.shape[-1]),
        **reading_labels(model, len(sources)),
        **unit_columns(units, mean=mean),
        **unit_columns(units, differences=True, sd=sd),
        "cov_pct": 100 * ratio(sd, abs(mean) * ~is_quiet(model, mean)).ravel(),
        **unit_columns(units, **dict(zip(_PERCENTILES, ends, strict=True))),
    }
    if model.times:
        notices.add(STUDY_NOTE, AT_PEAKS)
    together = readings[-1, np.isfinite(readings[-1]).all(axis=1)]
    return Reliability(model, pd.DataFrame(columns), notices, sources, together)
