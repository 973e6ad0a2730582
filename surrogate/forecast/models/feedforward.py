"""Feed-forward networks: the quality-index perceptron, S-ANN and L-ANN, and a small ensemble."""

from dataclasses import dataclass, replace
from typing import Any, Self

import jax
import numpy as np
import pandas as pd
from jax.tree_util import Partial

from ....datasets.errors import InputError
from ...mlp import MLP
from ...optimisers import Adam, GradientDescent, LevenbergMarquardt, Optimiser
from ..features import LATEST
from .learner import Examples, best_of, encode, learn_encoding, with_role
from .neural import Neural, dense_layers, plain_inputs, relu_layers

# The paper tried seven pairs of 16, 32 and 64 units, and names only the two that won.
GRID = ((16, 16), (16, 32), (32, 16), (32, 32), (32, 64), (64, 32), (64, 64))


@dataclass(frozen=True)
class Perceptron(Neural):
    """One hidden layer, from age, traffic, climate and structure straight to the index.

    As in its paper, it sees no earlier survey. Seven feature columns make it 7-5-1 or 7-6-1.
    """

    units: int = 6
    levenberg_marquardt: bool = True

    def build(self, inputs: int, seed: int) -> MLP:
        """An untrained network with one hidden layer of tanh units."""
        return MLP(inputs, (self.units,), 1, jax.random.key(seed))

    def optimiser(self) -> Optimiser:
        """Levenberg-Marquardt, or else gradient descent at a fixed rate."""
        if self.levenberg_marquardt:
            return LevenbergMarquardt(iterations=self.epochs)
        return GradientDescent(0.01, epochs=self.epochs, halvings=0)

    def choose(self, examples: Examples) -> np.ndarray:
        """The places of the table's own features."""
        if not (features := with_role(examples.inputs, "table")).any():
            raise InputError("This model needs feature columns, such as age and traffic. Add some.")
        return np.flatnonzero(features)

    def offset(self, inputs: pd.DataFrame) -> np.ndarray:
        """The latest survey, since the network gives the index itself."""
        return inputs[LATEST].to_numpy()


@dataclass(frozen=True)
class ReluEnsemble(Neural):
    """Three small networks on every input, trained briefly."""

    epochs: int = 40
    copies: int = 3
    hidden: tuple[int, ...] = (64, 32)

    def build(self, inputs: int, seed: int) -> Any:
        """An untrained network of rectified units."""
        layers = dense_layers(np.random.default_rng(seed), (inputs, *self.hidden, 1))
        return Partial(relu_layers, layers)

    def optimiser(self) -> Optimiser:
        """Adam, with dropout and weight decay."""
        return Adam(
            2e-3,
            dropout=0.2,
            weight_decay=0.05,
            batch=128,
            epochs=self.epochs,
            patience=3,
            halvings=2,
        )


@dataclass(frozen=True)
class Ann(ReluEnsemble):
    """S-ANN and L-ANN: two ReLU layers on at most `factors` inputs, sized by a search of `grid`."""

    epochs: int = 1000
    copies: int = 1
    hidden: tuple[int, ...] = (64, 64)
    factors: int = 1000
    grid: tuple[tuple[int, ...], ...] = GRID

    def optimiser(self) -> Optimiser:
        """Adam, with the paper's learning rate, dropout and batch."""
        return Adam(1e-4, dropout=0.1, batch=16, epochs=self.epochs, patience=30, halvings=0)

    def choose(self, examples: Examples) -> np.ndarray:
        """The places of the inputs that correlate most with the change."""
        return strongest_inputs(examples, self.factors)

    def tuned(self, training: Examples, validation: Examples, seed: int) -> Self:
        """These settings, with the sizes from `grid` that are best on `validation`."""
        candidates = [replace(self, hidden=hidden, grid=()) for hidden in self.grid]
        return best_of(candidates, training, validation, seed) if candidates else self


def strongest_inputs(examples: Examples, count: int) -> np.ndarray:
    """The places of the `count` plain inputs that correlate most with the change."""
    plain = plain_inputs(examples.inputs)
    inputs = examples.inputs.iloc[:, plain]
    strength = np.abs(examples.change @ encode(learn_encoding(inputs), inputs))
    return np.sort(plain[np.argsort(-strength)[:count]])
