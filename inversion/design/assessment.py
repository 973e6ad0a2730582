"""Every engineering result of a back-calculated survey."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.model.model import Model
from ...datasets.model.units import unit
from ...datasets.output.pages import Block
from . import aashto
from .concrete import PERCENT, add_slab
from .indices import add_indices
from .joints import add_joints
from .life import add_life, explain_life
from .response import respond
from .summary import summarise
from .survey import Findings, Quantity, Survey, gather
from .temperature import add_temperatures, moduli_at


@dataclass(frozen=True)
class Assessment:
    """New `columns` for the results, a table of `sections`, and `notes` on what both rest on.

    `sections` has a row for each section and load level. `quantities` holds what it summarises.
    """

    columns: dict[str, np.ndarray]
    sections: pd.DataFrame
    notes: list[str]
    survey: Survey
    quantities: dict[str, Quantity]

    def report(self, us: bool = False) -> dict[str, list[Block]]:
        """Its sections of the report, in US units if `us`. The notes are not among them."""
        from ..report.design import report_sections

        return report_sections(self.survey, self.quantities, self.sections, us)


def assess(model: Model, table: pd.DataFrame, cases: np.ndarray) -> Assessment:
    """Basin indices, corrected moduli, design values and remaining life for a layered model.

    `table` holds the tidy measurements with `section`, `flags` and `used`, and may have
    `rock_depth_m` and the moduli's intervals. `cases` is the fit, as (row, parameter) in SI with
    NaN in unsolved rows. What cannot be computed is left out or blank, and a note says why.
    """
    findings = Findings()
    survey = gather(model, table, cases, findings)
    at_joint = np.zeros(len(table), bool)
    if len(survey.offsets):
        add_indices(survey, findings)
        temperatures = add_temperatures(survey, findings)
        if survey.having("concrete"):
            at_joint = add_joints(survey, findings)
            add_slab(survey, findings, at_joint)
            findings.notes.append("SNeff and remaining life do not apply to concrete pavements.")
        else:
            _assess_flexible(survey, findings, temperatures)
    findings.notes.append(
        "Section statistics are over solved drops, flagged ones included and seating drops not, "
        "for each load level apart. The cautious value is the 15th percentile, or the 85th where "
        "more is worse."
    )

    fitted = Findings()
    for stem, layer in zip(survey.modulus_stems, survey.layers, strict=True):
        if f"{stem}_mpa" in table:
            blank = np.isnan(survey.numbers(f"{stem}_mpa"))  # as for a layer that is not there
            fitted.add(stem, np.where(blank, np.nan, layer.modulus), unit("MPa"))
    fitted.add("rms", survey.numbers("rms_pct") / 100, PERCENT, 85)
    found = findings.quantities
    columns = {each.column(): each.unit.from_si(each.values) for each in found.values()}
    quantities = fitted.quantities | found
    if at_joint.any():
        findings.notes.append(
            "Layers are taken to be unbroken, so the moduli fitted at a joint do not hold. Section "
            "values of moduli, misfit and basin indices leave joint tests out."
        )
        for stem in quantities.keys() - {"load_transfer", "void_intercept"}:
            away = np.where(at_joint, np.nan, quantities[stem].values)
            quantities[stem] = replace(quantities[stem], values=away)
    sections = summarise(survey, quantities.values())
    return Assessment(columns, sections, findings.notes, survey, quantities)


def _assess_flexible(
    survey: Survey, findings: Findings, temperatures: dict[int, np.ndarray]
) -> None:
    reference = survey.design.reference_temperature
    moduli = moduli_at(survey, {}, reference)
    raw = respond(survey, moduli)
    add_life(survey, findings, raw, moduli, "")
    correction = None
    if temperatures:
        moduli = moduli_at(survey, temperatures, reference)
        corrected = respond(survey, moduli)
        add_life(survey, findings, corrected, moduli, "_corrected")
        if reference != aashto.TEMPERATURE:
            corrected = respond(survey, moduli_at(survey, temperatures, aashto.TEMPERATURE))
        correction = corrected.centre / raw.centre
    findings.notes.extend(explain_life(survey, raw))
    aashto.add_aashto(survey, findings, correction)
