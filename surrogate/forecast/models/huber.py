"""Ridge regression that a few wild surveys cannot pull far."""

import numpy as np

REWEIGHTINGS = 4


def huber_slopes(
    terms: np.ndarray,
    change: np.ndarray,
    sample_weight: np.ndarray | None,
    penalty: float,
    huber: float = 2.0,
) -> np.ndarray:
    """The slopes of `change` on (case, term) `terms`, the first of which is a free constant.

    The other slopes cost `penalty` times their square. Errors beyond `huber` standard deviations
    count linearly.
    """
    shrinkage = np.diag([0] + [penalty] * (terms.shape[1] - 1))
    sample_weight = np.ones(len(terms)) if sample_weight is None else sample_weight
    robust_weight, slopes = sample_weight, np.zeros(terms.shape[1])
    for _ in range(REWEIGHTINGS):
        weighted = terms.T * robust_weight
        slopes = np.linalg.solve(weighted @ terms + shrinkage, weighted @ change)
        error = np.abs(change - terms @ slopes) + 1e-12
        typical = np.sqrt(np.mean(sample_weight * error**2))
        robust_weight = sample_weight * np.minimum(1, huber * typical / error)
    return slopes
