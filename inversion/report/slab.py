"""The plan of a slab, and its deflected shape."""

from itertools import product
from typing import Any

import numpy as np

from ...datasets.model.quantities import LOAD_X, LOAD_Y
from ...datasets.model.sensors import Span, Spot
from ...datasets.model.structure import JointedSlab
from ...datasets.model.units import Unit
from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain
from ...datasets.solvers.slab.solver import deflected_shape
from ...fem.slab import Slab
from ..analysis import Analysis
from .axes import name_row, shown, telling_rows

_MOST_POSITIONS = 40
_MARGIN = 0.45  # of a panel, around the tyres and sensors


def blocks(analysis: Analysis, us: bool) -> list[Block]:
    """The plan and the deflected shape, if the model is a slab."""
    if (slab := analysis.model.slab) is None:
        return []
    height = np.clip(9 * slab.geometry.reach(1) / slab.geometry.reach(0), 2.5, 7)
    return [_plan(analysis, slab, height, us), _surface(analysis, slab.geometry, height, us)]


def _plan(analysis: Analysis, slab: JointedSlab, height: float, us: bool) -> Picture:
    gear = np.column_stack([analysis.posterior.values(each.name) for each in (LOAD_X, LOAD_Y)])
    positions = np.unique(gear[analysis.solved].round(3), axis=0)
    positions = positions[:: 1 + len(positions) // _MOST_POSITIONS]
    metre = shown("m", us)
    figure, (panel,) = new_figure(height=height)
    _panels(panel, slab.geometry, metre)
    for (x, y), tyre in product(positions, slab.prints):
        corner = x + tyre.dx - tyre.length / 2, y + tyre.dy - tyre.width / 2
        size = tyre.length, tyre.width
        _box(panel, metre, *corner, *size, color=COLOURS[1], alpha=0.35, linewidth=0)

    places = [positions]
    for number, sensor in enumerate(analysis.model.sensors):
        match sensor.place:
            case Span(start, end):
                ends, style, colour, rise = np.array([start, end])[:, :2], "|-", COLOURS[0], -12
            case Spot(x, y):  # the names of neighbours take turns at two heights
                ends, style, colour, rise = (
                    np.array([[x, y]]),
                    "v",
                    COLOURS[2],
                    7 + 9 * (number % 2),
                )
            case _:
                continue
        places.append(ends)
        panel.plot(*metre.from_si(ends).T, style, color=colour, markersize=5)
        middle, text = metre.from_si(ends).mean(axis=0), {"ha": "center", "fontsize": 7}
        panel.annotate(plain(sensor.name), middle, (0, rise), textcoords="offset points", **text)

    marked, margin = np.vstack(places), _MARGIN * min(slab.geometry.sides)
    low, high = (
        metre.from_si(marked.min(axis=0) - margin),
        metre.from_si(marked.max(axis=0) + margin),
    )
    panel.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    return picture(
        figure, "The panels around the tyres (orange), gauges (blue) and deflection points (green)."
    )


def _surface(analysis: Analysis, slab: Slab, height: float, us: bool) -> Picture:
    row, metre, sag = telling_rows(analysis)["typical"], shown("m", us), shown("um", us)
    model, typical = analysis.posterior.at(row)
    shape = deflected_shape(model, typical.take(0))
    figure, (panel,) = new_figure(height=height)
    x, y = metre.from_si(shape.x), metre.from_si(shape.y)
    filled = panel.contourf(x, y, sag.from_si(shape.deflection).T, 16, cmap="Blues")
    figure.colorbar(filled, label=f"deflection ({sag.label})", shrink=0.8)
    _panels(panel, slab, metre)
    where = name_row(analysis.survey, row)
    return picture(figure, f"The top face's deflection for {where}, by a full solve.")


def _panels(panel: Any, slab: Slab, metre: Unit) -> None:
    outline = {"fill": False, "color": COLOURS[-1], "linewidth": 0.7}
    for (left, right), (near, far) in product(slab.spans(0), slab.spans(1)):
        _box(panel, metre, left, near, right - left, far - near, **outline)
    for axis in (0, 1):
        for span, (_, joint) in product(slab.connections(axis), slab.spans(1 - axis)[:-1]):
            x, y = (span, [joint, joint]) if axis == 0 else ([joint, joint], span)
            panel.plot(*metre.from_si(np.array([x, y])), color=COLOURS[-1], linewidth=3)
    panel.set(xlabel=f"x ({metre.label})", ylabel=f"y ({metre.label})", aspect="equal")
    panel.grid(False)


def _box(panel: Any, metre: Unit, *corner_and_size: float, **style: Any) -> None:
    from matplotlib.patches import Rectangle

    x, y, length, width = map(metre.from_si, corner_and_size)
    panel.add_patch(Rectangle((x, y), length, width, **style))
