"""Measured against computed readings, and the misfit."""

import numpy as np
import pandas as pd

from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain
from ..result import Result
from ..tabulation import POOR_FIT
from . import traces
from .axes import along, name_row, shown, telling_rows, thinned


def blocks(result: Result, us: bool) -> list[Block]:
    if result.model.time:
        compared = traces.blocks(result, us)
    elif all(len(sensor.position) == 1 for sensor in result.model.sensors):
        compared = [_basins(result, us)]
    else:
        compared = [_by_sensor(result, us)]
    return [*compared, _misfit(result, us)] if result.solved.sum() > 1 else [*compared]


def title(result: Result, name: str, row: int) -> str:
    rms = result.table["rms_pct"].iloc[row]
    return f"{name}: {name_row(result.table, row)}, RMS {rms:.2f}%"


def _basins(result: Result, us: bool) -> Picture:
    rows, across, down = telling_rows(result.table), shown("mm", us), shown("um", us)
    offsets = np.array([sensor.position[0] for sensor in result.model.sensors])
    order = np.argsort(offsets)
    figure, panels = new_figure(1, len(rows), height=3)
    for panel, (name, row) in zip(panels, rows.items(), strict=True):
        for values, style, kind in (
            (result.solution.computed, "-", "computed"),
            (result.measured, "o", "measured"),
        ):
            panel.plot(
                across.from_si(offsets[order]), down.from_si(values[row, order]), style, label=kind
            )
        panel.set_title(title(result, name, row), fontsize=10)
        panel.set(
            xlabel=f"offset ({across.label})",
            ylim=(panel.get_ylim()[1], min(0, panel.get_ylim()[0])),
        )
    panels[0].set_ylabel(f"deflection ({down.label})")
    panels[0].legend(frameon=False)
    return picture(
        figure, "Measured basins, and those that the solver computes from the estimates."
    )


def _by_sensor(result: Result, us: bool) -> Picture:
    sensors, rows = result.model.sensors, telling_rows(result.table)
    units = list(dict.fromkeys(sensor.unit for sensor in sensors))
    figure, panels = new_figure(len(units), len(rows), height=3)
    pairs = [(unit, name, row) for unit in units for name, row in rows.items()]
    for panel, (unit, name, row) in zip(panels, pairs, strict=True):
        own = [i for i, sensor in enumerate(sensors) if sensor.unit == unit]
        names = [plain(sensors[i].column.removesuffix(unit.suffix)) for i in own]
        scale, measured = shown(unit, us), result.measured[row]
        panel.plot(names, scale.from_si(result.solution.computed[row, own]), "_-", label="computed")
        noise = result.model.noise(np.nan_to_num(measured))[own] / scale.size
        panel.errorbar(
            names, scale.from_si(measured[own]), noise, fmt="o", markersize=4, label="measured"
        )
        panel.set_title(title(result, name, row), fontsize=10)
        panel.set_ylabel(scale.label)
        panel.tick_params(axis="x", labelrotation=90 * (len(own) * len(rows) > 18))
    panels[0].legend(frameon=False)
    return picture(
        figure, "Measured readings with their noise, and those that the solver computes."
    )


def _misfit(result: Result, us: bool) -> Picture:
    model, (place, axis_name) = result.model, along(result.table, us)
    basins = not model.time and all(len(sensor.position) == 1 for sensor in model.sensors)
    figure, panels = new_figure(1, 1 + basins, width_ratios=[2, 1][: 1 + basins])
    panels[0].plot(*thinned(place, result.table["rms_pct"].to_numpy()), ".", markersize=4)
    panels[0].set(xlabel=axis_name, ylabel="RMS misfit (%)")
    caption = "The misfit of every row."
    if model.solver.judged_in_percent:
        panels[0].axhline(POOR_FIT, color=COLOURS[1], linewidth=1, linestyle="--")
        caption += f" Above the dashed line, {POOR_FIT:g}%, a fit is poor."
    panels[0].set_ylim(bottom=0)
    panels[0].xaxis.get_major_locator().set_params(integer=axis_name == "row")
    if basins:
        across = shown("mm", us)
        excess = pd.DataFrame(100 * (result.measured / result.solution.computed - 1))
        low, middle, high = excess.quantile([0.1, 0.5, 0.9]).to_numpy()
        offsets = across.from_si(np.array([sensor.position[0] for sensor in model.sensors]))
        panels[1].axhline(0, color=COLOURS[-1], linewidth=1)
        panels[1].errorbar(offsets, middle, [middle - low, high - middle], fmt="o", markersize=4)
        panels[1].set(xlabel=f"offset ({across.label})", ylabel="measured − computed (%)")
        caption += " Right: each sensor's median misfit, with its 10th to 90th percentiles."
    return picture(figure, caption)
