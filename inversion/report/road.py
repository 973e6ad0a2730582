"""Plots along the road, and its plan."""

import numpy as np

from ...datasets.model.quantities import LATITUDE, LONGITUDE
from ...datasets.output.pages import Block
from ...datasets.output.plots import COLOURS, new_figure, picture, plain, readable_log
from ..analysis import Analysis
from ..design.findings import both
from ..fitting.quality import NOT_CONVERGED, POOR_FIT
from ..posterior import Marginal
from ..tables import telling_drops
from .axes import MOST_POINTS, along, label, shown, thinned, whole_ticks

_EARTH_RADIUS = 6371e3  # m
_OF_LAWS = "k1", "k2", "k3", "phase"
_CROWDED, _MOST_FIXES = 400, 5000  # rows


def estimates(analysis: Analysis, us: bool) -> list[Block]:
    """Each unknown and each critical strain along the road, with its interval."""
    marginals, count = _along_the_road(analysis), len(analysis.survey)
    place, axis_name = along(analysis.survey, us)
    drawn = np.ones(count, bool)
    if analysis.is_pooled:
        drawn = np.isin(np.arange(count), telling_drops(analysis))
    figure, panels = new_figure(len(marginals), height=2.0, sharex=True)
    poor = analysis.notices.of(POOR_FIT, NOT_CONVERGED).mask(count)
    size = 4 if drawn.sum() < _CROWDED else 2
    for marginal, panel in zip(marginals, panels, strict=True):
        unknown, weak = marginal.parameter, marginal.loose | marginal.on_bound
        ends = np.where(drawn, [marginal.value, marginal.low, marginal.high], np.nan)
        value, low, high = map(shown(unknown.unit, us).from_si, ends)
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
        panel.set_title(plain(label(unknown, us)), loc="left", fontsize=10, y=1)
        if unknown.log:
            panel.set_yscale("log")
            readable_log(panel.yaxis)
    panels[0].legend(
        loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3, frameon=False, fontsize=9
    )
    panels[-1].set_xlabel(axis_name)
    whole_ticks(panels[-1], place)
    caption = "Each estimate with its 90% interval."
    if analysis.road and analysis.road.pavement.stress_dependent:
        load = both(analysis.model.design.reference_load, "kN", "lbf")
        drop = f"the drop nearest {load}" if analysis.is_pooled else "each drop"
        caption += f" A stress-dependent layer's modulus is its effective one under {drop}."
    if analysis.strains:
        caption += " Strains are under the design wheels, with the asphalt as it was tested."
    if drawn.sum() > MOST_POINTS:
        caption += " Each mark is the median of neighbouring drops."
    return [picture(figure, caption)]


def _along_the_road(analysis: Analysis) -> list[Marginal]:
    """What is worth a plot. The laws' own parameters change little, and have one of their own."""
    marginals, bedrock = analysis.estimates, analysis.road and analysis.road.bedrock
    if analysis.is_pooled:
        marginals = [each for each in marginals if each.parameter.key not in _OF_LAWS]
    rock = [bedrock.depth] if bedrock and np.isfinite(bedrock.depth.value).any() else []
    return [*marginals, *analysis.strains, *rock]


def route(analysis: Analysis, us: bool) -> list[Block]:
    """A plan from the GPS positions, coloured by the last layer's estimate."""
    north, east = (np.radians(analysis.survey.values(each)) for each in (LATITUDE, LONGITUDE))
    fixed = np.flatnonzero(
        (abs(north) < np.pi / 2) & (abs(east) <= np.pi) & ((north != 0) | (east != 0))
    )
    fixed = fixed[analysis.solved[fixed]][:: 1 + len(fixed) // _MOST_FIXES]
    if len(fixed) < 2:
        return []
    north, east, distance = north[fixed], np.unwrap(east[fixed]), shown("m", us)
    x, y = (
        distance.from_si(_EARTH_RADIUS * angle)
        for angle in ((east - east[0]) * np.cos(north.mean()), north - north[0])
    )
    moduli = [each for each in analysis.estimates if each.parameter.key == "modulus"]
    marginal = (moduli or analysis.estimates)[-1]
    unknown = marginal.parameter
    value = shown(unknown.unit, us).from_si(marginal.value[fixed])

    figure, (panel,) = new_figure(height=4)
    figure.colorbar(panel.scatter(x, y, c=value, s=22), label=plain(label(unknown, us)))
    panel.annotate("first drop", (0, 0), (6, 6), textcoords="offset points")
    panel.set(xlabel=f"east ({distance.label})", ylabel=f"north ({distance.label})")
    panel.set_aspect("equal", "datalim")
    start = np.degrees([north[0], east[0]])
    return [
        picture(
            figure, "The route from its GPS fixes, which start at {:.5f}°, {:.5f}°.".format(*start)
        )
    ]
