"""The report's sections, in order."""

from ...datasets.output.pages import Block, write_page
from ...datasets.storage.files import PathLike
from ..analysis import Analysis
from . import design, fit, overview, road, slab, stress, traces


def write_report(analysis: Analysis, path: PathLike, us: bool = False) -> None:
    """Write `analysis` to `path` as one page, in US units if `us`."""
    sections: dict[str, list[Block]] = {"Summary": overview.summary(analysis, us)}
    if analysis.solved.any():
        sections["Estimates"] = road.estimates(analysis, us)
        sections["Modulus against stress"] = stress.curves(analysis, us)
        sections["Fit"] = fit.blocks(analysis, us) if analysis.model.solver.predicts else []
        sections["Panels"] = slab.blocks(analysis, us)
        sections["Master curve"] = traces.master_curves(analysis, us)
        sections |= design.sections(analysis, us)
    sections["Route"] = road.route(analysis, us)
    sections["Screening and flags"] = overview.flags(analysis, us)
    sections["Assumptions"] = [analysis.assumptions()]
    kind = "stations fitted together" if analysis.is_pooled else f"{analysis.method} method"
    subtitle = (
        f"{analysis.survey.source} with {analysis.model.source}: "
        f"{analysis.model.solver.name} solver, {kind}"
    )
    write_page(path, "Back-calculation", subtitle, sections)
