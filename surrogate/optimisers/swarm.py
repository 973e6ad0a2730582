"""Particle swarm optimisation (Kennedy and Eberhart 1995), with an inertia weight."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from .fitting import require_positive
from .search import Population


@dataclass(frozen=True)
class ParticleSwarm:
    """Particle swarm optimisation (Kennedy and Eberhart 1995), a method for `minimise`.

    Attributes
    ----------
    population
        The number of particles.
    iterations
        How many times each is scored.
    inertia
        The share of its velocity that a particle keeps.
    cognitive, social
        How strongly it is drawn to its own best place, and to the swarm's.
    """

    population: int = 10
    iterations: int = 20
    inertia: float = 0.5
    cognitive: float = 1.5
    social: float = 1.5

    def __post_init__(self) -> None:
        require_positive(self, "population", "iterations")

    def move(self, members: Population, time: Array, low: Array, high: Array, key: Array) -> Array:
        """The next positions (member, dimension). A particle stops at a wall.

        Parameters
        ----------
        members
            The population as it stands.
        time
            The share of the search that is done, from 0 to 1. The swarm does not use it.
        low, high
            The box's corners, as (dimension,).
        key
            A JAX random key for this move.
        """
        here = members.position
        own, shared = jax.random.uniform(key, (2, *here.shape), here.dtype)
        velocity = (
            self.inertia * members.velocity
            + self.cognitive * own * (members.best - here)
            + self.social * shared * (members.leader - here)
        )
        return jnp.clip(here + velocity, low, high)
