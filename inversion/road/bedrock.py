"""Testing a survey for rock, and solving it again where there is some."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...datasets.model.notices import Code, Notices, Severity
from ...datasets.model.parameters import Parameter
from ...datasets.model.structure import Pavement
from ..fitting.solving import joined, solve
from ..posterior import Posterior, Stretch
from ..thresholds import RockTest
from .rock_evidence import Evidence, Verdict, depth_to_rock, on_rock, weigh_rock

ROCK = Code("rock", Severity.CAUTION)
NO_ROCK = Code("no rock", Severity.NOTE)
POSSIBLE_ROCK = Code(
    "possible rock", Severity.FLAG, "A stiff layer would fit better, but the evidence is not clear."
)


@dataclass(frozen=True)
class Bedrock:
    """The `evidence` of each section, and its rows solved on rock where that was not dismissed.

    The `adopted` rows are part of the posterior. The `doubted` ones are only another reading.
    `modulus` is the subgrade's.
    """

    evidence: Evidence
    modulus: Parameter
    adopted: Stretch | None = None
    doubted: Stretch | None = None


def find_bedrock(
    posterior: Posterior,
    section: np.ndarray,
    files: np.ndarray,
    notices: Notices,
    test: RockTest,
    adopt: bool,
) -> Bedrock | None:
    """Test each `section` for rock, unless the model settles it. Without `adopt`, none is clear.

    `section` and `files` have a number for each row.
    """
    problem, (deep,) = posterior.problem, posterior.stretches
    model, pavement = problem.model, problem.model.pavement
    if pavement is None or pavement.bottom or pavement.strata[-1].material == "rock":
        return None
    if pavement.stress_dependent:
        notices.add(
            ROCK,
            "The test for rock was left out, since in one basin a stress-dependent soil mimics "
            'it. Deep soil is assumed. To allow for rock, put bottom = "rigid" in the model and '
            f"give {pavement.strata[-1].parameter('thickness')} a range.",
        )
        return None
    modulus = model[pavement.stiffnesses[-1]]
    if not (modulus.unknown and deep.rows.size and _can_see_rock(posterior, notices, test)):
        return None
    evidence = weigh_rock(deep, problem.measured[deep.rows], section[deep.rows], pavement, test)
    if not adopt:
        evidence.verdict[evidence.verdict == Verdict.ADOPTED] = Verdict.DOUBTFUL
    bedrock = Bedrock(evidence, modulus)
    if (evidence.verdict != Verdict.NONE).any():
        rocky = _solved_on_rock(posterior, pavement, evidence, section, files, test)
        _require_agreement(evidence, posterior, rocky, section, test)
        clear = np.isin(section[rocky.rows], evidence.sections[evidence.verdict == Verdict.ADOPTED])
        bedrock = replace(bedrock, adopted=rocky.take(clear), doubted=rocky.take(~clear))
        notices.add(POSSIBLE_ROCK, rows=rocky.rows[~clear])
    _announce(bedrock, notices)
    return bedrock


def rock_depths(stretch: Stretch, count: int) -> np.ndarray:
    """The depth (m) to rock in each of `count` rows, which is NaN outside this rocky `stretch`."""
    assert stretch.model.pavement is not None
    depths = np.full(count, np.nan)
    depths[stretch.rows] = depth_to_rock(stretch.model.pavement, stretch.cases)
    return depths


def _can_see_rock(posterior: Posterior, notices: Notices, test: RockTest) -> bool:
    """Whether there are sensors enough to test. If they cannot exclude rock, that is said."""
    model = posterior.problem.model
    if not model.solver.extensible:
        notices.add(
            ROCK,
            "Rock was not tested for, since a network knows only the layers that it was trained "
            "on. If there is any within a few metres, the subgrade is softer than shown.",
        )
        return False
    if model.times:
        return True  # an echo shows in any trace
    offsets = {abs(sensor.offset) for sensor in model.sensors if sensor.in_basin}
    enough, reach = len(offsets) >= len(model.unknowns) + 2, max(offsets, default=0.0)
    if not enough or reach < test.short_array:
        notices.add(
            ROCK,
            f"With {len(offsets)} sensors reaching {1000 * reach:.0f} mm, rock cannot be "
            "excluded. If there is any within a few metres, the subgrade is softer than shown.",
        )
    return enough


def _solved_on_rock(
    posterior: Posterior,
    pavement: Pavement,
    evidence: Evidence,
    section: np.ndarray,
    files: np.ndarray,
    test: RockTest,
) -> Stretch:
    """The rows of the sections with any evidence, each on rock at its section's uncertain depth."""
    problem, suspected = posterior.problem, evidence.verdict != Verdict.NONE
    rocky = on_rock(problem.model, pavement, test)
    soil, scatter = rocky.unknowns[-1].name, float(np.median(evidence.scatter[suspected]))
    rocky = rocky.changed(soil, bounds=None, value=1.0, cov=scatter)
    thickness = pd.Series(evidence.soil, evidence.sections)[suspected].reindex(section).to_numpy()
    cases = rocky.adopt(problem.cases).with_values({soil: thickness})
    problem = replace(problem, model=rocky, cases=cases)
    guesses = posterior.by_row(lambda stretch: stretch.shares)
    parts = []
    # A file's depths are as uncertain as its own sections say, whatever is read beside it.
    for file in np.unique(files[~np.isnan(thickness)]):
        own = suspected & np.isin(evidence.sections, section[files == file])
        model = rocky.changed(soil, cov=float(np.median(evidence.scatter[own])))
        left_out = np.isnan(thickness) | ~posterior.solved | (files != file)
        parts.append(solve(replace(problem, model=model).without(left_out), guesses))
    return joined(problem, parts)


