"""Revising a stretch's variances from its own readings.

Each variance becomes the sum of squares of the errors of its kind, over the number of them that
the readings really determine (MacKay's evidence framework). A few made-up errors of the usual size
join both sums, so that a short stretch keeps the usual variances.
"""

import numpy as np

from .equations import Equations, Physics
from .errors import Scatter
from .priors import Prior

_MADE_UP = 3.0
_TAILS = 4.0  # degrees of freedom of the Student's t that each long tail follows
_ALSO_LOCAL = 0.5  # of the variance of the misfit that a stretch shares
_WORST_LOAD = 0.012  # no load cell repeats worse, so more than this is the pavement's doing
_MOST_SCATTER = 1.5  # the variance between stations, over that of the whole prior
_LOOSE_START = 9.0  # a factor on the variance between stations, until the readings have spoken


def first_scatter(physics: Physics, prior: Prior, stations: int) -> Scatter:
    """Where the search starts, for each stretch of `prior`."""
    count, usual = len(prior.mean), physics.usual
    return Scatter(
        local=prior.local**2 * np.where(physics.coordinates.solved_for, _LOOSE_START, 1),
        repeat=np.ones(count),
        misfit=np.tile(usual.misfit, (count, 1)),
        typical=np.ones((count, stations)),
        sound=np.ones((count, stations)),
    )


def revised(
    scatter: Scatter, equations: Equations, physics: Physics, prior: Prior, repeats: np.ndarray
) -> Scatter:
    """The variances that suit `equations`. `repeats` is (stretch, χ² and its freedom)."""
    _, local, pull = equations.answer
    weighted, jacobian = equations.weighted, equations.jacobian
    # The precision that is left to a station's readings once the shared values have had their say.
    left = equations.precision - weighted @ equations.shared_covariance[:, None] @ weighted.mT

    stiffness = physics.coordinates.stiffness
    local_count = equations.local_variance * (jacobian * (left @ jacobian)).sum(axis=-2)
    local_squares = local**2 / equations.local_variance
    between = _between_stations(scatter, local_squares.sum(1), local_count.sum(1), physics, prior)

    patterns = equations.patterns.reshape(len(equations.patterns), -1).T
    misfit_count, misfit_squares = (
        equations.misfit_variance * (each.reshape(*pull.shape[:2], -1) @ patterns)
        for each in (left, pull[..., None] * pull[..., None, :])
    )
    noise_count = (equations.noise * np.einsum("...ii->...i", left)).sum(axis=(1, 2))
    noise_squares = (equations.noise * pull**2).sum(axis=(1, 2)) + repeats[:, 0] / scatter.repeat

    usual = physics.usual
    misfit = _variance(scatter.misfit, misfit_squares.sum(1), misfit_count.sum(1), usual.misfit)
    # A shared misfit that no calibration explains is the model's, and differs by station too.
    # Otherwise a fit would bend the pavement to suit small differences between stations.
    misfit[:, 0] = np.maximum(misfit[:, 0], _ALSO_LOCAL * equations.unexplained)
    misfit[:, -1] = misfit[:, -1].clip(max=max(_WORST_LOAD**2, usual.misfit[-1]))
    return Scatter(
        local=np.where(physics.coordinates.solved_for, between, scatter.local),
        repeat=_variance(scatter.repeat, noise_squares, noise_count + repeats[:, 1], 1.0),
        misfit=misfit,
        typical=_weight(scatter.typical, local_squares @ stiffness, local_count @ stiffness),
        sound=_weight(scatter.sound, misfit_squares.sum(-1), misfit_count.sum(-1)),
    )


def log_plausibility(
    scatter: Scatter, physics: Physics, prior: Prior, repeats: np.ndarray
) -> np.ndarray:
    """The logarithm of how probable each stretch's variances are, less a constant."""
    usual = physics.usual
    ratios = np.column_stack(
        [
            _usual_scatter(scatter, physics, prior) / scatter.local,
            1 / scatter.repeat,
            usual.misfit / scatter.misfit,
        ]
    )
    weights = np.hstack([scatter.typical, scatter.sound])
    variances, tails = ((each - 1 - np.log(each)).sum(axis=1) for each in (ratios, weights))
    of_repeats = repeats[:, 0] / scatter.repeat + repeats[:, 1] * np.log(scatter.repeat)
    return -0.5 * (_MADE_UP * variances + _TAILS * tails + of_repeats)


def _between_stations(
    scatter: Scatter, squares: np.ndarray, count: np.ndarray, physics: Physics, prior: Prior
) -> np.ndarray:
    whole = physics.coordinates.prior
    found = _variance(scatter.local, squares, count, _usual_scatter(scatter, physics, prior))
    return found.clip(max=_MOST_SCATTER * (whole.shared**2 + whole.local**2))


def _usual_scatter(scatter: Scatter, physics: Physics, prior: Prior) -> np.ndarray:
    """On a road whose stiffness varies widely, what cannot be seen is taken to vary widely too."""
    stiffness = physics.coordinates.stiffness
    widening = np.log(scatter.local / prior.local**2) @ stiffness / max(1, stiffness.sum())
    usual = prior.local**2 * np.exp(widening.clip(min=0))[:, None]
    usual = np.minimum(usual, prior.shared**2 + prior.local**2)
    return np.where(physics.coordinates.solved_for, usual, prior.local**2)


def _variance(
    present: np.ndarray, squares: np.ndarray, count: np.ndarray, usual: np.ndarray | float
) -> np.ndarray:
    """`squares` are in units of the `present` variance."""
    return (present * squares + _MADE_UP * usual) / (count + _MADE_UP)


def _weight(present: np.ndarray, squares: np.ndarray, count: np.ndarray) -> np.ndarray:
    return (_TAILS + count) / (_TAILS + squares / present)
