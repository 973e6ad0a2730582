"""A scale on which good and bad roads change, and are measured, about equally."""

from typing import NamedTuple

import numpy as np


class Damage(NamedTuple):
    """An index's signed distance from its `perfect` value, to a `power` below one.

    An index with no perfect end, where `perfect` is infinite, is left as it is.
    """

    perfect: float
    power: float

    def of(self, index: np.ndarray) -> np.ndarray:
        """The damage at these values of the index."""
        if np.isinf(self.perfect):
            return index
        return _signed_power(index - self.perfect, self.power)

    def to_index(self, damage: np.ndarray) -> np.ndarray:
        """The values of the index at this damage."""
        if np.isinf(self.perfect):
            return damage
        return self.perfect + _signed_power(damage, 1 / self.power)


def _signed_power(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** power
