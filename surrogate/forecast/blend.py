"""A weighted mean of models, with the weights chosen on validation cases."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .models import Learner, Weights

# The default blend's members, and the shares from which validation has to pull them.
DEFAULT_SHARES = {
    "last_value": 0.0,
    "drift": 0.0,
    "ridge": 0.25,
    "boosting": 0.25,
    "extra_trees": 0.5,
}
# Moving one share by 1 has to win this many times the best member's squared error, and more if
# cases are few. A narrow lead in the validation years seldom lasts.
SHRINKAGE = 1.0


@dataclass(frozen=True)
class Member:
    """A fitted model and its `share` of a blend."""

    learner: Learner
    weights: Weights
    share: float = 1.0


Blend = Mapping[str, Member]


def blended_change(blend: Blend, inputs: pd.DataFrame) -> np.ndarray:
    """The blend's change for each row of `inputs`."""
    return np.sum([m.share * m.learner.predict(m.weights, inputs) for m in blend.values()], axis=0)


def choose_shares(errors: pd.DataFrame) -> dict[str, float]:
    """Shares that add up to one, from each default member's column of validation `errors`."""
    from scipy.optimize import nnls

    prior = np.array(list(DEFAULT_SHARES.values()))
    matrix = errors[list(DEFAULT_SHARES)].to_numpy()
    sizes = np.linalg.norm(matrix, axis=0)
    matrix = matrix / (max(sizes.min(), 1e-4 * sizes.max()) or 1)
    # Rows below the errors shrink the shares towards the prior, and make them add up to one.
    shrinkage = np.sqrt(SHRINKAGE + 100 / len(matrix))
    sum_penalty = 1e3 * (1 + np.linalg.norm(matrix))
    shares, _ = nnls(
        np.vstack([matrix, shrinkage * np.eye(len(prior)), np.full(len(prior), sum_penalty)]),
        np.concatenate([np.zeros(len(matrix)), shrinkage * prior, [sum_penalty]]),
    )
    shares[shares < 0.01] = 0
    named = zip(DEFAULT_SHARES, (shares / shares.sum()).tolist(), strict=True)
    return {name: share for name, share in named if share}
