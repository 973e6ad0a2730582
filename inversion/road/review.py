"""The look along a layered pavement that follows its fits: sections, rock and faulty sensors."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ...datasets.model.notices import Notices
from ...datasets.model.structure import Pavement, Stratum
from ...datasets.model.survey import Survey
from ..checks.repeats import SEATING
from ..posterior import Marginal, Posterior
from ..thresholds import Thresholds
from .bedrock import Bedrock, find_bedrock
from .offsets import check_offsets
from .sections import uniform_sections
from .stiffness import dynamic_moduli
from .stress_laws import review_stress_laws


@dataclass(frozen=True)
class Road:
    """What is known of a layered pavement beyond its single fits.

    Attributes
    ----------
    pavement
        Its layers, as the model states them.
    section
        Each row's uniform section, from 1.
    bedrock
        The test for rock, if one was made.
    dynamic_moduli
        For each viscoelastic layer, |E*| by frequency (Hz).
    effective_moduli
        For each stress-dependent layer, the uniform modulus that stands for it under each drop.
    """

    pavement: Pavement
    section: np.ndarray
    bedrock: Bedrock | None
    dynamic_moduli: Mapping[Stratum, Mapping[int, Marginal]]
    effective_moduli: Mapping[Stratum, Marginal] = field(default_factory=dict)


def review_road(
    survey: Survey,
    posterior: Posterior,
    notices: Notices,
    thresholds: Thresholds,
    adopt_rock: bool,
) -> tuple[Posterior, Road | None]:
    """The posterior, with a stretch of its own where rock is adopted, and the road if it is one."""
    problem, (deep,) = posterior.problem, posterior.stretches
    if (pavement := problem.model.pavement) is None:
        return posterior, None
    section = uniform_sections(survey, problem.model.sensors, thresholds.sections)
    files = survey.places.files()
    bedrock = find_bedrock(posterior, section, files, notices, thresholds.rock, adopt_rock)
    left_out = notices.of(SEATING).mask(len(survey))
    if bedrock and bedrock.adopted:
        posterior = posterior.revised(bedrock.adopted)
        left_out[bedrock.adopted.rows] = True
    # Each file may come from another machine.
    for file in np.unique(files[deep.rows]):
        own = deep.take(((files == file) & ~left_out)[deep.rows])
        check_offsets(own, problem.measured[own.rows], notices, thresholds.offsets)
    moduli = {
        each: dynamic_moduli(posterior, each) for each in pavement.strata if each.viscoelastic
    }
    effective = review_stress_laws(survey, posterior, pavement, notices)
    return posterior, Road(pavement, section, bedrock, moduli, effective)
