"""Units, scales and names that the report's plots share."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...datasets.model.parameters import Parameter
from ...datasets.model.units import Unit, unit
from ...datasets.output.plots import plain
from ...datasets.us_units import us_unit

MOST_POINTS = 1500


def shown(metric: Unit | str, us: bool) -> Unit:
    """The unit to show a quantity in."""
    metric = unit(metric) if isinstance(metric, str) else metric
    wanted = us_unit(metric) if us else metric
    # A tyre pressure is tabulated as its force, so the step goes through the table's unit.
    if wanted.dimension != metric.dimension:
        return Unit(
            wanted.symbol, metric.dimension, metric.size * wanted.size / unit(metric.symbol).size
        )
    return wanted


def label(parameter: Parameter, us: bool) -> str:
    return plain(replace(parameter, unit=shown(parameter.unit, us)).label)


def along(table: pd.DataFrame, us: bool) -> tuple[np.ndarray, str]:
    """Where each row goes on a plot along the road, and the axis's name."""
    station = pd.to_numeric(table.get("station_m", pd.Series([np.nan])), errors="coerce").to_numpy(
        float
    )
    if len(np.unique(station[np.isfinite(station)])) < 2:
        return np.arange(1.0, len(table) + 1), "row"
    far = np.nanmax(station) > 20_000
    distance = unit(("mi" if far else "ft") if us else ("km" if far else "m"))
    return distance.from_si(station), f"station ({distance.label})"


def thinned(place: np.ndarray, *series: np.ndarray) -> list[np.ndarray]:
    """The series in order of `place`, as medians of neighbours if there are too many to draw."""
    frame = pd.DataFrame(np.column_stack([place, *series])).dropna().sort_values(0)
    if len(frame) > MOST_POINTS:
        frame = frame.groupby(np.arange(len(frame)) * MOST_POINTS // len(frame)).median()
    return list(frame.to_numpy().T)


def name_row(table: pd.DataFrame, row: int) -> str:
    """A row as the engineer knows it."""
    if "station" in table:
        return plain(f"station {str(table['station'].iloc[row])[:20]}")
    if "station_m" in table and pd.notna(table["station_m"].iloc[row]):
        return f"station {table['station_m'].iloc[row]:.7g} m"
    return f"row {row + 1}"


def telling_rows(table: pd.DataFrame) -> dict[str, int]:
    """The rows with the best, the median and the worst fit."""
    ranked = table["rms_pct"].dropna().sort_values(kind="stable").index
    chosen = {"typical": ranked[len(ranked) // 2], "best": ranked[0], "worst": ranked[-1]}
    first = {row: name for name, row in reversed(chosen.items())}
    return {
        name: int(chosen[name])
        for name in ("best", "typical", "worst")
        if first[chosen[name]] == name
    }
