"""The report's figures and words: what was found, and what was flagged."""

from typing import Any

import numpy as np
import pandas as pd

from ...datasets.model.notices import Severity
from ...datasets.output.pages import Block, Note, show_number
from ...fem.viscoelastic import DESIGN_FREQUENCY
from ..analysis import Analysis
from ..posterior import Marginal
from ..tables import identity_columns, misfit_columns
from .axes import label, shown

_POOLED = (
    "Each station's drops are one fit, and a stretch of road shares its kind of soil, its rock and "
    "the machine's errors. Intervals allow for all of those and for thickness, and widen with any "
    "misfit that remains."
)
_SEPARATE = (
    "Intervals allow for the sensors' errors and for every value marked uncertain, and widen where "
    "the misfit is larger than those explain. They take the layers to behave as the model states."
)


def summary(analysis: Analysis, us: bool) -> list[Block]:
    """The headline figures, the cautions, the estimates and where the inputs came from."""
    solved, model = analysis.solved, analysis.model
    figures = {
        "Solved": f"{solved.sum():,} of {len(solved):,}",
        "Flagged": f"{_flagged(analysis).sum():,}",
        "Solver": model.solver.name,
    }
    if not solved.any():
        return [figures, Note("No row could be solved. The flags below give the reasons.")]
    if model.solver.predicts:
        figures["Median RMS misfit"] = f"{100 * np.nanmedian(analysis.quality.rms):.2f}%"
    blocks: list[Block] = [figures, *map(Note, analysis.cautions), summary_table(analysis, us)]
    blocks.append(_POOLED if analysis.is_pooled else _SEPARATE)
    if model.basin.any() and not model.solver.dynamic:
        blocks.append(
            "These are static moduli. A falling weight is a dynamic test, and a static fit "
            "commonly makes the subgrade stiffer than a dynamic one does."
        )
    return [*blocks, analysis.origins]


def summary_table(analysis: Analysis, us: bool) -> pd.DataFrame:
    """The median of each estimate, and of the ends of its interval."""
    named: dict[str, Marginal] = {}
    for stratum, moduli in analysis.road.dynamic_moduli.items() if analysis.road else ():
        name = f"{stratum.name} |E*| at {DESIGN_FREQUENCY} Hz ({shown('MPa', us).label})"
        named[name] = moduli[DESIGN_FREQUENCY]
    named |= {label(each.parameter, us): each for each in analysis.estimates + analysis.strains}

    rows = []
    for name, marginal in named.items() if analysis.solved.any() else ():
        ends = pd.DataFrame(np.c_[marginal.value, marginal.low, marginal.high]).median()
        if marginal.parameter.key in ("k2", "k3"):  # so that linear soil shows as zero
            ends = ends.round(2) + 0.0
        estimate, low, high = map(show_number, shown(marginal.parameter.unit, us).from_si(ends))
        if marginal.loose[analysis.solved].mean() > 0.5:
            estimate = f"about {estimate}, not identifiable"
        rows.append((name, estimate, f"{low} to {high}"))
    many = analysis.solved.sum() > 1
    headings = ["median", "median 90% interval"] if many else ["estimate", "90% interval"]
    return pd.DataFrame(rows, columns=["unknown", *headings])


def flag_table(analysis: Analysis) -> pd.DataFrame:
    """Each flag, the number of its rows, and its meaning."""
    tally = analysis.notices.tally(len(analysis.survey))
    rows = [(flag, count, code.meaning) for flag, code, count in tally]
    return pd.DataFrame(rows, columns=["flag", "rows", "meaning"])


def flags(analysis: Analysis, us: bool) -> list[Block]:
    """The count of each flag, and the flagged rows."""
    if not (flagged := np.flatnonzero(_flagged(analysis))).size:
        return ["No row is flagged."]
    # Unsolved rows first, since the list may be cut short.
    flagged = flagged[np.argsort(analysis.solved[flagged], kind="stable")]
    cells: dict[str, Any] = {"row": flagged + 1}
    for column in (*identity_columns(analysis), *misfit_columns(analysis)):
        values = column.shown(us)[flagged]
        if column.unit.dimension == "length":  # a chainage needs more than three figures
            values = [f"{value:,.7g}" if np.isfinite(value) else "" for value in values]
        cells[column.heading(us)] = values
    return [flag_table(analysis), "Every flagged row stays in the results.", pd.DataFrame(cells)]


def _flagged(analysis: Analysis) -> np.ndarray:
    return analysis.notices.of(Severity.FLAG, Severity.REJECTION).mask(len(analysis.survey))
