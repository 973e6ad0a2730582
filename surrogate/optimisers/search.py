"""The loop of a population search, which jellyfish search and particle swarm share.

Every member proposes a move from where it is, and remembers the best place that it has been.
A method says only how the moves are proposed.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array


class Population(NamedTuple):
    """The members, as (member, dimension) arrays, and the `cost` of each one's `best` place."""

    position: Array
    velocity: Array
    best: Array
    cost: Array

    @property
    def leader(self) -> Array:
        """The best place that any member has found."""
        return self.best[jnp.argmin(self.cost)]


class Method(Protocol):
    """How many members there are, how long they search, and how they move."""

    @property
    def population(self) -> int:
        """The number of members."""
        ...

    @property
    def iterations(self) -> int:
        """How many times each member is scored."""
        ...

    def move(self, members: Population, time: Array, low: Array, high: Array, key: Array) -> Array:
        """The next positions (member, dimension), inside the box.

        Parameters
        ----------
        members
            The population as it stands.
        time
            The share of the search that is done, from 0 to 1.
        low, high
            The box's corners, as (dimension,).
        key
            A JAX random key for this move.
        """
        ...


class Minimum(NamedTuple):
    """The result of `minimise`.

    Attributes
    ----------
    position
        The best place found, as (dimension,).
    cost
        The cost there.
    curve
        The least cost after each iteration, as (iteration,).
    """

    position: Array
    cost: Array
    curve: Array


def minimise(
    cost: Callable[[Array], Array], low: Any, high: Any, method: Method, key: Array
) -> Minimum:
    """Search a box for the least cost, with a population and no derivatives.

    The whole search is one compiled loop, and may itself be jitted. The first iteration scores
    random positions.

    Parameters
    ----------
    cost
        A JAX function from one position (dimension,) to a number. NaN counts as the worst.
    low, high
        The box's corners, as (dimension,).
    method
        How the members move: `JellyfishSearch` or `ParticleSwarm`.
    key
        A JAX random key. The same key gives the same search.
    """
    low, high = jnp.asarray(low, float), jnp.asarray(high, float)

    def iterate(members: Population, index: Array) -> tuple[Population, Array]:
        moved = method.move(members, index / method.iterations, low, high, keys[index + 1])
        moved = jnp.where(index == 0, members.position, moved)
        # In turn rather than all at once, so that each member's arrays stay in a CPU's cache.
        found = jax.lax.map(cost, moved, batch_size=None if on_cpu else method.population)
        better = found < members.cost
        members = Population(
            moved,
            moved - members.position,
            jnp.where(better[:, None], moved, members.best),
            jnp.where(better, found, members.cost),
        )
        return members, members.cost.min()

    on_cpu = jax.default_backend() == "cpu"
    keys = jax.random.split(key, method.iterations + 1)
    start = jax.random.uniform(keys[0], (method.population, len(low)), low.dtype, low, high)
    members = Population(start, jnp.zeros_like(start), start, jnp.full(len(start), jnp.inf))
    members, curve = jax.lax.scan(iterate, members, jnp.arange(method.iterations))
    return Minimum(members.leader, curve[-1], curve)
