"""What every forecasting model is: settings that learn a list of arrays, and predict from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from ...metrics import mse
from ...scaling import Scaling

Weights = list[np.ndarray]


@dataclass(frozen=True)
class Examples:
    """The `inputs` of some cases, section by section, and the `change` that followed.

    `sample_weight` is how much each case should count, with a mean of one. `perfect` is the index
    of an undamaged road, or infinite if it has none.
    """

    inputs: pd.DataFrame
    change: np.ndarray
    sample_weight: np.ndarray | None = None
    perfect: float = np.inf


@dataclass(frozen=True)
class Learner(ABC):
    """A way to predict the change from the latest survey."""

    def tuned(self, training: Examples, validation: Examples, seed: int) -> Self:
        """These settings, with any that are searched for set to the best on `validation`."""
        return self

    def fit(self, examples: Examples, seed: int) -> Weights:
        """Everything that `predict` needs."""
        return []

    @abstractmethod
    def predict(self, weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
        """The change for each row of `inputs`."""


Settings = TypeVar("Settings", bound=Learner)


def best_of(
    candidates: Sequence[Settings], training: Examples, validation: Examples, seed: int
) -> Settings:
    """The one of `candidates` with the least validation error."""

    def error(candidate: Settings) -> float:
        return mse(
            validation.change, candidate.predict(candidate.fit(training, seed), validation.inputs)
        )

    return min(candidates, key=error)


def learn_encoding(inputs: pd.DataFrame) -> np.ndarray:
    """For each input: a median for gaps, two limits for outliers, a centre and a scale."""
    median = inputs.median().fillna(0).to_numpy()
    values = np.where(inputs.isna(), median, inputs)
    least, low, high, most = np.quantile(values, [0, 0.002, 0.998, 1], axis=0)
    low, high = np.where(low < high, [low, high], [least, most])  # keep a rare category
    scaling = Scaling.standardise(values.clip(low, high))
    return np.stack([median, low, high, scaling.centre, np.diag(scaling.backward)])


def encode(encoding: np.ndarray, inputs: pd.DataFrame) -> np.ndarray:
    """The inputs as standardised float32, with no gaps."""
    median, low, high, centre, scale = encoding
    values = np.where(inputs.isna(), median, inputs).clip(low, high)
    return ((values - centre) / scale).astype(np.float32)


def with_role(inputs: pd.DataFrame, *roles: str) -> np.ndarray:
    """Which of the `inputs`, named (role, source, detail), have one of these `roles`."""
    return inputs.columns.get_level_values(0).isin(roles)


def with_detail(inputs: pd.DataFrame, detail: str) -> np.ndarray:
    """Which of the `inputs`, named (role, source, detail), have this `detail`."""
    return inputs.columns.get_level_values(2).isin([detail])


def work_done(inputs: pd.DataFrame) -> np.ndarray:
    """(case, kind): whether each kind of work falls between the latest survey and the forecast."""
    return inputs.loc[:, with_role(inputs, "work") & with_detail(inputs, "done")].to_numpy()
