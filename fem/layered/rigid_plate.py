"""From wavenumbers to deflections under a smooth rigid plate, on any layered ground.

The contact pressure is a sum of modes P₂ₙ(t)/t, where t = √(1 - r²/R²) and P is Legendre's
polynomial. Their Hankel transforms are the spherical Bessel functions j₂ₙ(kR). The first is
Boussinesq's pressure on a half-space, and carries the whole force. The others carry none, and take
the sizes at which they do no work on the surface, which then settles as one (Galerkin's method).
The plate never lifts off.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from ..quadrature import panel_rule

MODES = 8


def rigid_plate_rule(
    radius: float, offsets: Sequence[float], edges: Sequence[float], counts: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Wavenumbers, and the weights that `under_rigid_plate` needs, as (wavenumber, row, mode).

    They turn kF into each mode's effect on each sensor, and then on each mode but the first.
    """
    from scipy.special import j0, spherical_jn

    r, orders = np.abs(np.asarray(offsets, float)), 2 * np.arange(MODES)
    beside = r[r > radius]

    def bessels(k: np.ndarray) -> np.ndarray:
        modes = spherical_jn(orders, k[:, None] * radius)
        rows = np.hstack([modes, j0(k[:, None] * beside)])
        return (rows[:, :, None] * modes[:, None]).reshape(len(k), -1)

    k, weights = panel_rule(edges, counts, bessels, radius + max(radius, *r), logarithmic=True)
    weights = weights.reshape(len(k), -1, MODES)
    # Past the last node kF is constant, so the rest of each integral is a half-space's.
    whole = np.vstack([np.diag(np.pi / (4 * orders + 2)), _half_space(beside / radius)]) / radius
    weights[-1] += whole - weights.sum(axis=0)
    # A sensor on the plate reads its settlement, which is the first mode's work.
    sensors = np.where(r > radius, MODES - 1 + np.cumsum(r > radius), 0)
    return k, weights[:, [*sensors, *range(1, MODES)]] / (2 * np.pi)


def under_rigid_plate(flexibility: Any, weights: Any) -> Any:
    """Deflection per newton as (..., sensor), from kF as (..., wavenumber)."""
    effects = jnp.tensordot(flexibility, weights, axes=1)
    for _ in range(MODES - 1):  # Gaussian elimination, of the last mode that is left
        size = effects[..., -1:, :-1] / effects[..., -1:, -1:]
        effects = effects[..., :-1, :-1] - effects[..., :-1, -1:] * size
    return effects[..., 0]


def _half_space(distance: np.ndarray) -> np.ndarray:
    """∫ j₂ₙ(x) J₀(x·distance) dx as (distance, mode), past the rim: Weber and Schafheitlin's."""
    from scipy.special import gamma, hyp2f1

    n, inverse = np.arange(MODES), 1 / distance[:, None]
    size = np.sqrt(np.pi) / 2 * gamma(n + 0.5) / (gamma(0.5 - n) * gamma(2 * n + 1.5))
    return size * inverse ** (2 * n + 1) * hyp2f1(n + 0.5, n + 0.5, 2 * n + 1.5, inverse**2)
