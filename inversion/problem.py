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
    stretches
        A number for each row's stretch of road, from zero. Without them, the rows are one stretch.
    seating, guessed_pulse
        Masks of the rows that only bed the plate, and of those whose pulse is only the default.
    shared_errors
        What all rows of a stretch have wrong with them, as (stretch, source, reading): the share by
        which one standard deviation of each source changes each reading.
    priors
        For an unknown's name, each row's own prior in place of the model's: its centre and its
        standard deviation, as (row, 2) shares of the range.
    """

    model: Model
    cases: Cases
    measured: np.ndarray
    fits: np.ndarray
    absent: Mapping[str, np.ndarray] = field(default_factory=dict)
    stretches: np.ndarray | None = None
    seating: np.ndarray | None = None
    guessed_pulse: np.ndarray | None = None
    shared_errors: np.ndarray | None = None
    priors: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.measured)

    @property
    def posed(self) -> np.ndarray:
        """Whether each row is to be solved."""
        return self.fits >= 0

    @property
    def counted(self) -> np.ndarray:
        """Whether each row has a say in what its station and its stretch share."""
        return np.ones(len(self), bool) if self.seating is None else ~self.seating

    def guesses_pulse(self, rows: np.ndarray) -> bool:
        """Whether none of these `rows` has a stated pulse."""
        return self.guessed_pulse is not None and bool(self.guessed_pulse[rows].all())

    def without(self, rows: np.ndarray) -> "Problem":
        """The same problem, with the `rows` of this mask left unsolved."""
        return replace(self, fits=np.where(rows, -1, self.fits))

    def lacks(self, layer: str) -> np.ndarray:
        """Whether each row is without the `layer` of that name."""
        return self.absent.get(layer, np.zeros(len(self), bool))
