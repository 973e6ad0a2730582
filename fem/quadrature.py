"""Weights for integrating a smooth function against one that oscillates.

The smooth factor, which depends on the pavement, is interpolated on a few Legendre panels. The
oscillating one depends only on the device, and is integrated against the interpolants once.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.polynomial import legendre

_gauss = cache(legendre.leggauss)


def panel_rule(
    edges: Sequence[float],
    counts: Sequence[int],
    factor: Callable[[np.ndarray], np.ndarray],
    rate: float,
    logarithmic: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes x and weights W such that ∫ f(x) factor(x) dx = f(nodes) @ W for a smooth f.

    The panels between `edges` get `counts` nodes; if `logarithmic`, all but one that starts at
    zero are spaced in log x. `factor` maps (n,) points to (n, outputs) values, and turns by at
    most `rate` radians per unit of x.
    """
    nodes, weights = [], []
    for start, end, count in zip(edges[:-1], edges[1:], counts, strict=True):
        in_log = logarithmic and start > 0
        transform, inverse = (np.log, np.exp) if in_log else (np.asarray, np.asarray)
        middle = (transform(end) + transform(start)) / 2
        half = (transform(end) - transform(start)) / 2
        local, local_weights = _gauss(count)
        nodes.append(inverse(middle + half * local))

        # Pieces short enough for both the polynomials and the oscillation.
        cuts = np.union1d(
            inverse(middle + half * np.linspace(-1, 1, 2 + count // 6)),
            np.linspace(start, end, 2 + int(rate * (end - start) / 16)),
        )
        points, lengths = _composite_gauss(cuts)
        moments = legendre.legvander((transform(points) - middle) / half, count - 1).T * lengths
        to_series = legendre.legvander(local, count - 1) * (np.arange(count) + 0.5)
        weights.append(local_weights[:, None] * to_series @ (moments @ factor(points)))
    return np.concatenate(nodes), np.concatenate(weights)


def _composite_gauss(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    local, weights = _gauss(16)
    half = np.diff(cuts)[:, None] / 2
    return (cuts[:-1, None] + half * (1 + local)).ravel(), (half * weights).ravel()
