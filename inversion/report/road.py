"""Plots along the road, and its plan."""

import numpy as np
import pandas as pd

from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, new_figure, picture, readable_log
from ..fitting.least_squares import on_bound
from ..result import Result
from ..tabulation import is_loose
from .axes import MOST_POINTS, along, label, shown, thinned

_EARTH_RADIUS = 6371.0  # km


def estimates(result: Result, us: bool) -> list[Block]:
    model, solution, table = result.model, result.solution, result.table
    place, axis_name = along(table, us)
    figure, panels = new_figure(len(model.unknowns), height=2.0, sharex=True)
    poor = table["flags"].str.contains("poor fit|not converged").to_numpy()
    size = 4 if len(table) < 400 else 2
    for axis, (unknown, panel) in enumerate(zip(model.unknowns, panels, strict=True)):
        value, low, high = (
            shown(unknown.unit, us).from_si(unknown.from_share(shares[:, axis]))
            for shares in (solution.shares, solution.low, solution.high)
        )
        weak = is_loose(unknown, solution.sd[:, axis]) | on_bound(solution.shares[:, axis])
        panel.vlines(*thinned(place, low, high), color=COLOURS[5], alpha=0.55, linewidth=size / 2.5)
        for rows, name, style in (
            (~weak & ~poor, "estimate", {"marker": "o", "color": COLOURS[0]}),
            (
                weak & ~poor,
                "not identifiable, or on a bound",
                {"marker": "o", "color": COLOURS[-1], "mfc": "w"},
            ),
            (poor, "poor fit", {"marker": "x", "color": COLOURS[1]}),
        ):
            points = thinned(place[rows], value[rows])
            panel.plot(
                *points, linestyle="", markersize=size, markeredgewidth=0.8, label=name, **style
            )
        panel.set_title(label(unknown, us), loc="left", fontsize=10, y=1)
        if unknown.log:
            panel.set_yscale("log")
            readable_log(panel.yaxis)
    panels[0].legend(
        loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3, frameon=False, fontsize=9
    )
    panels[-1].set_xlabel(axis_name)
    if axis_name == "row":
        panels[-1].xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)
    caption = "Each estimate with its 90% interval."
    if len(table) > MOST_POINTS:
        caption += " Each mark is the median of neighbouring drops."
    return [picture(figure, caption)]


def route(result: Result, us: bool) -> list[Block]:
    """A plan from the GPS positions, coloured by the last layer's estimate."""
    table = result.table
    if not {"latitude_deg", "longitude_deg"} <= set(table):
        return []
    north, east = (
        np.radians(pd.to_numeric(table[name], errors="coerce").to_numpy(float))
        for name in ("latitude_deg", "longitude_deg")
    )
    fixed = np.flatnonzero(
        (abs(north) < np.pi / 2) & (abs(east) <= np.pi) & ((north != 0) | (east != 0))
    )
    fixed = fixed[result.solved[fixed]][:: 1 + len(fixed) // 5000]
    if len(fixed) < 2:
        return []
    north, east, distance = north[fixed], np.unwrap(east[fixed]), shown("m", us)
    x, y = (
        distance.from_si(1000 * _EARTH_RADIUS * angle)
        for angle in ((east - east[0]) * np.cos(north.mean()), north - north[0])
    )
    unknowns = result.model.unknowns
    unknown = next((u for u in reversed(unknowns) if u.name.endswith(".modulus")), unknowns[-1])
    value = shown(unknown.unit, us).from_si(
        unknown.unit.to_si(table[unknown.column].to_numpy()[fixed])
    )

    figure, (panel,) = new_figure(height=4)
    figure.colorbar(panel.scatter(x, y, c=value, s=22), label=label(unknown, us))
    panel.annotate("first drop", (0, 0), (6, 6), textcoords="offset points")
    panel.set(xlabel=f"east ({distance.label})", ylabel=f"north ({distance.label})")
    panel.set_aspect("equal", "datalim")
    start = np.degrees([north[0], east[0]])
    return [
        picture(
            figure, "The route from its GPS fixes, which start at {:.5f}°, {:.5f}°.".format(*start)
        )
    ]
