"""From readings to a network's inputs."""

from typing import Any, NamedTuple

import numpy as np

from ..scaling import Scaling

# Time histories keep this many of their principal components.
COMPONENTS = 16


class Encoding(NamedTuple):
    """Readings are made nearly logarithmic, and then whitened.

    A reading x becomes asinh(x/knee): a logarithm for deflections, and nearly a straight line for
    strains that pass through zero. Traces have no `knee`; they become their size and their shape.
    `reach` is the farthest that a training sample lay from the centre.
    """

    knee: np.ndarray
    centre: np.ndarray
    axes: np.ndarray
    reach: np.ndarray

    @classmethod
    def learn(cls, readings: np.ndarray, traces: bool) -> "Encoding":
        """The encoding that suits these (case, reading) training samples."""
        knee = np.empty(0) if traces else knee_of(readings)
        features = _features(readings, knee)
        scaling = Scaling.whiten(features)
        axes = scaling.forward[:, -COMPONENTS:] if traces else scaling.forward
        reach = np.linalg.norm((features - scaling.centre) @ axes, axis=1).max()
        return cls(knee, scaling.centre, axes, np.asarray(reach))

    def apply(self, readings: Any, xp: Any = np) -> Any:
        """(case, component), from SI `readings` as (case, reading)."""
        return (_features(readings, self.knee, xp) - self.centre) @ self.axes


def knee_of(readings: np.ndarray) -> np.ndarray:
    """For each column: about its least size if it keeps one sign, or else a usual size."""
    low, middle, high = np.quantile(readings, [0.01, 0.5, 0.99], axis=0)
    nearest_zero = np.minimum(abs(low), abs(high))
    knee = np.where(low * high > 0, nearest_zero, abs(middle) + (high - low) / 4)
    return np.where(knee > 0, knee, 1.0)


def _features(readings: Any, knee: np.ndarray, xp: Any = np) -> Any:
    if len(knee):
        return xp.arcsinh(readings / knee)
    size = xp.sqrt(xp.sum(readings * readings, axis=1, keepdims=True))
    # The size is repeated so that it leads the principal components, and is not lost among them.
    return xp.concatenate([xp.log(size)] * COMPONENTS + [readings / size], axis=1)
