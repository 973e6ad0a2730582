"""The ranges that a network was trained over, and the values at which it was held."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...datasets.model.parameters import Parameter
from ...datasets.model.sensors import POSITION_TOLERANCE

# A uniform share of a range has this standard deviation.
SHARE_SPREAD = 12**-0.5
_INPUT_MARGIN = 0.001  # of a range: an input further beyond it is outside the training
_SAME_VALUE = 2e-3  # a known value is another than the network's if it differs by a larger share


class Ranges(NamedTuple):
    """Where each range starts and how wide it is, in logarithms where `log`, as (parameter,)."""

    log: np.ndarray
    start: np.ndarray
    width: np.ndarray

    @classmethod
    def of(cls, parameters: Sequence[Parameter]) -> "Ranges":
        """Those of `parameters`, which all have bounds."""
        ends = [np.log(p.bounds or ()) if p.log else p.bounds for p in parameters]
        start, end = np.reshape(np.array(ends, float), (-1, 2)).T
        return cls(np.array([p.log for p in parameters], bool), start, end - start)

    def to_shares(self, values: Any, xp: Any = np) -> Any:
        """Where (case, parameter) SI `values` lie in their ranges, from 0 to 1."""
        # The inner `where` keeps NaN out of the derivative of the branch that is not taken.
        placed = xp.where(self.log, xp.log(xp.where(self.log, values, 1.0)), values)
        return (placed - self.start) / self.width

    def from_shares(self, shares: Any, xp: Any = np) -> Any:
        """The inverse of `to_shares`."""
        placed = shares * self.width + self.start
        return xp.where(self.log, xp.exp(xp.where(self.log, placed, 0.0)), placed)


def centred(shares: Any) -> Any:
    """`shares` of ranges at the unit size that a network takes and gives."""
    return (shares - 0.5) / SHARE_SPREAD


def beyond(shares: Any, margin: float = _INPUT_MARGIN) -> Any:
    """Whether each of `shares` is outside its range by more than `margin`, or is not a number."""
    return ~(abs(shares - 0.5) < 0.5 + margin)


def differs(parameter: Parameter, values: Any) -> Any:
    """Whether each of the SI `values` is another than the one value of `parameter`."""
    value = parameter.value or 0.0
    least = POSITION_TOLERANCE if parameter.unit.dimension == "length" else 0.0
    if parameter.unit.symbol in ("um", "mil", "nm"):  # a displacement, and not a position
        least = 0.0
    return abs(values - value) > max(least, _SAME_VALUE * abs(value))
