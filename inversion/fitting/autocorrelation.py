"""The size and the memory of the noise in a fit's residual traces.

The noise is taken as a mix of white noise and rough or smooth noise with a memory. The mix is
chosen by restricted maximum likelihood (Patterson and Thompson 1971), which allows for the slow
noise that was taken out with each trace's gain and drift. A plain autocovariance misses that, and
makes intervals too narrow.
"""

from functools import cache

import numpy as np

_MEMORIES = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)  # samples
_SMOOTH_MEMORIES = (0.35, 0.6, 1.0, 2.0, 4.0)
_WHITE_SHARES = (0.02, 0.3, 0.7, 0.93)


def noise_covariance(traces: np.ndarray, modes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(fit, time, time), from residual `traces` as (fit, trace, time).

    `modes` (fit, trace, time, mode) are the shapes that were taken out of each trace, and `counts`
    (fit, trace) are the numbers of its samples that are present.
    """
    correlations, whiteners, log_sizes = _candidates(traces.shape[-1])
    alive, removed = counts > 0, modes.shape[-1]
    freedom = np.maximum(1, ((counts - removed) * alive).sum(axis=1))
    columns = np.concatenate([modes, traces[..., None]], axis=-1).swapaxes(-1, -2)
    variances, scores = [], []
    for whitener, log_size in zip(whiteners, log_sizes, strict=True):
        white = (columns.reshape(-1, len(whitener)) @ whitener.T).reshape(columns.shape)
        gram = white @ white.mT + 1e-12 * np.eye(removed + 1)
        # The last pivot is what is left of the trace once the modes are fitted to it.
        pivots = np.einsum("...ii->...i", np.linalg.cholesky(gram)) ** 2
        variances.append((pivots[..., -1] * alive).sum(axis=1) / freedom)
        sizes = (log_size + np.log(pivots[..., :-1]).sum(axis=-1)) * alive
        scores.append(freedom * np.log(variances[-1]) + sizes.sum(axis=1))
    best = np.argmin(scores, axis=0)
    return np.array(variances)[best, np.arange(len(best)), None, None] * correlations[best]


@cache
def _candidates(times: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Correlation matrices, the matrices that whiten them, and their log determinants."""
    lag = abs(np.arange(times) - np.arange(times)[:, None])
    rough = [np.exp(-lag / memory) for memory in _MEMORIES]
    smooth = [(1 + lag / memory) * np.exp(-lag / memory) for memory in _SMOOTH_MEMORIES]
    mixes = [
        white * (lag == 0) + (1 - white) * shape
        for shape in (*rough, *smooth)
        for white in _WHITE_SHARES
    ]
    correlations = np.array([np.eye(times), *mixes])
    whiteners = np.linalg.inv(np.linalg.cholesky(correlations))
    return correlations, whiteners, np.linalg.slogdet(correlations).logabsdet
