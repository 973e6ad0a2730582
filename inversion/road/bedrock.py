"""Testing a survey for rock, and solving it again where there is some."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...datasets.solvers.layered.solver import LayeredSolver
from ..checks.binding import Drops
from ..fitting.solution import Solution, group_rows, solve
from .rock_evidence import WRONG_MODEL, depth_to_rock, judge_sections, on_rock

SHORT_ARRAY = 1.5  # m


@dataclass(frozen=True)
class Bedrock:
    """`sections` has each section's verdict and depth. `columns` are for the results table."""

    sections: pd.DataFrame
    columns: dict[str, np.ndarray]


def find_bedrock(
    drops: Drops,
    solver: LayeredSolver,
    solution: Solution,
    section: np.ndarray,
    labels: np.ndarray | None,
    adopt: bool,
) -> Bedrock | None:
    """Test for rock, unless the model settles it. Where it is clear, `solution` is solved anew."""
    model, subgrade = drops.model, solver.strata[-1]
    modulus = model[f"{subgrade.name}.modulus"]
    rows = np.flatnonzero(np.isfinite(solution.cost))
    if solver.bottom or subgrade.material == "rock" or not modulus.unknown or not rows.size:
        return None
    offsets = {abs(sensor.position[0]) for sensor in model.sensors}
    too_few = not model.time and len(offsets) < len(model.unknowns) + 2
    if too_few or (max(offsets) < SHORT_ARRAY and not model.time):
        drops.cautions.append(
            f"With {len(offsets)} sensors reaching {1000 * max(offsets):.0f} mm, rock cannot be "
            "excluded. If there is any within a few metres, the subgrade is softer than shown."
        )
    if too_few:
        return None

    rocky, thickness = on_rock(model, solver), len(model.parameters)
    verdicts = judge_sections(drops, rocky, solution, section, rows)
    if not adopt:
        verdicts["verdict"] = verdicts["verdict"].replace("rock", "doubtful")
    columns = {}
    own = verdicts.reindex(section)
    suspected = rows[own["verdict"].to_numpy()[rows] != "none"]
    if suspected.size:
        scatter = verdicts["scatter"][verdicts["verdict"] != "none"].median()
        known = rocky.changed(rocky.parameters[-1].name, bounds=None, value=1.0, cov=scatter)
        cases = np.insert(drops.cases, thickness, own["thickness"].to_numpy(), axis=1)
        again = solve(known, cases, drops.measured, group_rows(suspected, labels), solution.shares)

        # The section's own drops must agree with the basin that stood for them.
        costs = pd.DataFrame({"gain": solution.cost - again.cost, "left": again.cost})
        usual = costs.iloc[suspected].groupby(section[suspected]).median()
        allowed = np.inf if model.time else WRONG_MODEL * (len(model.sensors) - len(model.unknowns))
        agrees = (usual["gain"] > 0) & (usual["left"] < allowed)
        verdicts.loc[usual.index[~agrees], "verdict"] = "doubtful"
        clear = verdicts["verdict"].reindex(section[suspected]).to_numpy() == "rock"
        adopted, doubted = suspected[clear], suspected[~clear]
        depth = depth_to_rock(known, again.cases)
        solution.put(adopted, again._replace(cases=np.delete(again.cases, thickness, 1)), adopted)
        drops.flags.add(doubted, "possible rock")
        columns["rock_depth_m"] = _only(adopted, depth)
        if doubted.size:
            with_rock = modulus.unit.from_si(again.cases[:, model.index(modulus.name)])
            columns["possible_rock_depth_m"] = _only(doubted, depth)
            columns[modulus.column_for("with_rock")] = _only(doubted, with_rock)
    _tell(drops, verdicts, modulus.column_for("with_rock"))
    shown = {
        "rock": verdicts["verdict"].replace("rock", "adopted"),
        "rock_depth_m": verdicts["depth_m"].where(verdicts["verdict"] != "none"),
        "rock_evidence": verdicts["evidence"],
    }
    return Bedrock(pd.DataFrame(shown).rename_axis("section").reset_index(), columns)


def _only(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    kept = np.full(len(values), np.nan)
    kept[rows] = values[rows]
    return kept


def _tell(drops: Drops, verdicts: pd.DataFrame, other_column: str) -> None:
    def where(verdict: str) -> str:
        depths = verdicts["depth_m"][verdicts["verdict"] == verdict]
        span = " to ".join(dict.fromkeys(f"{d:.1f}" for d in (depths.min(), depths.max())))
        return f"{span} m down in {len(depths)} of {len(verdicts)} sections"

    found = set(verdicts["verdict"])
    if "rock" in found:
        drops.cautions.append(
            f"A stiff layer was found {where('rock')}, and the moduli there allow for it as rigid "
            'rock. Soil that stiffens with depth looks the same; bottom = "halfspace" rules it out.'
        )
    if "doubtful" in found:
        drops.cautions.append(
            f"There may be a stiff layer {where('doubtful')}. The half-space was kept there; "
            f"{other_column} is the subgrade if the layer is real."
        )
    if found == {"none"}:
        drops.notes.append("Each section was tested for a stiff layer, and none shows one.")
