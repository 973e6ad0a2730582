"""The report of a back-calculation."""

from ...datasets.output.pages import Block, write_page
from ...datasets.solvers.slab.solver import SlabSolver
from ...datasets.storage.files import PathLike
from ..result import Result
from . import fit, overview, road, slab, traces


def write_report(result: Result, path: PathLike, us: bool = False) -> None:
    """Write `result` as one page, in US units if `us`."""
    sections: dict[str, list[Block]] = {"Summary": overview.summary(result, us)}
    if result.solved.any():
        sections["Estimates"] = road.estimates(result, us)
        sections["Fit"] = fit.blocks(result, us)
        if isinstance(result.model.solver, SlabSolver):
            sections["Panels"] = slab.blocks(result, result.model.solver, us)
        sections["Master curve"] = traces.master_curves(result, us)
        sections["Stiff layer"] = overview.bedrock(result, us)
        if result.assessment:
            sections |= result.assessment.report(us)
    sections["Route"] = road.route(result, us)
    sections["Screening and flags"] = overview.flags(result, us)
    sections["Assumptions"] = [result.assumptions()]
    subtitle = (
        f"{result.measurements.source} with {result.model.source}: "
        f"{result.model.facts['solver']} solver, {result.method} method"
    )
    write_page(path, "Back-calculation", subtitle, sections)
