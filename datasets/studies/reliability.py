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
from ..synthetic.sampling import quantile
from .plots import evenly, matrix, panels
from .setting import require_samples, settle
from .study import Study, ratio, unit_columns

TOGETHER = "all"
_USUAL_SAMPLES = 2000
_PERCENTILES = {"p5": 5, "p50": 50, "p95": 95}


@dataclass(frozen=True, eq=False)
class Reliability(Study):
    """`table` has a row for each source of scatter and each reading. The last source is "all".

    `samples` is (sample, reading) in SI, with everything scattering together.
    """

    title = "Reliability analysis"

    samples: np.ndarray = field(repr=False)

    def headline(self) -> str:
        return (
            f"Drew {len(self.samples):,} samples of each uncertain parameter, alone and together. "
            "Sensor noise is not included."
        )

    def summary(self) -> pd.DataFrame:
        cov = self._cov()
        together = self.table.tail(cov.shape[1]).filter(regex="^(reading|mean|sd|cov)")
        largest = np.array(self._sources())[np.nan_to_num(cov[:-1]).argmax(axis=0)]
        return together.assign(largest_source=np.where(cov[-1] > 0, largest, ""))

    def findings(self) -> dict[str, list[Block]]:
        caption = "The coefficient of variation of each reading (%), by the source of its scatter."
        return {
            "Sources of scatter": [
                matrix(self._cov(), self._sources(), self.model.sensors, caption)
            ],
            "Distributions": [self._histograms()],
            "Table": [self.table],
        }

    def _sources(self) -> list[str]:
        return self.table["source"].iloc[:: len(self.model.sensors)].tolist()

    def _cov(self) -> np.ndarray:
        return self.table["cov_pct"].to_numpy().reshape(-1, len(self.model.sensors))

    def _histograms(self) -> Picture:
        shown = evenly(len(self.model.sensors), 12)
        figure, axes = panels(len(shown), 3, 1.9)
        for panel, place in zip(axes, shown, strict=True):
            sensor = self.model.sensors[place]
            values = sensor.unit.from_si(self.samples[:, place])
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
    seed: int = 0,
    client: Any = None,
) -> Reliability:
    """The Monte Carlo scatter of each reading from each uncertain parameter, and from them all.

    Parameters
    ----------
    count
        Latin hypercube samples for each source: 2,000 unless given.
    values
        As for `sweep`. An unknown without one is taken at the middle of its range.
    client
        A Dask client, or a scheduler's address, to do the solving.
    """
    setting, count = settle(model, values), _USUAL_SAMPLES if count is None else count
    model = setting.model
    uncertain = {place: p for place, p in enumerate(model.parameters) if p.uncertain}
    if not uncertain:
        raise InputError(
            f"{model.source}: nothing is uncertain, so nothing scatters. Give a parameter a "
            'scatter, as in thickness = { value = "300 mm", cov = 0.05 }.'
        )
    require_samples(count, 10, seed)
    setting.require_room(count * (len(uncertain) + 1))

    random = np.random.default_rng(seed)
    cases = np.tile(setting.point, (len(uncertain) + 1, count, 1))
    for source, (place, parameter) in enumerate(uncertain.items()):
        strata = (random.permutation(count) + random.random(count)) / count
        cases[[source, -1], :, place] = quantile(parameter, strata)
    readings = setting.solve(cases, client)  # (source, sample, reading)

    # Measured from one sample, a reading that does not move has no scatter at all.
    mean, sd = readings.mean(axis=1), (readings - readings[:, :1]).std(axis=1, ddof=1)
    ends = np.percentile(readings, list(_PERCENTILES.values()), axis=1)
    sources = [parameter.name for parameter in uncertain.values()] + [TOGETHER]
    units = [sensor.unit for sensor in model.sensors] * len(sources)
    columns = {
        "source": np.repeat(sources, len(model.sensors)),
        "reading": [sensor.column for sensor in model.sensors] * len(sources),
        **unit_columns(units, mean=mean, sd=sd),
        "cov_pct": 100 * ratio(sd, abs(mean)).ravel(),
        **unit_columns(units, **dict(zip(_PERCENTILES, ends, strict=True))),
    }
    return Reliability(model, pd.DataFrame(columns), setting.middles(), readings[-1].copy())
