"""The simple forecasts that any other has to beat."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..features import LATEST, LEAD, RATE
from .huber import huber_slopes
from .learner import (
    Examples,
    Learner,
    Weights,
    best_of,
    encode,
    learn_encoding,
    with_role,
    work_done,
)


@dataclass(frozen=True)
class LastValue(Learner):
    """Nothing changes."""

    def predict(self, weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
        """No change, for each row of `inputs`."""
        return np.zeros(len(inputs))


@dataclass(frozen=True)
class Drift(Learner):
    """The straight line through the first and last surveys since the latest work."""

    def predict(self, weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
        """Each section's own rate times the years ahead."""
        return (inputs[RATE] * inputs[LEAD]).to_numpy()


@dataclass(frozen=True)
class Ridge(Learner):
    """Ridge regression with Huber's loss, in which slopes may depend on the lead and on work.

    `penalty`, for standardised inputs, is where a short search starts. Errors
    beyond `huber` standard deviations count linearly.
    """

    penalty: float = 0.4
    huber: float = 2.0

    def tuned(self, training: Examples, validation: Examples, seed: int) -> Self:
        """These settings, with the best of four penalties on `validation`."""
        candidates = [
            replace(self, penalty=self.penalty * factor) for factor in (2.5, 1, 0.25, 0.01)
        ]
        return best_of(candidates, training, validation, seed)

    def fit(self, examples: Examples, seed: int) -> Weights:
        """The inputs' encoding, and the slopes."""
        encoding = learn_encoding(examples.inputs)
        terms = _terms(encoding, examples.inputs)
        penalty = self.penalty * len(terms)
        slopes = huber_slopes(terms, examples.change, examples.sample_weight, penalty, self.huber)
        return [encoding, slopes]

    def predict(self, weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
        """The change for each row of `inputs`."""
        return _terms(weights[0], inputs) @ weights[1]


def _terms(encoding: np.ndarray, inputs: pd.DataFrame) -> np.ndarray:
    """A constant, the inputs and their interactions, whose factors set how hard each is shrunk."""
    scaled = encode(encoding, inputs)
    lead, latest = (inputs.columns.get_loc(name) for name in (LEAD, LATEST))
    # Work takes away a share of the damage: a strong effect, which is hardly shrunk.
    damage = (inputs[LATEST] - encoding[-2, latest]) / encoding[-1, latest]
    past = scaled[:, with_role(inputs, "history")]
    state = np.column_stack([np.full(len(inputs), 30), 30 * damage, 1.5 * past])
    by_work = [kind[:, None] * state for kind in work_done(inputs).T]
    return np.column_stack(
        [np.ones(len(inputs)), scaled, 0.3 * scaled[:, [lead]] * scaled, *by_work]
    )
