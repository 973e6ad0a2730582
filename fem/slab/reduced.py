"""The reduced slab model and its evaluation: a few small matrix products for each sample."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .footprint import integration_weights, interpolation_weights
from .geometry import SlabParameters
from .system import stiffness_ratios


class ReducedSlab(NamedTuple):
    """Each reading as a short sum of (a function of the moduli) × (a function of the position).

    Every field is a NumPy array, so this is a pytree, and `ReducedSlab(**model._asdict())` brings
    a stored one back. A channel is one gauge at one height, or a deflection point.

    Attributes
    ----------
    bed_nodes, joint_nodes, steel_nodes
        The logarithms of the stiffness ratios k/Ec, Ej/Ec and 1/Ec (in SI) at which the amplitudes
        are tabulated.
    amplitudes
        The functions of the moduli, as (node, channel, rank), for every triple of those nodes.
    influences
        The functions of the position, as (x mode and y mode, channel, rank).
    x_edges, y_edges
        The edges (m) of the cells that the tyres can reach.
    x_modes, y_modes
        Each mode's polynomial on those cells, as (3, cell, mode).
    patch_limits
        The tyre prints (m) about the gear's position, as (axis, low or high, patch).
    shift_edges
        The gauges' shifts (m) between which readings are quadratic.
    channels
        Which channel each gauge is at each height, as (gauge, height). Deflections follow.
    bounds
        Where the model holds, as (low or high, parameter) in the order of `SlabParameters`.
    held
        Whether each parameter's range was a point, as (parameter,).
    error
        The largest difference from full solves, as a share of the peak reading.
    """

    bed_nodes: np.ndarray
    joint_nodes: np.ndarray
    steel_nodes: np.ndarray
    amplitudes: np.ndarray
    influences: np.ndarray
    x_edges: np.ndarray
    x_modes: np.ndarray
    y_edges: np.ndarray
    y_modes: np.ndarray
    patch_limits: np.ndarray
    shift_edges: np.ndarray
    channels: np.ndarray
    bounds: np.ndarray
    held: np.ndarray
    error: np.ndarray


def slab_readings(model: ReducedSlab, parameters: SlabParameters) -> Any:
    """The sensors' readings for one sample, from a reduced model.

    A pure JAX function for `jit`, `vmap` and `grad`, inside `jax.enable_x64()`.

    Parameters
    ----------
    model
        From `reduce_slab`.
    parameters
        The sample, in SI. The force is free, and a held parameter's derivative is zero.

    Returns
    -------
    readings
        Gauge strains (tension positive), then deflections (m, downward), as (sensor,). They hold a
        little beyond the model's ranges, so that differences can be taken at a bound. Further out
        they are NaN.
    """
    import jax
    import jax.numpy as jnp

    from ..precision import require_float64

    require_float64()
    model = jax.tree.map(jnp.asarray, model)
    values = [jnp.asarray(value, float) for value in parameters]
    parameters = SlabParameters(
        *(
            jnp.where(held, jax.lax.stop_gradient(value), value)
            for value, held in zip(values, model.held, strict=True)
        )
    )
    inside = [
        jnp.all((low <= value) & (value <= high))
        for value, low, high in zip(parameters, *model.bounds, strict=True)
    ]
    logs = jnp.log(jnp.stack(stiffness_ratios(parameters)))
    channels = tabulated(model, logs, footprint(model, parameters.x, parameters.y), jnp)
    shares = interpolation_weights(model.shift_edges, parameters.gauge_shift)
    strains = (channels[model.channels] * shares).sum(axis=-1)
    readings = jnp.concatenate([strains, channels[model.channels.size :]])
    scale = parameters.force / parameters.concrete_modulus
    return readings * scale * jnp.where(jnp.stack(inside).all(), 1.0, jnp.nan)


# The steps below also run on NumPy (`xp`), so that checking a new model compiles nothing.


def footprint(model: ReducedSlab, x: Any, y: Any) -> Any:
    """How much of each pair of x and y modes lies under the gear."""
    along_x = integration_weights(model.x_edges, model.x_modes, x + model.patch_limits[0])
    along_y = integration_weights(model.y_edges, model.y_modes, y + model.patch_limits[1])
    return (along_x[:, :, None] * along_y[:, None, :]).sum(axis=0).ravel()


def tabulated(model: ReducedSlab, logs: Any, weights: Any, xp: Any) -> Any:
    """The channels per unit force and concrete modulus, under a `footprint`."""
    nodes = model.bed_nodes, model.joint_nodes, model.steel_nodes
    shares = reduce(xp.kron, [_lagrange(at, log, xp) for at, log in zip(nodes, logs, strict=True)])
    amplitudes = xp.tensordot(shares, model.amplitudes, axes=1)
    return (amplitudes * xp.tensordot(weights, model.influences, axes=1)).sum(axis=-1)


def _lagrange(nodes: Any, value: Any, xp: Any) -> Any:
    own = np.eye(len(nodes), dtype=bool)
    return xp.where(own, 1.0, (value - nodes) / (nodes[:, None] - nodes + own)).prod(axis=1)
