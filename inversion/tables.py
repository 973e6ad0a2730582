"""An analysis as tables: the one place where its numbers get column names and display units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..datasets.model.columns import Column, by_heading
from ..datasets.model.notices import Notices
from ..datasets.model.quantities import FORCE, LATITUDE, LONGITUDE
from ..datasets.model.units import unit
from .analysis import Analysis
from .design.findings import PERCENT
from .design.summary import SectionTable
from .posterior import Marginal

# What identifies a row comes first, in this order.
_LEADING = ("file", "lane", "station", "station_m", "event", "case", "drop", FORCE.column)


def results_table(analysis: Analysis, us: bool = False) -> pd.DataFrame:
    """A row for every drop: what identifies it, the answers, the other inputs, then the rest.

    An input whose name is taken becomes `input_*`. `us` asks for US customary units.
    """
    answers, details = by_heading(_answers(analysis), us), by_heading(_details(analysis), us)
    leading = identity_columns(analysis)
    taken = {name.lower() for name in (*answers, *details)}
    others = [c for c in analysis.survey.columns() if c.heading() not in _LEADING]
    inputs = {}
    for column in others:
        heading = column.heading(us)
        while heading.lower() in taken:
            heading = f"input_{heading}"
        taken.add(heading.lower())
        inputs[heading] = column.shown(us)
    return pd.DataFrame(by_heading(leading, us) | answers | inputs | details)


def identity_columns(analysis: Analysis) -> list[Column]:
    """The survey's columns by which an engineer knows a row."""
    columns = {column.heading(): column for column in analysis.survey.columns()}
    return [columns[heading] for heading in _LEADING if heading in columns]


def misfit_columns(analysis: Analysis) -> list[Column]:
    """Each row's RMS misfit, and its flags."""
    flags = analysis.notices.by_row(len(analysis.survey))
    return [Column("rms", analysis.quality.rms, PERCENT), Column("flags", flags)]


def stations_table(analysis: Analysis, us: bool = False) -> pd.DataFrame | None:
    """A row for each station, with the answers of its drop nearest the reference load.

    Its misfit and flags are those of all its drops. None off a road.
    """
    if analysis.road is None:
        return None
    survey, count = analysis.survey, len(analysis.survey)
    stations, rows = survey.stations, telling_drops(analysis)
    place = [c for c in identity_columns(analysis) if c.heading() not in ("drop", FORCE.column)]
    if survey.visits.any():
        place.append(Column("visit", survey.visits + 1))
    place.append(Column.of_parameter(FORCE, analysis.posterior.values(FORCE.name)))
    values = analysis.assessment.values if analysis.assessment else {}
    design = [kind.column(own) for kind, own in values.items() if kind.from_fit]
    fixes = [
        Column.of_parameter(each, survey.values(each))
        for each in (LATITUDE, LONGITUDE)
        if each.name in survey.recorded
    ]
    columns = by_heading([*place, *_estimates(analysis), *_ground(analysis), *design, *fixes], us)
    table = pd.DataFrame({heading: values[rows] for heading, values in columns.items()})
    # The user's own columns come too, where they tell of the station and not of one drop.
    steady = survey.carried.astype(str).groupby(stations).nunique().max() == 1
    taken = {heading.lower() for heading in (*table, "drop", "drops", "rms_pct", "flags")}
    kept = [n for n in survey.carried if (steady[n] or n == "time") and str(n).lower() not in taken]
    table = table.assign(**{str(name): survey.carried[name].array[rows] for name in kept})
    table.insert(len(by_heading(place)), "drops", np.bincount(stations))
    squares = pd.Series(analysis.quality.rms**2).groupby(stations).mean().to_numpy()
    flags = Notices(
        replace(flag, rows=np.unique(stations[flag.rows])) for flag in analysis.notices.flags(count)
    )
    misfit = Column("rms", np.sqrt(squares), PERCENT), Column("flags", flags.by_row(len(rows)))
    return table.assign(**by_heading(misfit))


