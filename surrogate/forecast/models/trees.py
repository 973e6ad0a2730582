"""Tree ensembles, grown by scikit-learn and kept as plain arrays so that saving needs no pickle."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..damage import Damage
from ..features import LATEST
from .learner import Examples, Learner, Weights, encode, learn_encoding
from .repairs import learn_repairs, repaired

NODES_AT_ONCE = 100_000
# At 1 a few bad roads decide every split. At 0.5 forecasts of cracking fall well below its mean.
POWER = 0.75


@dataclass(frozen=True)
class _Trees(Learner):
    """Trees learn the growth of damage that is left once the effect of maintenance is taken out.

    That effect is large, rare and nearly linear in the damage, which trees would learn in steps.
    """

    @abstractmethod
    def estimator(self, seed: int) -> Any:
        """The scikit-learn estimator, not yet fitted."""

    @abstractmethod
    def nodes(self, fitted: Any) -> list[list[np.ndarray]]:
        """Each tree's features, thresholds, left and right children, and values to add up."""

    def grow(
        self, inputs: pd.DataFrame, values: np.ndarray, sample_weight: np.ndarray | None, seed: int
    ) -> Weights:
        """Trees whose `sum_of_trees` predicts `values`."""
        encoding, model = learn_encoding(inputs), self.estimator(seed)
        with threadpool_limits(1, "openmp"):  # its threads wait for each other on a busy machine
            model.fit(encode(encoding, inputs), values, sample_weight)
        return [encoding, *_joined(self.nodes(model))]

    def fit(self, examples: Examples, seed: int) -> Weights:
        """The scale of damage, the effects of maintenance, then the trees."""
        inputs, damage = examples.inputs, Damage(examples.perfect, POWER)
        latest = inputs[LATEST].to_numpy()
        before = damage.of(latest)
        growth = damage.of(latest + examples.change) - before
        repairs = learn_repairs(inputs, before, growth, examples.sample_weight)
        wear = growth - repaired(repairs, inputs, before)
        return [np.array(damage), repairs, *self.grow(inputs, wear, examples.sample_weight, seed)]

    def predict(self, weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
        """The change for each row of `inputs`, from its repairs and its wear."""
        damage, repairs, trees = Damage(*weights[0]), weights[1], weights[2:]
        latest = inputs[LATEST].to_numpy()
        before = damage.of(latest)
        after = before + repaired(repairs, inputs, before) + sum_of_trees(trees, inputs)
        return damage.to_index(after) - latest


@dataclass(frozen=True)
class Boosting(_Trees):
    """Gradient-boosted trees for the mean, or for a `quantile`.

    A leaf holds at least `leaf` cases, and each split tries the share `features` of the inputs.
    """

    trees: int = 150
    learning_rate: float = 0.04
    depth: int = 4
    leaf: int = 60
    features: float = 0.2
    quantile: float | None = None

    def estimator(self, seed: int) -> Any:
        """scikit-learn's histogram boosting, not yet fitted."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        return HistGradientBoostingRegressor(
            loss="squared_error" if self.quantile is None else "quantile",
            quantile=self.quantile,
            max_iter=self.trees,
            learning_rate=self.learning_rate,
            max_depth=self.depth,
            max_leaf_nodes=24,
            min_samples_leaf=self.leaf,
            max_features=self.features,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )

    def nodes(self, fitted: Any) -> list[list[np.ndarray]]:
        """Each tree's arrays, with the baseline added to the first one's values."""
        # scikit-learn has no public view of these trees, and its public boosting grows other ones.
        # So its version is capped, and a test holds this copy to its own predictions.
        fields = ("feature_idx", "num_threshold", "left", "right", "value")
        trees = [[tree.nodes[field].copy() for field in fields] for (tree,) in fitted._predictors]
        trees[0][-1] += fitted._baseline_prediction.item()
        return trees


@dataclass(frozen=True)
class ExtraTrees(_Trees):
    """The mean of extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

    trees: int = 60

    def estimator(self, seed: int) -> Any:
        """scikit-learn's extra trees, not yet fitted."""
        from sklearn.ensemble import ExtraTreesRegressor

        return ExtraTreesRegressor(
            self.trees, min_samples_leaf=5, max_features=0.33, n_jobs=-1, random_state=seed
        )

    def nodes(self, fitted: Any) -> list[list[np.ndarray]]:
        """Each tree's arrays, with values scaled so that their sum is the mean."""
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        return [
            [
                t.feature,
                t.threshold,
                t.children_left,
                t.children_right,
                t.value.ravel() / len(trees),
            ]
            for t in trees
        ]


def sum_of_trees(weights: Weights, inputs: pd.DataFrame) -> np.ndarray:
    """What grown trees predict for each row of `inputs`."""
    encoding, *trees = weights
    values = encode(encoding, inputs)
    blocks = np.array_split(values, 1 + len(values) * len(trees[0]) // NODES_AT_ONCE)
    return np.concatenate([_sum_of_leaves(block, *trees) for block in blocks])


def _joined(trees: list[list[np.ndarray]]) -> Weights:
    """All nodes in one list. A leaf's children are zero."""
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    feature, threshold, left, right, value = map(np.concatenate, zip(*trees, strict=True))
    children = np.where(left > 0, np.repeat(roots, sizes) + np.stack([left, right]), 0)
    return [roots, feature.astype(np.int16), threshold, children.astype(np.int32), value]


def _sum_of_leaves(values: np.ndarray, *trees: np.ndarray) -> np.ndarray:
    roots, feature, threshold, (left, right), value = trees
    node = np.tile(roots, len(values))
    moving = np.flatnonzero(left[node])
    while len(moving):
        here = node[moving]
        lower = values[moving // len(roots), feature[here]] <= threshold[here]
        node[moving] = here = np.where(lower, left[here], right[here])
        moving = moving[left[here] > 0]
    return value[node].reshape(-1, len(roots)).sum(axis=1)
