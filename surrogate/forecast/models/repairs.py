"""What maintenance does: each kind takes away an amount of damage, and a share of it."""

import numpy as np
import pandas as pd

from ..features import LEAD
from .huber import huber_slopes
from .learner import work_done


def learn_repairs(
    inputs: pd.DataFrame, damage: np.ndarray, growth: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    """(2, kind): the amount and the share, from the cases' `damage` and its `growth`."""
    unit = damage.std() or 1.0
    state = np.column_stack([np.ones(len(damage)), damage / unit])
    # Ordinary wear is fitted alongside, so that it is not put down to the work.
    wear = [state, state * inputs[[LEAD]].to_numpy()]
    terms = np.hstack([*wear, *(state * done[:, None] for done in work_done(inputs).T)])
    slopes = huber_slopes(terms, growth, sample_weight, penalty=1.0).reshape(-1, 2)[len(wear) :]
    return (slopes / [1, unit]).T


def repaired(repairs: np.ndarray, inputs: pd.DataFrame, damage: np.ndarray) -> np.ndarray:
    """The growth in each case's `damage` that its work brings about."""
    amount, share = repairs @ work_done(inputs).T
    return amount + share * damage