def telling_drops(analysis: Analysis) -> np.ndarray:
    """For each station, the row of the sound drop whose load is nearest the reference load."""
    survey, reference = analysis.survey, analysis.model.design.reference_load
    with np.errstate(invalid="ignore", divide="ignore"):
        gap = abs(np.log(analysis.posterior.values(FORCE.name) / reference))
    keys = gap, ~analysis.posterior.problem.counted, analysis.quality.failed, ~analysis.solved
    order = np.lexsort((*keys, survey.stations))
    return order[np.unique(survey.stations[order], return_index=True)[1]]


def sections_table(analysis: Analysis, us: bool = False) -> pd.DataFrame | None:
    """A row for each uniform section and load level. None without design values."""
    if not (analysis.road and analysis.assessment):
        return None
    table = analysis.assessment.sections
    columns = _section_columns(analysis, table)
    if bedrock := analysis.road.bedrock:
        # Deep soil is blank, and must count as deeper than any rock.
        depths = np.where(analysis.solved, np.nan_to_num(bedrock.depth.value, nan=np.inf), np.nan)
        own = pd.DataFrame(np.c_[depths, bedrock.chance]).groupby(analysis.road.section).median()
        depth, chance = own.replace(np.inf, np.nan).reindex(table.section).to_numpy().T
        columns += [Column("rock_depth", depth, unit("m")), Column("rock_chance", chance, PERCENT)]
    return pd.DataFrame(by_heading(columns, us))


def line_columns(analysis: Analysis, table: SectionTable) -> list[Column]:
    """The labels that say which line each section is on, as the survey has them."""
    survey = analysis.survey
    labels = survey.carried[list(survey.line_headings)].groupby(survey.passes).transform("first")
    return [Column(str(name), own.to_numpy()[table.first_row]) for name, own in labels.items()]


def _answers(analysis: Analysis) -> list[Column]:
    solver = Column("solver", np.full(len(analysis.survey), analysis.model.solver.name, object))
    return [*_estimates(analysis), *misfit_columns(analysis), solver, *_ground(analysis)]


def _estimates(analysis: Analysis) -> list[Column]:
    by_layer = analysis.road.dynamic_moduli.values() if analysis.road else ()
    marginals = [marginal for by_frequency in by_layer for marginal in by_frequency.values()]
    return [column for each in marginals + analysis.estimates for column in _with_interval(each)]


def _ground(analysis: Analysis) -> list[Column]:
    """Each row's section, and its rock."""
    if (road := analysis.road) is None:
        return []
    columns = [Column("section", road.section)]
    if road.bedrock:
        columns += _with_interval(road.bedrock.depth)
        columns.append(Column("rock_chance", road.bedrock.chance, PERCENT))
    return columns


def _with_interval(marginal: Marginal) -> list[Column]:
    ends = {"": marginal.value, "low": marginal.low, "high": marginal.high}
    return [Column.of_parameter(marginal.parameter, values, end) for end, values in ends.items()]


def _details(analysis: Analysis) -> list[Column]:
    """The design values, and the solver's readings at the answer: for traces, their peaks."""
    model, values = analysis.model, analysis.assessment.values if analysis.assessment else {}
    peaks = model.by_sensor(analysis.posterior.computed).max(axis=-1)
    computed = zip(model.sensors, peaks.T, strict=True)
    return [
        *(kind.column(by_row) for kind, by_row in values.items()),
        *(Column.of_sensor(sensor, readings, "computed_") for sensor, readings in computed),
    ]


def _section_columns(analysis: Analysis, table: SectionTable) -> list[Column]:
    columns = [Column("section", table.section), *line_columns(analysis, table)]
    if np.isfinite(table.start).any():
        columns += [Column("from", table.start, unit("m")), Column("to", table.end, unit("m"))]
        columns.append(Column("stations", table.stations))
    columns += [
        Column("rows", table.rows),
        Column.of_parameter(FORCE, table.load),
        Column.of_parameter(FORCE, table.least_load, "min"),
        Column.of_parameter(FORCE, table.most_load, "max"),
        Column("drops", table.drops),
        Column("flagged", table.flagged),
        Column("failed", table.failed),
    ]
    for kind, means in table.means.items():
        columns.append(kind.column(means, "mean"))
        columns.append(kind.column(table.cautious[kind], f"p{kind.percentile}"))
    return columns
