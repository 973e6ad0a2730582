"""The plan of a slab, and its deflected shape."""

from itertools import product
from typing import Any

import numpy as np

from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, new_figure, picture, plain
from ...datasets.solvers.slab.solver import SlabSolver
from ..result import Result
from .axes import name_row, shown, telling_rows

_MOST_POSITIONS = 40


def blocks(result: Result, solver: SlabSolver, us: bool) -> list[Block]:
    model, row = result.model, telling_rows(result.table)["typical"]
    cases, metre, sag = result.solution.cases[result.solved], shown("m", us), shown("um", us)
    positions = np.unique(cases[:, [model.index("load.x"), model.index("load.y")]].round(3), axis=0)
    positions = positions[:: 1 + len(positions) // _MOST_POSITIONS]
    height = np.clip(9 * solver.slab.reach(1) / solver.slab.reach(0), 2.5, 7)

    plan, (panel,) = new_figure(height=height)
    _panels(panel, solver, metre)
    for (x, y), tyre in product(positions, solver.patches):
        corner = x + tyre.dx - tyre.length / 2, y + tyre.dy - tyre.width / 2
        _box(
            panel,
            metre,
            *corner,
            tyre.length,
            tyre.width,
            color=COLOURS[1],
            alpha=0.35,
            linewidth=0,
        )
    marks = [(g.name, g.start[:2], g.end[:2], "|-", COLOURS[0]) for g in solver.sensors.gauges]
    marks += [(p.name, (p.x, p.y), (p.x, p.y), "v", COLOURS[2]) for p in solver.sensors.deflections]
    for number, (name, start, end, style, colour) in enumerate(marks):
        ends = metre.from_si(np.array([start, end]))
        panel.plot(*ends.T, style, color=colour, markersize=5)
        shift = (0, -12 if style != "v" else 7 + 9 * (number % 2))
        panel.annotate(
            plain(name),
            ends.mean(axis=0),
            shift,
            textcoords="offset points",
            ha="center",
            fontsize=7,
        )

    # The view closes in on the tyres and sensors.
    places = np.vstack([positions, *(mark[1:3] for mark in marks)])
    margin = 0.45 * min(solver.slab.sides)
    low, high = (
        metre.from_si(end) for end in (places.min(axis=0) - margin, places.max(axis=0) + margin)
    )
    panel.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))

    shape = solver.deflected_shape(model, result.solution.cases[row])
    surface, (panel,) = new_figure(height=height)
    x, y = metre.from_si(shape.x), metre.from_si(shape.y)
    filled = panel.contourf(x, y, sag.from_si(shape.deflection).T, 16, cmap="Blues")
    surface.colorbar(filled, label=f"deflection ({sag.label})", shrink=0.8)
    _panels(panel, solver, metre)
    return [
        picture(
            plan,
            "The panels around the tyres (orange), gauges (blue) and deflection points (green).",
        ),
        picture(
            surface,
            f"The top face's deflection for {name_row(result.table, row)}, by a full solve.",
        ),
    ]


def _panels(panel: Any, solver: SlabSolver, metre: Any) -> None:
    slab = solver.slab
    for (left, right), (near, far) in product(slab.spans(0), slab.spans(1)):
        _box(
            panel,
            metre,
            left,
            near,
            right - left,
            far - near,
            fill=False,
            color=COLOURS[-1],
            linewidth=0.7,
        )
    for axis in (0, 1):
        for span, (_, joint) in product(slab.connections(axis), slab.spans(1 - axis)[:-1]):
            line = [metre.from_si(np.array(values)) for values in (span, [joint, joint])]
            panel.plot(*line[:: 1 - 2 * axis], color=COLOURS[-1], linewidth=3)
    panel.set(xlabel=f"x ({metre.label})", ylabel=f"y ({metre.label})", aspect="equal")
    panel.grid(False)


def _box(panel: Any, metre: Any, *corner_and_size: float, **style: Any) -> None:
    from matplotlib.patches import Rectangle

    x, y, length, width = map(metre.from_si, corner_and_size)
    panel.add_patch(Rectangle((x, y), length, width, **style))
