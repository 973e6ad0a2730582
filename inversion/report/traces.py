"""Plots of time histories, and of the master curves that they give."""

import numpy as np

from ...datasets.model.quantities import FORCE
from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain, readable_log
from ..analysis import Analysis
from ..road.stiffness import dynamic_modulus, informed_band
from .axes import fit_title, name_row, shown, telling_rows


def histories(analysis: Analysis, us: bool) -> Picture:
    """The measured and computed traces of the typical and the worst fit."""
    from matplotlib import colormaps

    model, rows = analysis.model, telling_rows(analysis)
    rows = {name: row for name, row in rows.items() if name != "best"}
    down, force, across = shown("um", us), shown("kN", us), shown("mm", us)
    time, distance = 1000 * np.array(model.times), [abs(s.offset) for s in model.sensors]
    order = np.argsort(distance, kind="stable")
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(order)))
    figure, panels = new_figure(len(rows), 2, height=3.6, width_ratios=[3, 2])
    for (name, row), history, loop in zip(rows.items(), panels[::2], panels[1::2], strict=True):
        case = analysis.posterior.at(row)[1].take(0)
        load = force.from_si(case[FORCE.name] * case.pulses)
        measured, computed = (
            model.by_sensor(down.from_si(values[row]))
            for values in (analysis.quality.measured, analysis.posterior.computed)
        )
        for rank, (sensor, colour) in enumerate(zip(order, colours, strict=True)):
            offset = f"{across.from_si(model.sensors[sensor].offset):.4g} {across.label}"
            history.plot(time, measured[sensor], ".", color=colour, markersize=3)
            history.plot(time, computed[sensor], color=colour, linewidth=1, label=offset)
            if rank in (0, len(order) // 2, len(order) - 1):
                loop.plot(measured[sensor], load, ".", color=colour, markersize=3)
                loop.plot(computed[sensor], load, color=colour, linewidth=1)
        history.set_title(fit_title(analysis, name, row), fontsize=10)
        history.set(xlabel="time (ms)", ylabel=f"deflection ({down.label})")
        loop.set(xlabel=f"deflection ({down.label})", ylabel=f"load ({force.label})")
    panels[0].legend(frameon=False, fontsize=8, ncols=2)
    caption = (
        "Measured traces, less their drift (dots), and computed ones (lines). Right: "
        "load-deflection loops, whose area is the energy that the pavement took."
    )
    return picture(figure, caption)


def master_curves(analysis: Analysis, us: bool) -> list[Block]:
    """Each viscoelastic layer's modulus against frequency, for the typical fit."""
    row, stiffness = telling_rows(analysis)["typical"], shown("MPa", us)
    typical, frequency, pictures = analysis.posterior.at(row), np.logspace(-1, 4, 81), []
    for stratum in analysis.road.dynamic_moduli if analysis.road else ():
        value, low, high = stiffness.from_si(
            dynamic_modulus(analysis.posterior.around(row), stratum, frequency)[row].T
        )
        first, last = informed_band(*typical)
        figure, (panel,) = new_figure(height=3.6)
        panel.axvspan(first, last, color=COLOURS[4], alpha=0.2, label="constrained by the pulse")
        panel.fill_between(frequency, low, high, color=COLOURS[5], alpha=0.45, label="90% band")
        panel.loglog(frequency, value, "--", color=COLOURS[0], label="extrapolated")
        inside = (frequency > first) & (frequency < last)
        panel.loglog(frequency[inside], value[inside], color=COLOURS[0], linewidth=2.5)
        panel.set(xlabel="frequency (Hz)", ylabel=plain(f"{stratum.name} |E*| ({stiffness.label})"))
        for axis in (panel.xaxis, panel.yaxis):
            readable_log(axis)
        panel.legend(frameon=False)
        caption = (
            f"Stiffness at the test's temperature, for {name_row(analysis.survey, row)}. The "
            f"pulse has its energy from {first:.0f} to {last:.0f} Hz. Outside that, the curve and "
            "its band follow from the assumed shape, not from the data."
        )
        pictures.append(picture(figure, caption))
    return pictures
