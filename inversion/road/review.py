"""The steps that follow a fit only on a layered pavement: sections, rock and design values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.solvers.layered.solver import LayeredSolver
from ..checks.binding import ABSENT, Drops
from ..design import Assessment, assess, uniform_sections
from ..fitting.solution import Solution
from ..tabulation import join
from .bedrock import find_bedrock
from .offsets import check_offsets
from .stiffness import modulus_columns


@dataclass(frozen=True)
class Road:
    """Columns that lead and follow the estimates, and each section's test for rock, if made."""

    moduli: dict[str, np.ndarray]
    columns: dict[str, np.ndarray]
    rock: pd.DataFrame | None
    used: np.ndarray


def review_road(
    drops: Drops,
    solver: LayeredSolver,
    solution: Solution,
    seated: np.ndarray,
    labels: np.ndarray | None,
    adopt_rock: bool,
) -> Road:
    """Look along the road for what no single fit shows. Rock, if found, revises `solution`."""
    model, used = drops.model, np.isfinite(solution.cost) & ~seated
    columns = {"section": uniform_sections(drops.table, model)}
    if rock := find_bedrock(drops, solver, solution, columns["section"], labels, adopt_rock):
        columns |= rock.columns
    if not model.time:
        off_rock = np.isnan(columns.get("rock_depth_m", np.nan))
        check_offsets(drops, solution, np.flatnonzero(used & off_rock))

    moduli, names = {}, [parameter.name for parameter in model.parameters]
    for stratum in solver.strata:
        if stratum.is_viscoelastic(names):
            moduli |= modulus_columns(model, stratum, solution)
        if (thickness := f"{stratum.name}.thickness") in names:
            absent = drops.cases[:, model.index(thickness)] == ABSENT
            own = [unknown.name.startswith(f"{stratum.name}.") for unknown in model.unknowns]
            for shares in (solution.shares, solution.low, solution.high, solution.sd):
                shares[np.ix_(absent, own)] = np.nan
    return Road(moduli, columns, rock.sections if rock else None, used)


def design_values(
    drops: Drops, road: Road, solution: Solution, answers: dict[str, np.ndarray]
) -> tuple[Assessment, pd.DataFrame]:
    """The engineering results, and the table of sections with their tests for rock."""
    known = {"used": road.used, "rock_depth_m": np.full(len(drops), np.nan)} | answers
    cases = solution.cases[:, : len(drops.model.parameters)]
    assessment = assess(drops.model, join(drops.table, known, {}), cases)
    drops.notes.extend(assessment.notes)
    if road.rock is None:
        return assessment, assessment.sections
    return assessment, assessment.sections.merge(road.rock, on="section", how="left")
