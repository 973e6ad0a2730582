"""Back-propagation in mini-batches: Adam, and gradient descent with momentum.

They train any equinox model that is called as `model(x, key, dropout)`, in float32.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...datasets.errors import InputError
from ..mlp import generator
from .fitting import (
    Chunk,
    Fit,
    Progress,
    Samples,
    keep_best,
    mean_loss,
    require_positive,
    residuals,
    stalled,
)

BATCHES_PER_CALL = 64


@dataclass(frozen=True)
class _FirstOrder:
    learning_rate: float
    momentum: float = 0.9
    dropout: float = 0.0
    weight_decay: float = 0.0
    batch: int = 64
    epochs: int = 1000
    patience: int = 20
    halvings: int = 5

    def __post_init__(self) -> None:
        require_positive(self, "learning_rate", "batch", "epochs", "patience")
        if not (0 <= self.dropout < 1 and 0 <= self.momentum < 1):
            raise InputError("Dropout and momentum are shares. Give each from 0 to below 1.")

    def fit(
        self,
        model: Any,
        training: Samples,
        validation: Samples,
        key: Array,
        progress: Progress = None,
    ) -> Fit:
        """Train a network, and return it as it was at its least validation loss.

        Parameters
        ----------
        model
            Any network that is called as `model(x, key, dropout)`, with its starting weights.
        training
            The samples whose mean squared error is lowered.
        validation
            The samples that decide when to stop, and which step's model is kept.
        key
            A JAX random key. The same key gives the same fit.
        progress
            Called with the share done, from 0 to 1.
        """
        with jax.enable_x64(False):
            return keep_best(self._epochs(model, training, validation, key), self.epochs, progress)

    def _epochs(
        self, model: Any, training: Samples, validation: Samples, key: Array
    ) -> Iterator[tuple[Any, float, float]]:
        random, adaptive = generator(key), isinstance(self, Adam)
        model = jax.tree.map(lambda leaf: np.asarray(leaf, np.float32), model)
        state = start(adaptive, model)
        for halving in range(self.halvings + 1):
            # Settings travel as data, so that a search over them compiles once.
            rule = (self.learning_rate / 2**halving, self.momentum, self.weight_decay)
            losses: list[float] = []
            while not stalled(losses, self.patience, tolerance=1e-3):
                total, rows = 0.0, random.permutation(len(training))
                for chunk in training.chunks(self.batch * BATCHES_PER_CALL, rows):
                    noise = (random.integers(2**31), self.dropout) if self.dropout else None
                    model, state, error = descend(
                        adaptive, self.batch, rule, noise, model, state, chunk
                    )
                    total += float(error)
                losses.append(mean_loss(model, validation))
                yield model, total / training.targets.size, losses[-1]


@dataclass(frozen=True)
class Adam(_FirstOrder):
    """Adam (Kingma and Ba 2015), for networks too large for Levenberg-Marquardt.

    Attributes
    ----------
    learning_rate
        The step size at the start.
    momentum
        The decay β₁ of the gradient's running mean, from 0 to below 1.
    dropout
        The share of hidden units that are silenced in training.
    weight_decay
        Each step shrinks the weights by this share times the learning rate, as in AdamW.
    batch
        The samples in each step.
    epochs
        The most passes over the samples.
    patience
        The epochs with no gain in validation loss after which the learning rate is halved.
    halvings
        How often it is halved before training stops.
    """

    learning_rate: float = 5e-3


@dataclass(frozen=True)
class GradientDescent(_FirstOrder):
    """Gradient descent with momentum: the papers' "BP".

    Attributes
    ----------
    learning_rate
        The step size at the start.
    momentum
        The share of the last step that is carried into the next, from 0 to below 1.
    dropout
        The share of hidden units that are silenced in training.
    weight_decay
        The weights times this are added to the gradient.
    batch
        The samples in each step.
    epochs
        The most passes over the samples.
    patience
        The epochs with no gain in validation loss after which the learning rate is halved.
    halvings
        How often it is halved before training stops.
    """

    learning_rate: float = 0.05


def _rule(adaptive: bool, rate: Any = 1.0, momentum: Any = 0.9, decay: Any = 0.0) -> Any:
    import optax

    if adaptive:
        return optax.adamw(rate, b1=momentum, weight_decay=decay)
    return optax.chain(optax.add_decayed_weights(decay), optax.sgd(rate, momentum))


@partial(jax.jit, static_argnums=0)
def start(adaptive: bool, model: Any) -> Any:
    """The state before the first step of Adam, if `adaptive`, or of gradient descent."""
    return _rule(adaptive).init(model)


@partial(jax.jit, static_argnums=(0, 1))
def descend(
    adaptive: bool,
    size: int,
    rule: tuple,
    noise: tuple | None,
    model: Any,
    state: Any,
    chunk: Chunk,
) -> tuple[Any, Any, Array]:
    """One step for each batch of `size`: the new model and state, and the sum of squared errors.

    `rule` is the learning rate, momentum and weight decay; `noise` is a seed and a dropout rate.
    """
    batches = Chunk(*(part.reshape(-1, size, *part.shape[1:]) for part in chunk))

    def loss(model: Any, batch: Chunk, index: Array) -> Array:
        if noise is None:
            return jnp.square(residuals(model, batch)).mean()
        seed, rate = noise
        # Threefry needs its keys only to differ, and counting is much quicker than splitting.
        numbers = jnp.stack([jnp.full(size, seed), index * size + jnp.arange(size)], axis=1)
        keys = jax.random.wrap_key_data(numbers.astype(jnp.uint32), impl="threefry2x32")
        noisy = batch._replace(inputs=(batch.inputs, keys))
        return jnp.square(residuals(lambda pair: model(*pair, rate), noisy)).mean()

    def step(index: Array, carried: tuple) -> tuple:
        model, state, total = carried
        batch = Chunk(*(part[index] for part in batches))
        value, gradient = jax.value_and_grad(loss)(model, batch, index)
        change, state = _rule(adaptive, *rule).update(gradient, state, model)
        return jax.tree.map(jnp.add, model, change), state, total + value * batch.targets.size

    filled = batches.present[:, 0].sum().astype(int)
    return jax.lax.fori_loop(0, filled, step, (model, state, jnp.zeros(())))
