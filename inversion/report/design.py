"""The design values as sections of a page. Their size does not grow with the survey."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...datasets.output.pages import MAX_TABLE_ROWS, Block, show_number
from ...datasets.output.plots import COLOURS, Picture, new_figure, picture, plain
from ..analysis import Analysis
from ..design import indices
from ..design.assessment import Assessment
from ..design.findings import MODULI, PERCENT, DesignValue
from ..design.fitted_road import FittedRoad
from ..design.summary import SectionTable
from ..tables import line_columns
from .axes import along, shown

_MOST_DOTS, _MOST_CURVES = 3000, 6


def sections(analysis: Analysis, us: bool) -> dict[str, list[Block]]:
    """Headings and their blocks: the sections with their moduli, and each topic of results."""
    if (assessment := analysis.assessment) is None:
        return {}
    table, length, force = assessment.sections, shown("m", us), shown("kN", us)
    number = {"Section": table.section}
    level = {f"Load ({force.label})": force.from_si(table.load)}
    extent = number | {
        each.stem.capitalize(): each.values for each in line_columns(analysis, table)
    }
    if np.isfinite(table.start).any():
        extent[f"From ({length.label})"] = length.from_si(table.start)
        extent[f"To ({length.label})"] = length.from_si(table.end)
    extent |= level | {"Drops": table.drops, "Flagged": table.flagged, "Failed": table.failed}

    cells = _cells_by_topic(table, us)
    blocks: dict[str, list[Block]] = {
        MODULI: [
            "Each cell gives the mean and, in brackets, the cautious percentile: the 15th, or the "
            "85th for deflections, strains and the like. Load levels are kept apart, and failed "
            "fits are left out.",
            pd.DataFrame(extent | cells.pop(MODULI, {})),
            *_along_the_road(assessment, us),
        ]
    }
    blocks |= {topic: [pd.DataFrame(number | level | own)] for topic, own in cells.items()}
    blocks.setdefault(indices.TOPIC, []).extend(_surface_moduli(assessment.road, us))
    return blocks


def _cells_by_topic(table: SectionTable, us: bool) -> dict[str, dict[str, Any]]:
    """For each topic, its columns by heading. A corrected value follows the one as tested."""
    topics: dict[str, dict[str, Any]] = {}
    for tested in dict.fromkeys(replace(kind, corrected=False) for kind in table.means):
        for kind in (tested, replace(tested, corrected=True)):
            if kind.topic and kind in table.means:
                topics.setdefault(kind.topic, {})[_heading(kind, us)] = _cells(kind, table, us)
    return topics


def _heading(kind: DesignValue, us: bool) -> str:
    words = f"{kind.label}, corrected" if kind.corrected else kind.label
    symbol = "%" if kind.unit == PERCENT else shown(kind.unit, us).label
    return f"{words} ({symbol})" if symbol else words


def _cells(kind: DesignValue, table: SectionTable, us: bool) -> list[str]:
    values = shown(kind.unit, us).from_si(np.c_[table.means[kind], table.cautious[kind]])
    cells = [
        "" if np.isnan(mean) else f"{show_number(mean)}\u00a0({show_number(cautious)})"
        for mean, cautious in values[:MAX_TABLE_ROWS]
    ]
    return cells + [""] * (len(values) - len(cells))


def _along_the_road(assessment: Assessment, us: bool) -> list[Picture]:
    # A corrected value comes after the one as tested, and takes its place.
    plotted = {kind.stem: kind for kind in assessment.values if kind.plotted}.values()
    if not plotted:
        return []
    road = assessment.road
    place, axis_name = along(road.survey, us)
    rows = np.flatnonzero(road.used)
    stride = 1 + len(rows) // _MOST_DOTS
    rows = np.sort(np.random.default_rng(0).permutation(rows)[::stride])

    figure, axes = new_figure(len(plotted), height=1.9, sharex=True)
    for panel, kind in zip(axes, plotted, strict=True):
        values = shown(kind.unit, us).from_si(assessment.values[kind][rows])
        for turn, colour in enumerate(COLOURS):
            own = (road.section[rows] - 1) % len(COLOURS) == turn
            panel.plot(place[rows][own], values[own], ".", color=colour, markersize=4)
        panel.set_title(plain(_heading(kind, us)), loc="left", fontsize=10)
        if kind.logarithmic and (values > 0).any() and not (values == 0).any():
            panel.set_yscale("log")
    axes[-1].set_xlabel(axis_name)
    caption = "Along the road. The colour changes with the section."
    if stride > 1:
        caption += f" One drop in {stride} is drawn."
    return [picture(figure, caption)]


def _surface_moduli(road: FittedRoad, us: bool) -> list[Picture]:
    if len(road.offsets) < 2:
        return []
    distances, basins = road.radial()
    moduli = {
        distance: indices.surface_modulus(
            road.force, road.radius, distance, deflection, road.rigid_plate
        )[road.used]
        for distance, deflection in zip(distances, basins.T, strict=True)
    }
    section = road.section[road.used]
    medians = pd.DataFrame(moduli).groupby(section).median().dropna(axis=1, how="all")
    if medians.empty:
        return []
    longest = pd.Series(section).value_counts().index[:_MOST_CURVES].sort_values()
    length, stiffness = shown("mm", us), shown("MPa", us)
    figure, (panel,) = new_figure(height=3)
    for number in longest:
        own = medians.loc[number].dropna()
        curve = length.from_si(own.index), stiffness.from_si(own)
        panel.plot(*curve, "o-", markersize=4, label=f"Section {number}")
    panel.set(xlabel=f"offset ({length.label})", ylabel=f"surface modulus ({stiffness.label})")
    panel.set_ylim(bottom=0)
    panel.legend(frameon=False, ncols=3)
    which = "the longest sections" if len(medians) > _MOST_CURVES else "each section"
    caption = (
        f"Median surface modulus of {which}. Level outer values mean a linear subgrade; rising "
        "ones mean rock, or soil that stiffens with depth or at low stress."
    )
    return [picture(figure, caption)]