def _require_agreement(
    evidence: Evidence, posterior: Posterior, rocky: Stretch, section: np.ndarray, test: RockTest
) -> None:
    """Doubt the rock of a section whose own drops disagree with the basin that stood for them."""
    model, before = rocky.model, posterior.by_row(lambda stretch: stretch.cost)[rocky.rows]
    fall, left = (
        pd.Series(costs).groupby(section[rocky.rows]).median().reindex(evidence.sections).to_numpy()
        for costs in (before - rocky.cost, rocky.cost)
    )
    freedom = np.inf if model.times else len(model.sensors) - len(model.unknowns)
    agrees = (fall > 0) & (left < test.wrong_model * freedom)
    evidence.verdict[(evidence.verdict == Verdict.ADOPTED) & ~agrees] = Verdict.DOUBTFUL


def _announce(bedrock: Bedrock, notices: Notices) -> None:
    evidence = bedrock.evidence

    def where(verdict: Verdict) -> str:
        depths = evidence.depth[evidence.verdict == verdict]
        span = " to ".join(dict.fromkeys(f"{d:.1f}" for d in (depths.min(), depths.max())))
        return f"{span} m down in {len(depths)} of {len(evidence.sections)} sections"

    if Verdict.ADOPTED in evidence.verdict:
        notices.add(
            ROCK,
            f"A stiff layer was found {where(Verdict.ADOPTED)}, and the moduli there allow for it "
            'as rigid rock. Soil that stiffens with depth looks the same; bottom = "halfspace" '
            "rules it out.",
        )
    if Verdict.DOUBTFUL in evidence.verdict:
        notices.add(
            ROCK,
            f"There may be a stiff layer {where(Verdict.DOUBTFUL)}. The half-space was kept there; "
            f"{bedrock.modulus.column_for('with_rock')} is the subgrade if the layer is real.",
        )
    if (evidence.verdict == Verdict.NONE).all():
        notices.add(NO_ROCK, "Each section was tested for a stiff layer, and none shows one.")
