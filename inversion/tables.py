"""An analysis as tables: the one place where its numbers get column names and display units."""

import numpy as np
import pandas as pd

from ..datasets.model.columns import Column, by_heading
from ..datasets.model.quantities import FORCE
from ..datasets.model.units import unit
from .analysis import Analysis
from .design.findings import PERCENT
from .design.summary import SectionTable
from .posterior import Marginal
from .road.bedrock import Bedrock, rock_depths
from .road.rock_evidence import Evidence, Verdict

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


def sections_table(analysis: Analysis, us: bool = False) -> pd.DataFrame | None:
    """A row for each uniform section and load level, with its test for rock. None off a road."""
    bedrock = analysis.road and analysis.road.bedrock
    if analysis.assessment:
        sections = analysis.assessment.sections.section
        columns = _section_columns(analysis, analysis.assessment.sections)
    elif bedrock:
        sections = bedrock.evidence.sections
        columns = [Column("section", sections)]
    else:
        return None
    if bedrock:
        columns += rock_columns(bedrock.evidence, sections)
    return pd.DataFrame(by_heading(columns, us))


def line_columns(analysis: Analysis, table: SectionTable) -> list[Column]:
    """The labels that say which line each section is on, as the survey has them."""
    survey = analysis.survey
    labels = survey.carried[list(survey.line_headings)].groupby(survey.passes).transform("first")
    return [Column(str(name), own.to_numpy()[table.first_row]) for name, own in labels.items()]


def rock_columns(evidence: Evidence, sections: np.ndarray) -> list[Column]:
    """The verdict on rock for each of `sections`, its depth and its evidence. Blank if untested."""

    def spread(values: np.ndarray | list[str]) -> np.ndarray:
        return pd.Series(values, evidence.sections).reindex(sections).to_numpy()

    depth = np.where(evidence.verdict == Verdict.NONE, np.nan, evidence.depth)
    return [
        Column("rock", spread([Verdict(each).name.lower() for each in evidence.verdict])),
        Column("rock_depth", spread(depth), unit("m")),
        Column("rock_evidence", spread(evidence.fall)),
    ]


def _answers(analysis: Analysis) -> list[Column]:
    count, road = len(analysis.survey), analysis.road
    by_layer = road.dynamic_moduli.values() if road else ()
    marginals = [marginal for by_frequency in by_layer for marginal in by_frequency.values()]
    marginals += analysis.estimates
    columns = [column for marginal in marginals for column in _with_interval(marginal)]
    columns += misfit_columns(analysis)
    columns.append(Column("solver", np.full(count, analysis.model.solver.name, object)))
    if road:
        columns.append(Column("section", road.section))
        columns += _rows_on_rock(road.bedrock, count) if road.bedrock else []
    return columns


def _with_interval(marginal: Marginal) -> list[Column]:
    ends = {"": marginal.value, "low": marginal.low, "high": marginal.high}
    return [Column.of_parameter(marginal.parameter, values, end) for end, values in ends.items()]


def _rows_on_rock(bedrock: Bedrock, count: int) -> list[Column]:
    columns = []
    if bedrock.adopted:
        columns.append(Column("rock_depth", rock_depths(bedrock.adopted, count), unit("m")))
    if (doubted := bedrock.doubted) and doubted.rows.size:
        modulus = np.full(count, np.nan)
        modulus[doubted.rows] = doubted.cases[bedrock.modulus.name]
        columns.append(Column("possible_rock_depth", rock_depths(doubted, count), unit("m")))
        columns.append(Column.of_parameter(bedrock.modulus, modulus, "with_rock"))
    return columns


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
