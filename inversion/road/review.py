"""The look along a layered pavement that follows its fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...datasets.model.cases import Cases
from ...datasets.model.model import Model
from ...datasets.model.notices import Notices
from ...datasets.model.structure import Pavement, Stratum
from ...datasets.model.survey import Survey
from ..pooling.common import DEEP_ROCK, Common, depth_to_rock
from ..posterior import Marginal, Posterior
from ..thresholds import Thresholds
from .bedrock import ROCK_DEPTH, Bedrock, review_bedrock
from .machine import review_machine
from .stiffness import derived_values, dynamic_moduli, layer_values
from .stress_laws import log_effective_moduli, review_stress_laws


@dataclass(frozen=True)
class Road:
    """What is known of a layered pavement beyond its unknowns.

    Attributes
    ----------
    pavement
        Its layers, with the physics that they were fitted with.
    section
        Each row's uniform section, from 1.
    bedrock
        The depth to rock, unless the model states its bottom.
    dynamic_moduli
        For each layer with a Prony series or a master curve, |E*| by frequency (Hz).
    derived
        What else follows for a layer, by the name that it would have as a parameter: an effective
        or a tied modulus, k1, or a phase angle.
    """

    pavement: Pavement
    section: np.ndarray
    bedrock: Bedrock | None
    dynamic_moduli: Mapping[Stratum, Mapping[int, Marginal]]
    derived: Mapping[str, Marginal]


def review_road(
    survey: Survey,
    posterior: Posterior,
    section: np.ndarray,
    common: Sequence[Common],
    notices: Notices,
    thresholds: Thresholds,
) -> Road:
    """The road of `posterior`, given what its stretches have in `common`. It adds to `notices`."""
    pavement = posterior.problem.model.pavement
    assert pavement is not None
    bedrock = review_bedrock(posterior, common, notices)
    review_machine(posterior.problem.model, common, notices, thresholds)
    moduli = {
        each: dynamic_moduli(posterior, each) for each in pavement.strata if each.viscoelastic
    }
    derived = layer_values(posterior) | review_stress_laws(survey, posterior, pavement, notices)
    return Road(pavement, section, bedrock, moduli, derived)


def road_samples(model: Model, cases: Cases, rows: np.ndarray) -> dict[str, np.ndarray]:
    """By name, what follows for the layers and the rock from (sample, row) `cases` of `model`."""
    assert model.pavement is not None
    found = {each.name: own for each, own in derived_values(model.pavement, cases).items()}
    if strata := model.pavement.stress_dependent:
        moduli = np.moveaxis(np.exp(log_effective_moduli(model, cases, rows)), -1, 0)
        found |= {
            each.effective_modulus.name: own for each, own in zip(strata, moduli, strict=True)
        }
    depth = depth_to_rock(model, cases) if model.pavement.bottom == "rigid" else np.inf
    found[ROCK_DEPTH.name] = np.where(depth < DEEP_ROCK, depth, np.full(cases.shape, np.inf))
    return found
