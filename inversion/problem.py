"""What is to be fitted. One drop, one station and a whole survey are the same kind of problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ..datasets.model.cases import Cases
from ..datasets.model.model import Model


@dataclass(frozen=True)
class Problem:
    """Rows of readings, laid against a model.

    The likelihood follows from the model's sensors, and the priors are its parameters' ranges and
    scatter.

    Attributes
    ----------
    model
        With the sensors that are fitted.
    cases
        Each row's known values and recorded pulse. An unknown is NaN.
    measured
        SI readings as (row, reading). NaN marks one that is missing, or not to be trusted.
    fits
        A number for each row. Rows of one number share their unknowns, and -1 is left unsolved.
    absent
        For a layer's name, a mask of the rows that lack it.
    """

    model: Model
    cases: Cases
    measured: np.ndarray
    fits: np.ndarray
    absent: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.measured)

    @property
    def posed(self) -> np.ndarray:
        """Whether each row is to be solved."""
        return self.fits >= 0

    def without(self, rows: np.ndarray) -> "Problem":
        """The same problem, with the `rows` of this mask left unsolved."""
        return replace(self, fits=np.where(rows, -1, self.fits))

    def lacks(self, layer: str) -> np.ndarray:
        """Whether each row is without the `layer` of that name."""
        return self.absent.get(layer, np.zeros(len(self), bool))
