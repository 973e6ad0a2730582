"""What the finite elements hand on: how a pavement differs from a linear one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..layered.stresses import Response
from ..layers import Layer


class Correction(NamedTuple):
    """The `change` in the readings from the linear pavement that has the `effective_moduli` (Pa).

    Both pavements are solved on one mesh, so most of its error cancels.
    """

    effective_moduli: np.ndarray
    change: Any


class Solution(NamedTuple):
    """One case's answer. Unless it `settled`, every number in it is NaN.

    Attributes
    ----------
    deflection : (sensor,) or (point,)
        In m, downward positive. Under a pulse it is the peak.
    effective_moduli : (layer,)
        The uniform modulus (Pa) that stores the layer's strain energy at the same strains; under a
        pulse, both are summed over time. A linear layer's is its own `modulus`.
    history : (sensor, time)
        Under a pulse, the deflection (m) at each of the plan's `time`.
    response
        Under wheels, the displacement, strain and stress at each point.
    """

    deflection: np.ndarray
    effective_moduli: np.ndarray
    settled: bool
    history: np.ndarray | None = None
    response: Response | None = None


def linear_layers(layers: Sequence[Layer], moduli: np.ndarray) -> list[Layer]:
    """`layers` with the given `moduli` (Pa) in place of their laws."""
    pairs = zip(layers, moduli, strict=True)
    return [layer._replace(modulus=modulus, stress_law=None) for layer, modulus in pairs]
